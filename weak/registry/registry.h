/* What the registry offers to the rest of weak/. *Bits* are an observer's: an entry's index and
 * generation (see arcrt/inline/weak.h). */
#ifndef WEAK_REGISTRY_REGISTRY_H
#define WEAK_REGISTRY_REGISTRY_H

#include "arc/base/registry_seam.h"
#include "arc/object/count.h"
#include "weak/registry/supply.h"

/* The low bit of an entry's state. */
#define ARC_SHARED_TARGET 1U

/* The bits of an observer of an object that is neither static nor dying. */
uint64_t arc_registry_observe(arc_header *target);

/* The same for a heap object that is to be a candidate, which this does not make observed. */
uint64_t arc_registry_track(arc_header *target);

/* Takes a free entry for some other use. Faults, naming `type`, as observing does. */
uint64_t arc_registry_reserve(const arc_type *type);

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

/* Adds a reference to a shared object, under a lock that keeps its memory valid, unless its count
 * has reached zero. The caller tells Debug afterwards. Relaxed: whatever led the caller to the
 * object has ordered its contents. */
ARC_INLINE bool arc_hold_unless_zero(arc_header *target) {
    uint32_t count = arc_impl_count(target);
    uint32_t number = 0;
    do {
        number = count & ARC_IMPL_NUMBER;
        if (ARC_UNLIKELY(number == 0 || number >= ARC_IMPL_BAND))
            return number != 0;
    } while (!__atomic_compare_exchange_n(&target->count, &count, count + 1, true, __ATOMIC_RELAXED,
                                          __ATOMIC_RELAXED));
    /* Only now, with a reference in hand, can this store not overwrite a zero. */
    if (ARC_UNLIKELY(number >= ARC_IMPL_LIMIT))
        arc_stick(target);
    return true;
}

#endif
