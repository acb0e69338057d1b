/* A drain takes the first death out of the queue, and sets the rest aside while it runs. What its
 * hooks release therefore collects in an empty queue, and is put back in front: so each graph dies
 * in the order that it would have had if those releases had completed on the spot. */
#include "arc/death/defer.h"

#include "arc/base/debug_seam.h"
#include "arc/base/fault.h"
#include "arc/death/walk.h"
#include "arc/heap/heap.h"
#include "arc/os/process.h"
#include "arc/os/tools.h"

#include <stdlib.h>

typedef struct arc_pending {
    struct arc_pending *next;
    arc_walk position;
} arc_pending;

static void append(arc_queue more) {
    arc_queue *queue = &arc_thread.pending;
    if (!more.first)
        return;
    *(queue->first ? &queue->last->next : &queue->first) = more.first;
    queue->last = more.last;
}

bool arc_defer_add(arc_header *object) {
    arc_pending *pending = arc_record_new(sizeof *pending);
    if (ARC_UNLIKELY(!pending))
        return false;
    *pending = (arc_pending){NULL, {object, NULL, 0}};
    append((arc_queue){pending, pending});
    if (arc_thread.scopes)
        ARC_DEBUG_CALL(count_event(ARC_EVENT_DEFERRED));
    return true;
}

bool arc_defer_drain(size_t budget) {
    ARC_ENTRY();
    while (budget > 0 && arc_thread.pending.first) {
        arc_pending *pending = arc_thread.pending.first;
        arc_queue rest = {pending->next, arc_thread.pending.last};
        arc_thread.pending.first = pending->next = NULL;
        if (arc_walk_resume(&pending->position, &budget))
            arc_record_free(pending);
        else
            append((arc_queue){pending, pending});
        append(rest);
        /* A hook may have ended the last scope, after which nothing may be left waiting. */
        if (!arc_impl_thread.waiting)
            budget = SIZE_MAX;
    }
    return arc_thread.pending.first != NULL;
}

/* The scope stays open while it drains, so that what hooks release still waits its turn. */
static void end_down_to(size_t depth) {
    if (depth == 0) {
        arc_thread.scopes = 1;
        arc_defer_drain(SIZE_MAX);
    }
    arc_thread.scopes = depth;
    arc_defer_update();
}

void arc_defer_end_all(void) {
    if (arc_thread.scopes == 0)
        return;
    end_down_to(0);
    arc_thread.scopes_abandoned = true;
}

static void end_all_at_exit(void) {
    arc_defer_end_all();
    arc_thread.drained_at_exit = true;
}

/* exit runs no TLS destructor. A registration that fails is tried again with the next scope. */
static void drain_at_exit(void) {
    static bool registered;
    if (ARC_LIKELY(!arc_thread.drained_at_exit) &&
        (ARC_LIKELY(__atomic_load_n(&registered, __ATOMIC_RELAXED)) ||
         __atomic_exchange_n(&registered, true, __ATOMIC_RELAXED)))
        return;
    arc_thread.drained_at_exit = false;
    arc_tools_hide_begin();
    __atomic_store_n(&registered, atexit(end_all_at_exit) == 0, __ATOMIC_RELAXED);
    arc_tools_hide_end();
}

arc_defer_scope arc_defer_begin(void) {
    arc_thread_attach();
    drain_at_exit();
    arc_defer_scope scope = {arc_thread.scopes++};
    arc_defer_update();
    return scope;
}

void arc_defer_end(arc_defer_scope scope) {
    ARC_ENTRY();
    if (scope.depth < arc_thread.scopes)
        end_down_to(scope.depth);
    else if (!arc_thread.scopes_abandoned)
        arc_raise(ARC_FAULT_BAD_ARGUMENT, NULL,
                  "arc_defer_end: the scope has already ended, or belongs to another thread");
}
