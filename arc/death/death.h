/* The contract of death. An object whose last reference has gone takes these steps, in this order:
 *
 *   1. begin      Its observers are invalidated, and it is marked as dying. It has a count of 1,
 *                 the runtime's, so that hooks may retain and release it in balance.
 *                 It leaves every weak map in which it is a key. No code of the program runs.
 *   2. finalize   Its attachments fire: its notices are called, oldest first, and then the values
 *                 that it was the key of are released. Then the finalize hook of each level runs,
 *                 derived first. Every field has its value.
 *   3. release    Each strong slot that holds an object, in table order, is set to NULL and then
 *                 released. A child that dies of it takes all of its steps before the next slot is
 *                 touched. Immediates, observers, lengths and tags stay as they are. Embedded
 *                 values go element by element, each in the order of its own table.
 *   4. buffers    They are freed, those inside a value before the one that holds the value,
 *                 and their pointers and lengths are zeroed.
 *   5. clear      The hook of each level runs, derived first.
 *   6. finish     The storage is reclaimed, and last the owner of its type is released.
 *
 * So a hook that looks at a dying object finds NULL in the slots that step 3 has reached, and their
 * values in the rest.
 *
 *   steps.h    is the machine that takes these steps, and can stop between any two. walk.c runs it
 *              to the end of a graph, drain.c a few steps at a time, and empty.c for one object.
 *   fast.h     is its special case for when nothing has to stop: the same steps, by recursion.
 *   set.h      takes each step for a whole set of objects before the next.
 *   hooks.h    makes every call of the program's code, under the rule of stack.h.
 *   release.c  is where a death starts, and has the short form for an instance of a C++ class.
 *
 * An object is *plain* if it is small, unobserved and without hooks, and the mask in its shape has
 * all of its strong fields. Its death is only steps 3 and 6, and no code of the program runs. */
#ifndef ARC_DEATH_DEATH_H
#define ARC_DEATH_DEATH_H

#include "arc/base/debug_seam.h"
#include "arc/object/hazard_pointers.h"
#include "arc/type/cursor.h"

/* The bits that the info of a live, plain object may have, with no strong field and with any. */
#define ARC_LEAF_INFO (ARC_IMPL_OBSERVES | ARC_IMPL_LONGER | ARC_IMPL_LIST)
#define ARC_PLAIN_INFO (ARC_LEAF_INFO | ARC_IMPL_MASK)

/* Atomic only for the sake of Debug's capture, which may be reading it. */
ARC_INLINE void arc_set_info(arc_header *object, uint32_t info) {
    if (ARC_DEBUG)
        __atomic_store_n(&object->info, info, __ATOMIC_RELAXED);
    else
        object->info = info;
}

/* Step 1. Returns the object's new info, which may have ARC_ATTACHMENTS_DUE. It has no LIST bits,
 * since steps.h keeps its progress there. */
uint32_t arc_death_begin(arc_header *object);

/* Step 1 for an object whose count has reached zero. Faults if a scope or a region still holds the
 * object, or it is dying already. */
uint32_t arc_death_at_zero(arc_header *object);

/* The first half of step 3 for one slot: empties it, and returns the object that it held or NULL.
 */
ARC_INLINE arc_header *arc_take_child(arc_slot slot) {
    arc_header *child = arc_slot_take(slot);
    if (ARC_UNLIKELY(slot.holding == ARC_HOLDS_ATOMIC) && child)
        arc_hazards_pay(child);
    return child;
}

/* Step 6. Returns the owner of the object's type if that must die next, and otherwise NULL. */
arc_header *arc_death_finish(arc_header *object);

/* Faults unless a dying object's only count is the runtime's own. */
void arc_require_unreferenced(const arc_header *object);

#endif
