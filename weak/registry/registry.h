/* What the registry offers to the rest of weak/. *Bits* are an observer's: an entry's index and
 * generation (see arcrt/inline/weak.h). */
#ifndef WEAK_REGISTRY_REGISTRY_H
#define WEAK_REGISTRY_REGISTRY_H

#include "arc/base/registry_seam.h"
#include "arc/object/count.h"
#include "weak/registry/supply.h"

/* The low bit of an entry's state. */
#define ARC_SHARED_TARGET 1U

/* The index of an object's entry, or else of the one that it would get next. 0 if there is no
 * memory for that, or no index. */
uint32_t arc_registry_next_index(const arc_header *target);

/* Whether the next two calls cannot fail for a live object. It may give a seated one an entry. */
bool arc_registry_can_enrol(arc_header *target);

/* The bits of an observer of an object that is neither static nor dying. */
uint64_t arc_registry_observe(arc_header *target);

/* The same for a heap object that is not seated, which this does not make observed. */
uint64_t arc_registry_track(arc_header *target);

/* Takes a free entry for some other use. 0 if there is none. */
uint64_t arc_registry_reserve(void);

/* The fault for an object that could not be observed. `what` is "observing" or the like. */
_Noreturn void arc_refuse_to_observe(const arc_header *target, const char *what);

ARC_INLINE uint32_t arc_bits_index(uint64_t bits) {
    return (uint32_t)bits >> 4;
}

ARC_INLINE arc_impl_entry *arc_bits_entry(uint64_t bits) {
    return arc_impl_entry_named((uint32_t)bits);
}

/* Whether the entry is still in the generation that the bits name. */
ARC_INLINE bool arc_bits_are_current(uint64_t bits) {
    return (arc_impl_entry_state(arc_bits_entry(bits)) & ~ARC_SHARED_TARGET) == bits >> 32;
}

/* Ends an entry's generation. The caller holds its lock. */
ARC_INLINE void arc_entry_expire(arc_impl_entry *entry) {
    if (ARC_UNLIKELY(!__atomic_load_n(&arc_entries_may_be_locked, __ATOMIC_RELAXED)))
        __atomic_store_n(&arc_entries_may_be_locked, true, __ATOMIC_RELAXED);
    uint32_t next = (arc_impl_entry_state(entry) | ARC_SHARED_TARGET) + 1;
    __atomic_store_n(&entry->state, next, __ATOMIC_RELAXED);
}

/* Frees an expired entry, unless it has used up its generations. */
void arc_entry_recycle(uint32_t index);

/* See arc_registry_calls. */
uint32_t arc_registry_invalidate(uint32_t info);

#endif
