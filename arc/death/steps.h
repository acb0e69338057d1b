/* The resumable machine: the steps of death.h for one object, in a form that can stop between any
 * two and go on later. It never recurses, but hands a child that dies back to its caller.
 *
 * A drain passes a pace, which says when to stop. Other callers pass NULL, and the tests for
 * stopping compile away. */
#ifndef ARC_DEATH_STEPS_H
#define ARC_DEATH_STEPS_H

#include "arc/death/death.h"
#include "arc/death/free_buffers.h"
#include "arc/death/hooks.h"
#include "arc/death/queue.h"
#include "arc/heap/heap.h"
#include "arc/object/count.h"
#include "arc/type/buffers.h"

/* A dying object's progress is in its info. The mask keeps the slots that are still to be released;
 * for a TABLE shape, those bits hold the number of the current span. */
#define ARC_LEVEL_ONE 0x00010000U /* counts the levels whose hook of the current kind has run */
#define ARC_LEVEL_BITS 0x003F0000U
#define ARC_FINALIZED 0x00400000U
#define ARC_HAS_BUFFERS 0x00800000U /* some were passed in step 3, and are not freed yet */

_Static_assert(ARC_MAX_FIELDS <= ARC_IMPL_MASK &&
                   ARC_MAX_TYPE_DEPTH <= ARC_LEVEL_BITS / ARC_LEVEL_ONE,
               "progress must fit in the info");

/* What a drain allows. */
typedef struct arc_pace {
    size_t budget;       /* of steps */
    arc_queue *released; /* the deaths that hooks have caused, which come before any further step */
} arc_pace;

typedef enum arc_outcome {
    ARC_DONE,
    ARC_PAUSED,
    ARC_CHILD_DIES /* the current slot, NULL by now, held its last reference */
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
ARC_INLINE arc_outcome arc_step_hooks(arc_header *object, uint32_t *info, arc_hook hook,
                                      arc_pace *pace) {
    const arc_type *level = object->type;
    for (uint32_t done = pace ? *info & ARC_LEVEL_BITS : 0; done; done -= ARC_LEVEL_ONE)
        level = level->base;
    for (; level; level = level->base) {
        if (hook == ARC_HOOK_FINALIZE ? level->finalize : level->clear) {
            if (!arc_take_step(pace))
                return ARC_PAUSED;
            arc_call_hook(hook, level, object, NULL);
        }
        *info += pace ? ARC_LEVEL_ONE : 0;
    }
    return ARC_DONE;
}

/* Step 3 for one slot. Returns the child if that must die, and otherwise NULL. */
ARC_INLINE arc_header *arc_step_slot(arc_slot slot) {
    arc_header *child = arc_take_child(slot);
    return child && arc_drop(child) ? child : NULL;
}

/* Step 3 by the mask. */
ARC_INLINE arc_outcome arc_step_mask(arc_header *object, uint32_t *info, arc_header **child,
                                     arc_pace *pace) {
    for (; *info & ARC_IMPL_MASK; *info &= *info - 1) {
        if (!arc_take_step(pace))
            return ARC_PAUSED;
        arc_slot slot = {arc_impl_masked_slot(object, *info), UINTPTR_MAX, ARC_HOLDS_STRONG};
        if ((*child = arc_step_slot(slot)))
            return ARC_CHILD_DIES;
    }
    return ARC_DONE;
}

/* Step 3 by the table, in table_steps.c. */
typedef struct arc_table_progress {
    arc_position at;
    uint32_t info;
    arc_header *child;
} arc_table_progress;

arc_outcome arc_step_table(arc_table_progress *self, arc_pace *pace);

/* Step 3. The table's code gets copies, so that the caller's own can stay in registers. */
ARC_INLINE arc_outcome arc_step_fields(arc_position *at, uint32_t *info, arc_header **child,
                                       arc_pace *pace) {
    if (ARC_LIKELY(!(*info & ARC_IMPL_TABLE)))
        return arc_step_mask(at->object, info, child, pace);
    arc_table_progress progress = {*at, *info, NULL};
    arc_pace allowed = pace ? *pace : (arc_pace){0};
    arc_outcome outcome = arc_step_table(&progress, pace ? &allowed : NULL);
    if (pace)
        pace->budget = allowed.budget;
    at->element = progress.at.element;
    *info = progress.info;
    *child = progress.child;
    return outcome;
}

/* Takes an object on from where it has got to, as far as the end of step 5. Its attachments have
 * fired. `*info` is its info, which the caller stores before it turns to another object. */
ARC_INLINE arc_outcome arc_advance(arc_position *at, uint32_t *info, arc_header **child,
                                   arc_pace *pace) {
    arc_header *object = at->object;
    ARC_ASSERT(arc_info_is_dying(*info));
    if (ARC_UNLIKELY((*info & (ARC_IMPL_HOOKS | ARC_FINALIZED)) == ARC_IMPL_HOOKS)) {
        if (arc_step_hooks(object, info, ARC_HOOK_FINALIZE, pace) == ARC_PAUSED)
            return ARC_PAUSED;
        *info = (*info & ~ARC_LEVEL_BITS) | ARC_FINALIZED;
    }
    arc_outcome fields = arc_step_fields(at, info, child, pace);
    if (fields != ARC_DONE)
        return fields;
    if (ARC_UNLIKELY(*info & ARC_HAS_BUFFERS)) {
        /* What the finalizer released must still find them. */
        if (pace && pace->released->first)
            return ARC_PAUSED;
        arc_free_buffers(object);
        *info &= ~ARC_HAS_BUFFERS;
    }
    return *info & ARC_IMPL_HOOKS ? arc_step_hooks(object, info, ARC_HOOK_CLEAR, pace) : ARC_DONE;
}

/* Moves past the slot whose child died, and returns the info to go on with. */
ARC_INLINE uint32_t arc_pass_slot(arc_position *at, uint32_t info) {
    if (ARC_LIKELY(!(info & ARC_IMPL_TABLE)))
        return info & (info - 1);
    at->element++;
    return info;
}

/* Step 1 for a child or an owner that dies. Returns its info. A plain object's header is written
 * only later, if some hook could come to look at it. */
ARC_INLINE uint32_t arc_begin_next(arc_header *object) {
    uint32_t info = object->info;
    return info & ~ARC_PLAIN_INFO ? arc_death_at_zero(object)
                                  : (info & ~ARC_IMPL_LIST) | ARC_IMPL_DYING;
}

/* Step 6. Returns the owner of the object's type if that must die next, and otherwise NULL. */
ARC_INLINE arc_header *arc_finish(arc_header *object, uint32_t info) {
    if (ARC_UNLIKELY(info & (ARC_IMPL_HOOKS | ARC_IMPL_STORAGE)))
        return arc_death_finish(object);
    arc_block_give(object);
    return NULL;
}

#endif
