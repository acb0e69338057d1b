#include "arc/death/defer.h"

#include "arc/base/debug_seam.h"
#include "arc/base/fault.h"
#include "arc/death/drain.h"
#include "arc/death/stack.h"
#include "arc/heap/reserve.h"
#include "arc/os/process.h"

bool arc_defer_has_work(void) {
    return arc_here()->deferred.first || arc_nest_with_work();
}

bool arc_defer_drain(size_t budget) {
    ARC_ENTRY();
    arc_nest *nest = arc_nest_with_work();
    if (nest)
        arc_nest_drain(nest, budget);
    if (!nest || budget == SIZE_MAX)
        arc_drain(&arc_here()->deferred, budget);
    return arc_defer_has_work();
}

/* The outermost scope stays open while it drains, so that what hooks release waits its turn. On a
 * short stack its deaths go on waiting, for the hook that it is in. */
static void end_down_to(size_t depth) {
    arc_context *context = arc_here();
    arc_nest *nest = depth == 0 ? arc_stack_room_here().short_nest : NULL;
    if (nest) {
        arc_queue_append(&nest->waiting, context->deferred);
        context->deferred.first = 0;
    } else if (depth == 0) {
        context->scopes = 1;
        arc_drain(&context->deferred, SIZE_MAX);
    }
    context->scopes = (uint32_t)depth;
    arc_stack_update();
    if (depth == 0)
        arc_reserve_settle();
}

void arc_defer_finish(arc_queue deferred) {
    if (!deferred.first)
        return;
    arc_open_scopes open = arc_scopes_suspend();
    arc_scopes_resume((arc_open_scopes){deferred, 1});
    end_down_to(0);
    arc_scopes_resume(open);
}

static void end_scopes_with_thread(void) {
    arc_at_thread_end(ARC_CLEANUP_SCOPES, arc_defer_end_all);
    arc_this_thread()->ends_scopes = true;
}

arc_context *arc_context_enter(arc_context *next) {
    arc_thread_state *thread = arc_this_thread();
    arc_context *before = thread->context == &thread->own ? NULL : thread->context;
    arc_context *left = before ? before : &thread->own;
    arc_note_left_in_hook(left, arc_has_open_hook(left));
    arc_note_left_in_hook(next ? next : &thread->own, false);
    if (before)
        __atomic_store_n(&before->current, false, __ATOMIC_RELAXED);
    if (next)
        __atomic_store_n(&next->current, true, __ATOMIC_RELAXED);
    thread->context = next;
    arc_stack_update();
    if (ARC_UNLIKELY(!thread->ends_scopes))
        end_scopes_with_thread();
    return before;
}

static void abandon_scopes(void) {
    if (arc_here()->scopes == 0)
        return;
    end_down_to(0);
    arc_here()->scopes_abandoned = true;
}

void arc_defer_end_all(void) {
    abandon_scopes();
    if (arc_here() != &arc_this_thread()->own) {
        arc_context_enter(NULL);
        abandon_scopes();
    }
    arc_this_thread()->ends_scopes = false;
}

static void end_all_at_exit(void) {
    arc_defer_end_all();
    arc_this_thread()->drained_at_exit = true;
}

/* A registration that fails is tried again with the next scope. */
static void drain_at_exit(void) {
    static bool registered;
    if (ARC_LIKELY(!arc_this_thread()->drained_at_exit) &&
        (ARC_LIKELY(__atomic_load_n(&registered, __ATOMIC_RELAXED)) ||
         __atomic_exchange_n(&registered, true, __ATOMIC_RELAXED)))
        return;
    arc_this_thread()->drained_at_exit = false;
    __atomic_store_n(&registered, arc_at_exit(end_all_at_exit), __ATOMIC_RELAXED);
}

arc_defer_scope arc_defer_begin(void) {
    end_scopes_with_thread();
    drain_at_exit();
    arc_defer_scope scope = {arc_here()->scopes++};
    arc_stack_update();
    return scope;
}

void arc_defer_end(arc_defer_scope scope) {
    ARC_ENTRY();
    if (scope.depth < arc_here()->scopes)
        end_down_to(scope.depth);
    else if (!arc_here()->scopes_abandoned)
        arc_raise(
            ARC_FAULT_BAD_ARGUMENT, NULL,
            "arc_defer_end: the scope has already ended, or belongs to another thread or context");
}
