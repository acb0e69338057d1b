/* A strong slot that threads may read and replace at once. */
#ifndef ARCRT_ATOMIC_H
#define ARCRT_ATOMIC_H

#include <arcrt/inline/language.h>

/* Holds an object, NULL or an immediate; all zero bits is empty. Every value is published on its
 * way in. As a member, list it with ARC_ATOMIC. Empty any other before it goes away. */
typedef struct arc_atomic {
    void *value;
} arc_atomic;

/* A new reference to the current value. */
ARC_API void *arc_atomic_load(const arc_atomic *slot);

/* Retains and stores `value`. The old value is then released, or returned by the exchange. */
ARC_API void arc_atomic_store(arc_atomic *slot, const void *value);
ARC_API void *arc_atomic_exchange(arc_atomic *slot, const void *value);

/* Stores `desired` if the slot holds `expected`, and says whether it did. It never fails
 * spuriously. `desired` is published either way. */
ARC_API bool arc_atomic_compare_exchange(arc_atomic *slot, const void *expected,
                                         const void *desired);

#endif
