/* The first and last steps of a death, which every tier shares. */
#ifndef ARC_DEATH_H
#define ARC_DEATH_H

#include "arc/base/debug_seam.h"

/* A live object is plain if its info has no other bits: small, unobserved, and without hooks. */
#define ARC_PLAIN_INFO (ARC_IMPL_MASK | ARC_IMPL_OBSERVES | ARC_IMPL_LONGER)

/* Atomic only for the sake of Debug's analysis, which may be reading it. */
ARC_INLINE void arc_set_info(arc_header *object, uint32_t info) {
    if (ARC_DEBUG)
        __atomic_store_n(&object->info, info, __ATOMIC_RELAXED);
    else
        object->info = info;
}

/* Invalidates the object's observers, marks it as dying, and returns its new info. */
uint32_t arc_death_begin(arc_header *object);

/* The same for an object whose count has reached zero, which is a fault if something still owns it.
 */
uint32_t arc_death_at_zero(arc_header *object);

/* Returns the storage of an object that is not plain. Its type's owner is the result, if that has
 * now lost its last reference. */
arc_header *arc_death_finish(arc_header *object);

#endif
