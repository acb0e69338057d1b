/* A drain sets the whole queue aside while it runs the first death. What that death's hooks release
 * therefore collects in an empty queue, and is put in front of the rest. A parent whose child dies
 * goes back in front of the rest too, so the queue is also the drain's way back. Each graph thus
 * dies in the order that it would have had on the spot. */
#include "arc/death/drain.h"

#include "arc/death/steps.h"
#include "arc/death/walk.h"

/* Ends an object that has had step 1, when there is no memory to record its progress. */
static ARC_NOINLINE ARC_COLD void die_unrecorded(arc_header *object) {
    arc_open_scopes open = arc_scopes_suspend();
    arc_nest *nest = arc_stack_room_here().short_nest;
    arc_walk(object, nest && nest->draining ? &nest->waiting : NULL);
    arc_scopes_resume(open);
}

void arc_wait_in(arc_queue *queue, arc_header *object) {
    arc_death_at_zero(object);
    arc_waiter *waiter = arc_record_new(sizeof *waiter);
    if (ARC_UNLIKELY(!waiter)) {
        arc_nest *nest = arc_stack_room_here().short_nest;
        if (!nest) {
            die_unrecorded(object);
            return;
        }
        queue = &nest->waiting;
    }
    if (ARC_UNLIKELY(object->info & ARC_ATTACHMENTS_DUE)) {
        arc_set_info(object, object->info & ~ARC_ATTACHMENTS_DUE);
        arc_queue_add_due(queue);
    }
    if (ARC_LIKELY(waiter)) {
        waiter->position = (arc_position){object, 0};
        arc_queue_add(queue, waiter, ARC_ENTRY_WAITER);
    } else {
        arc_queue_add(queue, object, ARC_ENTRY_BEGUN);
    }
    if (ARC_UNLIKELY(!arc_impl_self()->waiting))
        arc_stack_update();
}

/* Records that have served, which saves a visit to the heap for each child. */
ARC_INLINE arc_waiter *take_waiter(arc_waiter **spares) {
    arc_waiter *spare = *spares;
    if (!spare)
        return arc_record_new(sizeof *spare);
    *spares = (arc_waiter *)spare->next;
    return spare;
}

ARC_INLINE void put_aside(arc_queue *rest, arc_waiter *waiter, arc_position at, uint32_t info) {
    arc_set_info(at.object, info);
    waiter->position = at;
    arc_queue_put_first(rest, waiter);
}

/* Runs one death, and goes on into its children and its type's owner, until an object has ended or
 * must stop. Those that are not done go to the front of `rest`. */
ARC_INLINE void run_death(arc_waiter *current, arc_queue *rest, arc_waiter **spares,
                          arc_pace *pace) {
    arc_position at = current->position;
    uint32_t info = at.object->info;
    for (;;) {
        arc_header *next = NULL;
        arc_outcome outcome = arc_advance(&at, &info, &next, pace);
        if (outcome == ARC_CHILD_DIES) {
            info = arc_pass_slot(&at, info) | ARC_FINALIZED;
            put_aside(rest, current, at, info);
            current = take_waiter(spares);
        } else if (outcome == ARC_PAUSED || !arc_take_step(pace)) {
            put_aside(rest, current, at, info);
            return;
        } else if (!(next = arc_finish(at.object, info))) {
            current->next = (uintptr_t)*spares;
            *spares = current;
            return;
        }
        at = (arc_position){next, 0};
        info = arc_begin_next(next);
        if (ARC_UNLIKELY(!current)) {
            arc_set_info(next, info);
            die_unrecorded(next);
            return;
        }
        if (ARC_UNLIKELY(info & ARC_ATTACHMENTS_DUE)) {
            put_aside(rest, current, at, info & ~ARC_ATTACHMENTS_DUE);
            arc_queue_add_due(pace->released);
            return;
        }
    }
}

/* One step for an entry that is no waiter. */
static ARC_NOINLINE void run_other_entry(uintptr_t entry, arc_queue *rest) {
    void *pointer = arc_entry_pointer(entry);
    if (arc_entry_kind_of(entry) == ARC_ENTRY_ATTACHMENT) {
        arc_fire(pointer);
    } else if (arc_entry_kind_of(entry) == ARC_ENTRY_EMPTIED) {
        arc_header *owner = arc_death_finish(pointer);
        if (owner)
            arc_impl_destroy(owner);
    } else {
        arc_waiter *waiter = arc_record_new(sizeof *waiter);
        if (waiter)
            put_aside(rest, waiter, (arc_position){pointer, 0}, arc_info(pointer));
        else
            die_unrecorded(pointer);
    }
}

void arc_drain(arc_queue *queue, size_t budget) {
    const arc_context *context = arc_here();
    arc_pace pace = {budget, queue};
    arc_waiter *spares = NULL;
    while (pace.budget > 0 && queue->first) {
        arc_queue rest = *queue;
        queue->first = 0;
        while (pace.budget > 0 && rest.first && !queue->first) {
            if (ARC_LIKELY(arc_entry_kind_of(rest.first) == ARC_ENTRY_WAITER)) {
                arc_waiter *first = arc_entry_pointer(rest.first);
                rest.first = first->next;
                run_death(first, &rest, &spares, &pace);
            } else {
                pace.budget--;
                run_other_entry(arc_queue_take(&rest), &rest);
            }
        }
        arc_queue_append(queue, rest);
        /* A hook may have ended the last scope, after which nothing may be left waiting. */
        if (queue == &context->deferred && context->scopes == 0)
            pace.budget = SIZE_MAX;
    }
    while (spares)
        arc_record_free(take_waiter(&spares), sizeof *spares);
}
