#include "arc/death/hooks.h"

#include "arc/death/catcher.h"
#include "arc/death/drain.h"

static void fire_tie_hook(void *tie) {
    ((arc_due *)tie)->fire(tie);
}

/* A tie is passed to this as an object is to its own level. Debug does not look at the argument of
 * a reclaim hook, so it is told of one of those. */
static const arc_type tie_level = {
    .name = "a death notice", .clear = fire_tie_hook, .reclaim = fire_tie_hook};

ARC_INLINE void invoke(arc_hook hook, const arc_type *level, arc_header *object) {
    arc_require_stack(level);
    if (ARC_DEBUG)
        arc_debug_call_hook(level == &tie_level ? ARC_HOOK_RECLAIM : hook, level, object);
    else if (hook == ARC_HOOK_FINALIZE)
        level->finalize(object);
    else
        (hook == ARC_HOOK_CLEAR ? level->clear : level->reclaim)(object);
}

void arc_call_clear_catching(const arc_type *level, arc_header *object, arc_queue *caught) {
    arc_context *context = arc_here();
    arc_catcher *catcher = arc_catcher_begin(__builtin_frame_address(0));
    invoke(ARC_HOOK_CLEAR, level, object);
    if (ARC_LIKELY(catcher))
        arc_queue_append(caught, arc_catcher_end(context, catcher));
}

/* Inside a catcher already, that one takes the deaths. */
static ARC_NOINLINE void call_deep_clear(const arc_type *level, arc_header *object) {
    if (arc_here()->scopes || arc_catcher_queue()) {
        invoke(ARC_HOOK_CLEAR, level, object);
        return;
    }
    arc_queue caught = {NULL, NULL};
    arc_call_clear_catching(level, object, &caught);
    arc_drain(&caught, SIZE_MAX);
}

/* However deep the clears, the releases of any other hook complete before it returns. */
static ARC_NOINLINE void call_uncaught(arc_hook hook, const arc_type *level, arc_header *object) {
    uintptr_t catcher = arc_catcher_pause();
    invoke(hook, level, object);
    arc_catcher_resume(catcher);
}

ARC_INLINE bool stack_runs_short(void) {
    return arc_small_stack_runs_short() ||
           (ARC_OS_SMALL_THREADS &&
            arc_thread_stack_is_half_used((uintptr_t)__builtin_frame_address(0)));
}

void arc_call_any_hook(arc_hook hook, const arc_type *level, arc_header *object) {
    arc_context *context = arc_here();
    if (hook == ARC_HOOK_CLEAR) {
        if (ARC_UNLIKELY(++context->open_clears > ARC_MAX_NESTED_CLEARS || stack_runs_short()))
            call_deep_clear(level, object);
        else
            invoke(hook, level, object);
        /* Looked up again, in case the hook has come back on another thread. */
        context = arc_here();
        context->open_clears -= context->open_clears > 0;
    } else if (ARC_UNLIKELY(context->catchers.count)) {
        call_uncaught(hook, level, object);
    } else {
        invoke(hook, level, object);
    }
}

arc_due *arc_fire_tie(arc_due *tie, arc_queue *caught) {
    arc_due *next = tie->next;
    if (caught)
        arc_call_clear_catching(&tie_level, arc_impl_header(tie), caught);
    else
        arc_call_hook(ARC_HOOK_CLEAR, &tie_level, arc_impl_header(tie));
    return next;
}

bool arc_fire_due_ties(void) {
    arc_due *first = arc_take_due_ties();
    for (arc_due *tie = first; tie;)
        tie = arc_fire_tie(tie, NULL);
    return first != NULL;
}
