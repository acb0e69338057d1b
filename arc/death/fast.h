/* The fast path: the steps of death.h by plain recursion, which processors predict far better than
 * a loop that finds its way back through memory. It is the machine of steps.h for the case that
 * nothing has to stop. `limit` is the lowest stack address to recurse to; what lies deeper is
 * handed to the machine. */
#ifndef ARC_DEATH_FAST_H
#define ARC_DEATH_FAST_H

#include "arc/base/compact.h"
#include "arc/death/death.h"
#include "arc/heap/heap.h"
#include "arc/object/count.h"

/* Takes every step for an object whose last reference has gone. */
typedef void arc_killer(arc_header *object, uintptr_t limit);

/* A plain object whose strong fields are all among its first five words finds its function
 * by its mask. Any other object goes to arc_kill_other. */
#define ARC_SHORT_MASK 0x1FU
ARC_HIDDEN arc_killer *const arc_killers_by_mask[ARC_SHORT_MASK + 1];
void arc_kill_other(arc_header *object, uintptr_t limit);

/* Steps 3 to 5 alone, for members of a set. */
void arc_empty_by_recursion(arc_header *const *objects, size_t count, uintptr_t limit);

/* Every step, by the machine alone. */
void arc_kill_by_walk(arc_header *object);

/* The free list that a small object's info names. Reading it again is cheaper than keeping it in a
 * register across calls. */
ARC_INLINE size_t arc_list_of(const arc_header *object) {
    return ((const uint8_t *)&object->info)[ARC_IMPL_LIST_SHIFT / 8];
}

ARC_INLINE void arc_free_small(arc_header *object) {
    arc_block_give_to(object, arc_list_of(object));
}

#if ARC_DEBUG || ARC_COMPACT
/* Debug never recurses, so that the stacks that it records reach the program's frames. */
ARC_INLINE void arc_kill(arc_header *object, uintptr_t limit) {
    (void)limit;
    arc_kill_by_walk(object);
}

#define arc_kill_by_call arc_kill
#else
/* arc_kill, out of line. */
void arc_kill_by_call(arc_header *object, uintptr_t limit);

ARC_INLINE void arc_kill(arc_header *object, uintptr_t limit) {
    uint32_t info = object->info;
    if (!(info & ~ARC_LEAF_INFO))
        arc_free_small(object);
    else if (ARC_LIKELY(!(info & ~(ARC_LEAF_INFO | ARC_SHORT_MASK))))
        arc_killers_by_mask[info & ARC_SHORT_MASK](object, limit);
    else
        arc_kill_other(object, limit);
}

/* Gives up the reference that an emptied slot held. The first takes any count, out of line. */
void arc_release_any_child(arc_header *child, uintptr_t limit);

ARC_INLINE void arc_release_child(arc_header *child, uintptr_t limit) {
    uint32_t count = arc_impl_count(child);
    if (arc_impl_in_range(count, 2))
        child->count = count - 1;
    else if (ARC_LIKELY(count == 1))
        arc_kill(child, limit);
    else
        arc_release_any_child(child, limit);
}

/* In fast_values.c: step 3 for any table, from span number `index` on, and then step 4. */
void arc_release_spans_from(arc_header *object, size_t index, uintptr_t limit);

/* The same, sooner, if the type inherits no fields and none of the earlier spans is a buffer. */
void arc_release_members_from(arc_header *object, size_t index, uintptr_t limit);
#endif

#endif
