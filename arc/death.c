/* The death walk: depth first, in table order, in constant stack and with no allocation.
 *
 * Going down into a child, the walk leaves the way back up in the first slot of the parent's field,
 * which it has already emptied, and its position in the parent's info. Past the first element of an
 * array, the second slot holds the next index. Both are tagged, so they read as immediates.
 *
 * One source serves two callers. A release passes no budget, and the steps compile away. A drain
 * passes one, and the walk can then stop before any step and go on from there later.
 *
 * Model of the dying state: sanitizer-ci/models/dying.pml. */
#include "arc/death.h"

#include "arc/alloc.h"
#include "arc/count.h"
#include "arc/defer.h"
#include "arc/fault.h"
#include "arc/hooks.h"
#include "arc/registry_seam.h"

/* The progress of a dying object, in its info. The mask keeps the fields still to be released; for
 * a TABLE shape its bits hold the index of the current field. */
#define LEVEL_ONE 0x00010000U /* counts the levels whose hook of the current kind has run */
#define LEVEL_BITS 0x003F0000U
#define FINALIZED 0x00400000U
#define PAST_FIRST 0x00800000U /* the second slot of the current field holds an index */

#define NOT_PLAIN (ARC_IMPL_STORAGE | ARC_IMPL_OBSERVED | ARC_IMPL_DYING)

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

/* Atomic only for the sake of Debug's analysis, which may be reading it. */
ARC_INLINE void set_info(arc_header *object, uint32_t info) {
    if (ARC_DEBUG)
        __atomic_store_n(&object->info, info, __ATOMIC_RELAXED);
    else
        object->info = info;
}

static ARC_NOINLINE _Noreturn void refuse_death(const arc_header *object, uint32_t info) {
    uint32_t storage = info & ARC_IMPL_STORAGE;
    arc_raise_about(ARC_FAULT_OVER_RELEASE, object, "too many releases of a %s, which %s",
                    arc_name_of(object),
                    arc_info_is_dying(info)     ? "is already dying"
                    : storage == ARC_IMPL_STACK ? "its scope still holds"
                                                : "its region still holds");
}

ARC_INLINE uint32_t mark_dying(arc_header *object, uint32_t info) {
    ARC_DEBUG_CALL(dying(object));
    if (info & ARC_IMPL_OBSERVED)
        info = arc_registry_invalidate(info);
    set_info(object, info | ARC_IMPL_DYING);
    if (ARC_UNLIKELY(arc_number(object) == 0))
        arc_restore_count(object);
    return info | ARC_IMPL_DYING;
}

void arc_death_begin(arc_header *object) {
    mark_dying(object, object->info);
}

ARC_INLINE uint32_t begin_at_zero(arc_header *object, uint32_t info) {
    if (ARC_UNLIKELY(info >= ARC_IMPL_STACK || arc_info_is_dying(info)))
        refuse_death(object, info);
    return mark_dying(object, info);
}

/* The object's info, for the walk to keep in a register. A plain object's header is written only
 * if some hook could come to look at it. */
ARC_INLINE uint32_t enter(arc_header *object) {
    uint32_t info = object->info;
    if (ARC_LIKELY(!(info & (NOT_PLAIN | ARC_IMPL_HOOKS | ARC_IMPL_TABLE))))
        return info | ARC_IMPL_DYING;
    return begin_at_zero(object, info);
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
ARC_INLINE outcome release_masked(arc_death *at, uint32_t *info, size_t *budget) {
    for (; *info & ARC_IMPL_MASK; *info &= *info - 1) {
        if (!take_step(budget))
            return PAUSED;
        arc_impl_slot *slot = arc_impl_masked_slot(at->object, *info);
        arc_header *child = *slot;
        if (!arc_impl_is_object(child))
            continue;
        if (arc_drop(child)) {
            *slot = tagged((uintptr_t)at->parent);
            set_info(at->object, *info);
            at->parent = at->object;
            at->object = child;
            return DESCEND;
        }
        *slot = NULL;
    }
    return DONE;
}

/* Releases the table's slots from the current one on, until one of them dies. */
ARC_INLINE outcome release_tabled(arc_death *at, uint32_t *info, size_t *budget) {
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
            set_info(object, at->element > 0 ? *info | PAST_FIRST : *info);
            *at = (arc_death){child, object, 0};
            return DESCEND;
        }
        if (field->kind == ARC_FIELD_STRONG_BUFFER)
            arc_free_buffer(object, field);
    }
    return DONE;
}

/* Goes back to the parent, just past the slot whose object has gone, and returns its info. */
ARC_INLINE uint32_t ascend(arc_death *at) {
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

/* Returns the storage of an object that is not plain. Its type's owner is the result, if that has
 * now lost its last reference. */
static ARC_NOINLINE arc_header *reclaim(arc_header *object) {
    arc_require_unreferenced(object);
    const arc_type *level = arc_reclaiming_level(object->type);
    arc_header *owner = arc_type_owner(object->type);
    ARC_DEBUG_CALL(gone(object));
    if (level)
        arc_call_hook(ARC_HOOK_RECLAIM, level, object);
    else
        arc_block_free(object, arc_storage(object));
    return owner && arc_drop(owner) ? owner : NULL;
}

/* Takes an object from where it has got to until it is gone, pauses, or has a child that dies. */
ARC_INLINE outcome advance(arc_death *at, uint32_t *info, size_t *budget) {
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
    at->object = reclaim(object);
    at->element = 0;
    return at->object ? DESCEND : DONE;
}

ARC_INLINE bool walk(arc_death *at, uint32_t info, size_t *budget) {
    for (;;) {
        outcome result = advance(at, &info, budget);
        if (result == DESCEND) {
            info = enter(at->object);
        } else if (result == PAUSED) {
            set_info(at->object, info);
            return false;
        } else if (at->parent) {
            info = ascend(at);
        } else {
            return true;
        }
    }
}

bool arc_death_resume(arc_death *death, size_t *budget) {
    arc_death at = *death;
    size_t left = *budget;
    bool finished = walk(&at, at.object->info, &left);
    *death = at;
    *budget = left;
    return finished;
}

static ARC_NOINLINE void destroy(arc_header *object) {
    if (ARC_UNLIKELY(arc_impl_count(object) == ARC_IMPL_SHARED))
        arc_restore_count(object);
    if (ARC_UNLIKELY(arc_impl_thread.waiting) && arc_defer_add(object))
        begin_at_zero(object, object->info);
    else
        walk(&(arc_death){object, NULL, 0}, enter(object), NULL);
}

/* An object with nothing to release needs no walk, nor the registers that the walk saves. */
void arc_impl_destroy(const void *pointer) {
    ARC_ENTRY();
    arc_header *object = arc_impl_header(pointer);
    ARC_DEBUG_CALL(touch(object, "release"));
    uint32_t info = object->info;
    if ((info & ~(ARC_IMPL_MASK | ARC_IMPL_OBSERVES | ARC_IMPL_LONGER)) ||
        arc_impl_thread.waiting) {
        destroy(object);
        return;
    }
    for (info &= ARC_IMPL_MASK; info; info &= info - 1) {
        if (*arc_impl_masked_slot(object, info)) {
            destroy(object);
            return;
        }
    }
    arc_heap_free(object);
}
