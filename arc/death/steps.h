/* The steps of death.h for one object, in a form that can stop between any two and go on later.
 *
 * One source serves two callers. A walk passes no pace, and the tests for stopping compile away.
 * A drain passes one. */
#ifndef ARC_DEATH_STEPS_H
#define ARC_DEATH_STEPS_H

#include "arc/base/compact.h"
#include "arc/death/death.h"
#include "arc/death/hooks.h"
#include "arc/heap/heap.h"
#include "arc/object/count.h"
#include "arc/type/buffers.h"
#include "arc/type/cursor.h"

/* A dying object's progress is in its info. The mask keeps the slots that are still to be released;
 * for a TABLE shape, those bits hold the number of the current span. */
#define ARC_LEVEL_ONE 0x00010000U /* counts the levels whose hook of the current kind has run */
#define ARC_LEVEL_BITS 0x003F0000U
#define ARC_FINALIZED 0x00400000U
#define ARC_HAS_BUFFERS 0x00800000U /* some were passed in step 3, and are not freed yet */

_Static_assert(ARC_MAX_FIELDS <= ARC_IMPL_MASK &&
                   ARC_MAX_TYPE_DEPTH <= ARC_LEVEL_BITS / ARC_LEVEL_ONE,
               "progress must fit in the info");

/* A dying object, and the part of its progress that does not fit in its info. */
typedef struct arc_position {
    arc_header *object;
    uint64_t element; /* the current slot of the current span; see below for a compound span */
} arc_position;

/* What a drain allows. */
typedef struct arc_pace {
    size_t budget;       /* of steps */
    arc_queue *released; /* the deaths that hooks have caused, which come before any further step */
    bool catches;        /* no scope fills that queue, so a catcher must, for each clear hook */
    bool goes_first;     /* the object finishes without waiting for them */
} arc_pace;

typedef enum arc_outcome {
    ARC_DONE,
    ARC_PAUSED,
    ARC_CHILD_DIES, /* the current slot, NULL by now, held its last reference */
    ARC_OWNER_DIES  /* the object is gone, and held the last reference to its type's owner */
} arc_outcome;

ARC_INLINE bool arc_take_step(arc_pace *pace) {
    if (!pace)
        return true;
    if (pace->budget == 0 || pace->released->first)
        return false;
    pace->budget--;
    return true;
}

/* Step 2 or step 5, for the levels that are still to come. */
ARC_INLINE arc_outcome arc_call_levels(arc_header *object, uint32_t *info, arc_hook hook,
                                       arc_pace *pace) {
    const arc_type *level = object->type;
    for (uint32_t done = pace ? *info & ARC_LEVEL_BITS : 0; done; done -= ARC_LEVEL_ONE)
        level = level->base;
    for (; level; level = level->base) {
        if (hook == ARC_HOOK_FINALIZE ? level->finalize : level->clear) {
            if (!arc_take_step(pace))
                return ARC_PAUSED;
            if (hook == ARC_HOOK_CLEAR && pace && pace->catches)
                arc_call_clear_catching(level, object, pace->released);
            else
                arc_call_hook(hook, level, object);
        }
        *info += pace ? ARC_LEVEL_ONE : 0;
    }
    return ARC_DONE;
}

/* The ties of step 2. The position's `element` is the next, or 0 while they are still on the
 * thread's list. */
ARC_INLINE arc_outcome arc_fire_ties(arc_position *at, uint32_t *info, arc_pace *pace) {
    at->element = at->element ? at->element : (uintptr_t)arc_take_due_ties();
    while (at->element) {
        if (!arc_take_step(pace))
            return ARC_PAUSED;
        arc_queue *caught = pace && pace->catches ? pace->released : NULL;
        at->element = (uintptr_t)arc_fire_tie((arc_due *)(uintptr_t)at->element, caught);
    }
    *info &= ~ARC_TIES_DUE;
    return ARC_DONE;
}

/* Step 3 for one slot. Returns the child if that must die, and otherwise NULL. */
ARC_INLINE arc_header *arc_release_slot(arc_impl_slot *slot) {
    if (!arc_impl_is_object(*slot))
        return NULL;
    arc_header *child = arc_impl_take(slot);
    return arc_drop(child) ? child : NULL;
}

/* Step 3 by the mask. */
ARC_INLINE arc_outcome arc_release_masked(arc_header *object, uint32_t *info, arc_header **next,
                                          arc_pace *pace) {
    for (; *info & ARC_IMPL_MASK; *info &= *info - 1) {
        if (!arc_take_step(pace))
            return ARC_PAUSED;
        if ((*next = arc_release_slot(arc_impl_masked_slot(object, *info))))
            return ARC_CHILD_DIES;
    }
    return ARC_DONE;
}

/* Step 3 for a compound span, in compound.c. The position's `element` is twice the bookmark of a
 * slot (see cursor.h), plus one once that slot has been passed. */
