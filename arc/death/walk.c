/* The same death as in death.c, in constant stack and with no allocation.
 *
 * Going down into a child, the walk leaves the way back up in the first slot of the parent's field,
 * which it has already emptied, and its position in the parent's info. Past the first element of an
 * array, the second slot holds the next index. Both are tagged, so they read as immediates.
 *
 * One source serves two callers. A release passes no budget, and the steps compile away. A drain
 * passes one, and the walk can then stop before any step and go on from there later. */
#include "arc/death/walk.h"

#include "arc/death/death.h"
#include "arc/death/hooks.h"
#include "arc/heap/heap.h"
#include "arc/object/count.h"
#include "arc/object/edges.h"

/* The progress of a dying object, in its info. The mask keeps the fields still to be released; for
 * a TABLE shape its bits hold the index of the current field. */
#define LEVEL_ONE 0x00010000U /* counts the levels whose hook of the current kind has run */
#define LEVEL_BITS 0x003F0000U
#define FINALIZED 0x00400000U
#define PAST_FIRST 0x00800000U /* the second slot of the current field holds an index */

_Static_assert(ARC_MAX_FIELDS <= ARC_IMPL_MASK && ARC_MAX_TYPE_DEPTH <= LEVEL_BITS / LEVEL_ONE,
               "a position must fit in the info");

typedef enum outcome {
    DONE,
    PAUSED,
    DESCEND
} outcome;

ARC_INLINE bool take_step(size_t *budget) {
    if (!budget)
        return true;
    if (*budget == 0 || arc_thread.pending.first)
        return false;
    --*budget;
    return true;
}

ARC_INLINE void *tagged(uintptr_t word) {
    return (void *)(word | 1);
}

ARC_INLINE uintptr_t take_untagged(arc_impl_slot *slot) {
    return (uintptr_t)arc_impl_take(slot) & ~(uintptr_t)1;
}

/* Calls the finalize or the clear hook of each level that is still to come. */
ARC_INLINE outcome call_levels(arc_header *object, uint32_t *info, arc_hook hook, size_t *budget) {
    const arc_type *level = object->type;
    for (uint32_t done = budget ? *info & LEVEL_BITS : 0; done; done -= LEVEL_ONE)
        level = level->base;
    for (; level; level = level->base) {
        if (hook == ARC_HOOK_FINALIZE ? level->finalize : level->clear) {
            if (!take_step(budget))
                return PAUSED;
            arc_call_hook(hook, level, object);
        }
        *info += budget ? LEVEL_ONE : 0;
    }
    return DONE;
}

/* Releases the fields left in the mask, until one of them dies. */
ARC_INLINE outcome release_masked(arc_walk *at, uint32_t *info, size_t *budget) {
    for (; *info & ARC_IMPL_MASK; *info &= *info - 1) {
        if (!take_step(budget))
            return PAUSED;
        arc_impl_slot *slot = arc_impl_masked_slot(at->object, *info);
        arc_header *child = *slot;
        if (!arc_impl_is_object(child))
            continue;
        if (arc_drop(child)) {
            *slot = tagged((uintptr_t)at->parent);
            arc_set_info(at->object, *info);
            at->parent = at->object;
            at->object = child;
            return DESCEND;
        }
        *slot = NULL;
    }
    return DONE;
}

/* Releases the table's slots from the current one on, until one of them dies. */
ARC_INLINE outcome release_tabled(arc_walk *at, uint32_t *info, size_t *budget) {
    arc_header *object = at->object;
    const arc_field *field = NULL;
    for (; (field = arc_field_at(object->type, *info & ARC_IMPL_MASK)); ++*info, at->element = 0) {
        arc_slots slots = arc_slots_of(object, field);
        for (; at->element < slots.count; at->element++) {
            if (!take_step(budget))
                return PAUSED;
            if (!arc_impl_is_object(slots.first[at->element]))
                continue;
            arc_header *child = arc_impl_take(&slots.first[at->element]);
            if (!arc_drop(child))
                continue;
            slots.first[0] = tagged((uintptr_t)at->parent);
            if (at->element > 0)
                slots.first[1] = tagged(at->element << 1);
            arc_set_info(object, at->element > 0 ? *info | PAST_FIRST : *info);
            *at = (arc_walk){child, object, 0};
            return DESCEND;
        }
        if (field->kind == ARC_FIELD_STRONG_BUFFER)
            arc_free_buffer(object, field);
    }
    return DONE;
}

/* Goes back to the parent, just past the slot whose object has gone, and returns its info. */
ARC_INLINE uint32_t ascend(arc_walk *at) {
    arc_header *object = at->parent;
    uint32_t info = object->info;
    at->object = object;
    if (ARC_LIKELY(!(info & ARC_IMPL_TABLE))) {
        at->parent = (arc_header *)take_untagged(arc_impl_masked_slot(object, info));
        return info & (info - 1);
    }
    arc_slots slots = arc_slots_of(object, arc_field_at(object->type, info & ARC_IMPL_MASK));
    at->parent = (arc_header *)take_untagged(&slots.first[0]);
    at->element = (info & PAST_FIRST ? take_untagged(&slots.first[1]) >> 1 : 0) + 1;
    return info & ~PAST_FIRST;
}

/* Takes an object from where it has got to until it is gone, pauses, or has a child that dies. */
ARC_INLINE outcome advance(arc_walk *at, uint32_t *info, size_t *budget) {
    arc_header *object = at->object;
    if (ARC_UNLIKELY((*info & (ARC_IMPL_HOOKS | FINALIZED)) == ARC_IMPL_HOOKS)) {
        if (call_levels(object, info, ARC_HOOK_FINALIZE, budget) == PAUSED)
            return PAUSED;
        *info = (*info & ~LEVEL_BITS) | FINALIZED;
    }

    outcome fields = ARC_UNLIKELY(*info & ARC_IMPL_TABLE) ? release_tabled(at, info, budget)
                                                          : release_masked(at, info, budget);
    if (fields != DONE)
        return fields;

    if (ARC_LIKELY(!(*info & (ARC_IMPL_HOOKS | ARC_IMPL_STORAGE)))) {
        if (!take_step(budget))
            return PAUSED;
        arc_heap_free(object);
        return DONE;
    }
    if (call_levels(object, info, ARC_HOOK_CLEAR, budget) == PAUSED)
        return PAUSED;
    /* Outside a scope, deaths wait only for the stack's sake. Not waiting for them here keeps the
     * queue as short as one hook makes it, however long the chain. */
    if (budget && arc_thread.scopes && !take_step(budget))
        return PAUSED;
    at->object = arc_death_finish(object);
    at->element = 0;
    return at->object ? DESCEND : DONE;
}

ARC_INLINE bool walk(arc_walk *at, uint32_t info, size_t *budget) {
    for (;;) {
        outcome result = advance(at, &info, budget);
        if (result == DESCEND) {
            info = at->object->info;
            /* A plain object's header is written only if some hook could come to look at it. */
            info = info & ~ARC_PLAIN_INFO ? arc_death_at_zero(at->object) : info | ARC_IMPL_DYING;
        } else if (result == PAUSED) {
            arc_set_info(at->object, info);
            return false;
        } else if (at->parent) {
            info = ascend(at);
        } else {
            return true;
        }
    }
}

bool arc_walk_resume(arc_walk *position, size_t *budget) {
    arc_walk at = *position;
    size_t left = *budget;
    bool finished = walk(&at, at.object->info, &left);
    *position = at;
    *budget = left;
    return finished;
}

void arc_walk_all(arc_header *object) {
    walk(&(arc_walk){object, NULL, 0}, object->info, NULL);
}
