/* Changing counts, in every range of the count word (see arcrt/inline/layout.h).
 * Models: saturation.pml and immortal.pml in sanitizer-ci/models. */
#ifndef ARC_COUNT_H
#define ARC_COUNT_H

#include "arc/base/compact.h"
#include "arc/base/debug_seam.h"
#include "arc/os/tools.h"

#include <arcrt/inline/cxx.h>

/* The mode bits of a shared object. Under TSan its decrements must be annotated. */
ARC_INLINE uint32_t arc_shared_mode(void) {
    return ARC_IMPL_SHARED |
           (ARC_DEBUG || (!ARC_BUILT_WITH_TSAN && arc_under_tsan()) ? ARC_IMPL_CHECKED : 0);
}

/* Lets inline code on this thread do what Debug or TSan would have to see, if neither is there. */
ARC_INLINE void arc_allow_inline(void) {
    arc_impl_self()->unchecked = arc_shared_mode() == ARC_IMPL_SHARED;
}

/* Makes a count stick for good, in the mode that it has. */
void arc_stick(arc_header *object);

void arc_hold(arc_header *object, arc_holder holder);

/* Whether any code in the process has arc::weak(this). Atomic. */
ARC_HIDDEN bool arc_has_unheld_observers;

/* A thread that a C++ destructor has yet to stop may make its object's first observer while it
 * holds no reference. Before such an object dies, this waits for an observer that is being made,
 * and makes later ones come out expired. Returns false if there was nothing to do. */
ARC_INLINE bool arc_seal_observers(const arc_header *object) {
    if (ARC_COMPACT || ARC_LIKELY(!__atomic_load_n(&arc_has_unheld_observers, __ATOMIC_RELAXED)) ||
        arc_impl_is_single_threaded())
        return false;
    arc_impl_observer *word = arc_impl_observer_of(object);
    if (word)
        arc_impl_claim_observer(word, ARC_IMPL_OBSERVER_SEALED);
    return word;
}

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

/* A dying object has a count of 1, the runtime's, so that hooks may retain and release it in
 * balance. A shared count that reached 0 gets it back once no observer can take a reference. */
ARC_INLINE void arc_restore_count(arc_header *object) {
    arc_seal_observers(object);
    if (!(arc_info(object) & ARC_IMPL_OBSERVED))
        __atomic_store_n(&object->count, arc_impl_count(object) | 1, __ATOMIC_RELEASE);
}

/* Gives up a reference, and returns true if it was the last. The caller must then destroy the
 * object; its number is 0 or 1 until it does. */
bool arc_drop_checked(arc_header *object, arc_holder holder);

/* Whether `count`, which was loaded with acquire, shows the only reference to a shared object. With
 * no observer either, nobody can add one. An observer made by an owner that has since let go shows
 * only if it is looked for after the count. */
ARC_INLINE bool arc_is_last_shared(const arc_header *object, uint32_t count) {
    return count == ARC_IMPL_SHARED + 1 && !(arc_info(object) & ARC_IMPL_OBSERVED) &&
           !(arc_seal_observers(object) && arc_info(object) & ARC_IMPL_OBSERVED);
}

/* As arc_drop_checked, for a reference that a slot held. */
ARC_INLINE bool arc_drop(arc_header *object) {
    if (ARC_DEBUG)
        return arc_drop_checked(object, ARC_BY_SLOT);
    /* Acquire: if this finds a shared count of 1, the other owners' writes precede the death. */
    uint32_t count = __atomic_load_n(&object->count, __ATOMIC_ACQUIRE);
    if (ARC_LIKELY(count == 1))
        return true;
    if (ARC_LIKELY(arc_impl_in_range(count, 2))) {
        object->count = count - 1;
        return false;
    }
    return arc_is_last_shared(object, count) || arc_drop_checked(object, ARC_BY_SLOT);
}

#endif
