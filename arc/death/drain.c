/* A drain sets the whole queue aside while it runs the first death. What that death's hooks release
 * therefore collects in an empty queue, and is put in front of the rest. A parent whose child dies
 * goes back in front of the rest too, so the queue is also the drain's way back. Each graph thus
 * dies in the order that it would have had on the spot. */
#include "arc/death/drain.h"

#include "arc/death/catcher.h"
#include "arc/death/steps.h"
#include "arc/death/walk.h"

typedef struct arc_waiter {
    struct arc_waiter *next;
    arc_position position;
    uint32_t clears; /* how many caught clear hooks lie between the queue's first death and this */
} arc_waiter;

void arc_queue_append(arc_queue *queue, arc_queue more) {
    if (!more.first)
        return;
    *(queue->first ? &queue->last->next : &queue->first) = more.first;
    queue->last = more.last;
}

/* Nothing waits meanwhile, so that the object outlasts whatever its hooks release. */
static ARC_NOINLINE void die_on_the_spot(arc_header *object) {
    arc_context *context = arc_here();
    arc_queue deferred = context->deferred;
    size_t scopes = context->scopes;
    context->deferred.first = NULL;
    context->scopes = 0;
    uintptr_t catcher = arc_catcher_pause();
    arc_update_waiting();
    arc_walk(object);
    arc_catcher_resume(catcher);
    arc_queue_append(&context->deferred, deferred);
    context->scopes += scopes;
    arc_update_waiting();
}

void arc_queue_add(arc_queue *queue, arc_header *object) {
    arc_death_at_zero(object);
    arc_waiter *waiter = arc_record_new(sizeof *waiter);
    if (ARC_UNLIKELY(!waiter)) {
        die_on_the_spot(object);
        return;
    }
    *waiter = (arc_waiter){NULL, {object, (uintptr_t)arc_take_due_ties()}, 0};
    arc_queue_append(queue, (arc_queue){waiter, waiter});
}

ARC_INLINE void put_first(arc_queue *queue, arc_waiter *waiter) {
    waiter->next = queue->first;
    queue->last = queue->first ? queue->last : waiter;
    queue->first = waiter;
}

ARC_INLINE arc_waiter *take_first(arc_queue *queue) {
    arc_waiter *first = queue->first;
    queue->first = first->next;
    return first;
}

/* Runs the deaths in `rest` until it is empty, the budget is spent, or a hook has released
 * something. Returns the `clears` of the last one that ran. */
ARC_INLINE uint32_t run(arc_queue *rest, arc_pace *pace) {
    arc_waiter *current = take_first(rest);
    arc_waiter *spare = NULL; /* a list, which saves a visit to the heap for each child */
    arc_position at = current->position;
    uint32_t info = at.object->info;
    uint32_t clears = current->clears;
    for (;;) {
        /* Past some depth a chain of clear hooks stops keeping its links, and so takes no memory.
         */
        pace->goes_first = clears >= ARC_MAX_NESTED_CLEARS;
        arc_header *next = NULL;
        arc_outcome outcome = arc_advance(&at, &info, &next, pace);
        if (outcome == ARC_CHILD_DIES || outcome == ARC_PAUSED) {
            info = next ? arc_pass_slot(&at, info) : info;
            arc_set_info(at.object, info);
            current->position = at;
            current->clears = clears;
            put_first(rest, current);
            if (!next)
                break;
            current = spare ? spare : arc_record_new(sizeof *current);
            spare = spare ? spare->next : NULL;
        } else if (outcome == ARC_DONE) {
            current->next = spare;
            spare = current;
            if (!rest->first || pace->released->first)
                break;
        }
        if (next) {
            at = (arc_position){next, 0};
            info = arc_begin_next(next);
            if (ARC_LIKELY(current))
                continue;
            arc_set_info(next, info);
            die_on_the_spot(next);
        }
        current = take_first(rest);
        at = current->position;
        info = at.object->info;
        clears = current->clears;
    }
    for (arc_waiter *next = NULL; spare; spare = next) {
        next = spare->next;
        arc_record_free(spare, sizeof *spare);
    }
    return clears;
}

void arc_drain(arc_queue *queue, size_t budget) {
    arc_context *context = arc_here();
    arc_pace pace = {budget, queue, queue != &context->deferred, false};
    while (pace.budget > 0 && queue->first) {
        arc_queue rest = *queue;
        queue->first = NULL;
        uint32_t clears = run(&rest, &pace);
        for (arc_waiter *caught = queue->first; pace.catches && caught; caught = caught->next)
            caught->clears = clears + (clears < ARC_MAX_NESTED_CLEARS);
        arc_queue_append(queue, rest);
        /* A hook may have ended the last scope, after which nothing may be left waiting. */
        if (!pace.catches && context->scopes == 0)
            pace.budget = SIZE_MAX;
    }
}
