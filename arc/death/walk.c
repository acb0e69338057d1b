#include "arc/death/walk.h"

#include "arc/death/trail.h"

/* Whether a dying object runs no hook, and has a mask for its strong fields. */
ARC_INLINE bool is_silent(uint32_t info) {
    return !(info & (ARC_IMPL_HOOKS | ARC_IMPL_TABLE));
}

/* Tagged, so that Debug's capture takes it for an immediate. */
ARC_INLINE void leave_way_back(arc_header *object, uint32_t info, const arc_header *parent) {
    *arc_impl_masked_slot(object, info) = (void *)((uintptr_t)parent | 1);
    arc_set_info(object, info);
}

/* Replaces the way back in an object's current slot with `value`, and returns its parent. */
ARC_INLINE arc_header *take_way_back(arc_header *object, void *value) {
    arc_impl_slot *slot = arc_impl_masked_slot(object, object->info);
    arc_header *parent = (arc_header *)((uintptr_t)*slot - 1);
    *slot = value;
    return parent;
}

/* While every object on the way down is silent, no code of the program runs, so nothing can read
 * their slots. Each then keeps the way back in the slot that it has just emptied, which is pointer
 * reversal (Schorr and Waite, 1967), and the walk takes no memory however long the chain.
 *
 * Returns NULL when the silent `object` is gone. If a child that is not silent dies first, the way
 * back is moved to the trail, and that child is returned after its step 1. */
static arc_header *walk_silently(arc_trail *trail, arc_header *object, uint32_t info) {
    for (arc_header *parent = NULL;;) {
        arc_header *child = NULL;
        if (arc_step_mask(object, &info, &child, NULL) == ARC_CHILD_DIES) {
            leave_way_back(object, info, parent);
            parent = object;
            object = child;
            info = arc_begin_next(child);
            if (ARC_LIKELY(is_silent(info)))
                continue;
            for (arc_header *above = NULL; parent; object = parent, parent = above)
                above = take_way_back(parent, object);
            arc_trail_push_chain(trail, object, child);
            return child;
        }
        arc_finish(object, info);
        if (!parent)
            return NULL;
        object = parent;
        parent = take_way_back(object, NULL);
        info = object->info & (object->info - 1);
    }
}

void arc_walk(arc_header *object, arc_queue *waiting) {
    arc_trail trail;
    trail.older = NULL;
    trail.count = trail.folded = 0;
    arc_position at = {object, 0};
    uint32_t info = object->info;
    for (;;) {
        arc_header *next = NULL;
        if (is_silent(info) && ARC_LIKELY(!waiting)) {
            next = walk_silently(&trail, at.object, info);
            info = next ? next->info : 0;
        } else {
            if (ARC_UNLIKELY(info & ARC_ATTACHMENTS_DUE)) {
                info &= ~ARC_ATTACHMENTS_DUE;
                arc_fire_all_due();
            }
            if (arc_advance(&at, &info, &next, NULL) == ARC_CHILD_DIES) {
                arc_set_info(at.object, info);
                arc_trail_push(&trail, at);
            } else if (ARC_UNLIKELY(waiting) && waiting->first) {
                arc_set_info(at.object, info);
                arc_queue_add(waiting, at.object, ARC_ENTRY_EMPTIED);
            } else {
                next = arc_finish(at.object, info);
            }
            info = next ? arc_begin_next(next) : 0;
        }
        if (next)
            at = (arc_position){next, 0};
        else if (arc_trail_pop(&trail, &at))
            info = arc_pass_slot(&at, at.object->info);
        else
            return;
    }
}