typedef struct arc_stop {
    arc_header *child; /* that must die; NULL for a pause */
    uint64_t element;
} arc_stop;

#define ARC_PAST_THE_SPAN UINT64_MAX
__attribute__((cold)) arc_stop arc_release_compound(arc_position at, const arc_field *field,
                                                    arc_pace *pace);

/* Steps 3 and 4 by the table. */
ARC_INLINE arc_outcome arc_release_tabled(arc_position *at, uint32_t *info, arc_header **next,
                                          arc_pace *pace) {
    arc_header *object = at->object;
    for (arc_span span; (span = arc_span_at(object, object->type, *info & ARC_IMPL_MASK)).field;
         ++*info, at->element = 0) {
        if (arc_span_is_compound(span)) {
            arc_slot only;
            if (!pace && !ARC_COMPACT && arc_only_slot(object, span.field, &only)) {
                *next = at->element ? NULL : arc_slot_take(only);
                if (*next && arc_drop(*next))
                    return ARC_CHILD_DIES;
                *next = NULL;
                continue;
            }
            /* A copy, so that the drain's own can stay in registers. */
            arc_pace allowed = pace ? *pace : (arc_pace){0};
            arc_stop stop = arc_release_compound(*at, span.field, pace ? &allowed : NULL);
            if (pace)
                pace->budget = allowed.budget;
            *next = stop.child;
            at->element = stop.element;
            if (stop.element != ARC_PAST_THE_SPAN)
                return stop.child ? ARC_CHILD_DIES : ARC_PAUSED;
            *info |= arc_field_has_buffer(span.field) ? ARC_HAS_BUFFERS : 0;
            continue;
        }
        for (; at->element < arc_strong_count(span); at->element++) {
            if (!arc_take_step(pace))
                return ARC_PAUSED;
            if ((*next = arc_release_slot(&span.first[at->element])))
                return ARC_CHILD_DIES;
        }
        *info |= span.traits.place == ARC_IN_BUFFER ? ARC_HAS_BUFFERS : 0;
    }
    if (*info & ARC_HAS_BUFFERS) {
        /* What the finalizer released must still find them. */
        if (pace && pace->released->first)
            return ARC_PAUSED;
        arc_free_buffers(object);
    }
    *info &= ~ARC_HAS_BUFFERS;
    return ARC_DONE;
}

/* Takes an object on from where it has got to. `*info` is its info, which the caller stores before
 * it turns to another object. `*next` is set to the child or the owner that dies. */
ARC_INLINE arc_outcome arc_advance(arc_position *at, uint32_t *info, arc_header **next,
                                   arc_pace *pace) {
    arc_header *object = at->object;
    ARC_ASSERT(arc_info_is_dying(*info));
    if (ARC_UNLIKELY((*info & (ARC_IMPL_HOOKS | ARC_FINALIZED)) == ARC_IMPL_HOOKS)) {
        if (ARC_UNLIKELY(*info & ARC_TIES_DUE) && arc_fire_ties(at, info, pace) == ARC_PAUSED)
            return ARC_PAUSED;
        if (arc_call_levels(object, info, ARC_HOOK_FINALIZE, pace) == ARC_PAUSED)
            return ARC_PAUSED;
        *info = (*info & ~ARC_LEVEL_BITS) | ARC_FINALIZED;
    }

    arc_outcome fields = ARC_UNLIKELY(*info & ARC_IMPL_TABLE)
                             ? arc_release_tabled(at, info, next, pace)
                             : arc_release_masked(object, info, next, pace);
    if (fields != ARC_DONE)
        return fields;

    if (ARC_LIKELY(!(*info & (ARC_IMPL_HOOKS | ARC_IMPL_STORAGE)))) {
        if (!arc_take_step(pace))
            return ARC_PAUSED;
        arc_block_give(object);
        return ARC_DONE;
    }
    if (arc_call_levels(object, info, ARC_HOOK_CLEAR, pace) == ARC_PAUSED)
        return ARC_PAUSED;
    if (pace && !pace->goes_first && !arc_take_step(pace))
        return ARC_PAUSED;
    *next = arc_death_finish(object);
    return *next ? ARC_OWNER_DIES : ARC_DONE;
}

/* Step 1 for a child or an owner that dies. Returns its info. A plain object's header is written
 * only later, if some hook could come to look at it. */
ARC_INLINE uint32_t arc_begin_next(arc_header *object) {
    uint32_t info = object->info;
    return info & ~ARC_PLAIN_INFO ? arc_death_at_zero(object)
                                  : (info & ~ARC_IMPL_LIST) | ARC_IMPL_DYING;
}

/* Moves past the slot whose child died, and returns the info to go on with. */
ARC_INLINE uint32_t arc_pass_slot(arc_position *at, uint32_t info) {
    if (ARC_LIKELY(!(info & ARC_IMPL_TABLE)))
        return info & (info - 1);
    at->element++;
    return info;
}

#endif
