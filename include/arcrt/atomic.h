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

/* A read that is in progress. Only `value` is for the program. */
typedef struct arc_borrow {
    void *value;
    void *arc_impl_hazard;
} arc_borrow;

/* Reads the current value without counting it, so that readers write to no memory that they share.
 * The value lives until arc_borrow_end, even if it is replaced meanwhile; retain it to keep it
 * longer. The slot need only last for the call. A thread's borrows past its seventh at once are
 * counted, as all are in Debug. Once any thread has borrowed, a store looks at a cache line for
 * each that has.
 */
ARC_API arc_borrow arc_atomic_borrow(const arc_atomic *slot);
ARC_API void arc_borrow_end(arc_borrow *borrow);

/* Declares `T *name`, which is borrowed from the slot until the end of the scope. */
#define ARC_BORROW(T, name, slot)                                                                  \
    arc_borrow arc_impl_borrow_##name __attribute__((cleanup(arc_borrow_end))) =                   \
        arc_atomic_borrow(slot);                                                                   \
    T *name __attribute__((unused)) = (T *)arc_impl_borrow_##name.value

#endif
