/* A release that a clear hook makes runs inside the hook, so a chain that is owned through such
 * hooks would take stack for each link. Past ARC_MAX_NESTED_CLEARS, a *catcher* takes those deaths
 * instead, and they are drained in a loop once the hook has returned.
 *
 * A hook may yield to other fibers that share its context. Their open hooks then count towards the
 * limit, which is harmless, but their releases must not be caught: the hook may be away for long.
 * So a catcher takes only the deaths that start on its own stack. */
#include "arc/death/hooks.h"

#include "arc/death/drain.h"
#include "arc/heap/heap.h"
#include "arc/os/process.h"

/* Frames this near are on one stack, even if it is a fiber's and its bounds are unknown. */
enum {
    NEAR_BYTES = 8192
};

/* On the heap, since some fiber libraries move a stack away while it is suspended. */
typedef struct arc_catcher {
    struct arc_catcher *next;
    const char *frame; /* of the hook's caller */
    arc_queue caught;
    bool paused;
} arc_catcher;

ARC_INLINE void invoke(arc_hook hook, const arc_type *level, arc_header *object) {
    if (ARC_DEBUG)
        arc_debug_call_hook(hook, level, object);
    else if (hook == ARC_HOOK_FINALIZE)
        level->finalize(object);
    else
        (hook == ARC_HOOK_CLEAR ? level->clear : level->reclaim)(object);
}

/* The nearest catcher above the caller on its stack, unless that one is paused. */
static arc_catcher *find_catcher(void) {
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    arc_catcher *nearest = NULL;
    uintptr_t least = INTPTR_MAX;
    for (arc_catcher *next = arc_here()->catchers; next; next = next->next) {
        if ((uintptr_t)next->frame - here < least) {
            least = (uintptr_t)next->frame - here;
            nearest = next;
        }
    }
    if (!nearest || nearest->paused)
        return NULL;
    bool same_stack = least < NEAR_BYTES || arc_this_thread()->context ||
                      arc_on_thread_stack(nearest->frame, (void *)here);
    return same_stack ? nearest : NULL;
}

arc_queue *arc_catcher_queue(void) {
    arc_catcher *catcher = find_catcher();
    return catcher ? &catcher->caught : NULL;
}

arc_catcher *arc_catcher_pause(void) {
    arc_catcher *catcher = find_catcher();
    if (catcher)
        catcher->paused = true;
    return catcher;
}

void arc_catcher_resume(arc_catcher *catcher) {
    if (catcher)
        catcher->paused = false;
}

void arc_call_clear_catching(const arc_type *level, arc_header *object, arc_queue *caught) {
    arc_context *context = arc_here();
    arc_catcher *catcher = arc_record_new(sizeof *catcher);
    if (ARC_LIKELY(catcher)) {
        *catcher = (arc_catcher){.next = context->catchers, .frame = __builtin_frame_address(0)};
        context->catchers = catcher;
        arc_update_waiting();
    }
    invoke(ARC_HOOK_CLEAR, level, object);
    if (ARC_UNLIKELY(!catcher))
        return;
    arc_catcher **link = &context->catchers;
    while (*link != catcher)
        link = &(*link)->next;
    *link = catcher->next;
    arc_update_waiting();
    arc_queue_append(caught, catcher->caught);
    arc_record_free(catcher, sizeof *catcher);
}

/* Inside a catcher already, that one takes the deaths. */
static ARC_NOINLINE void call_deep_clear(const arc_type *level, arc_header *object) {
    if (arc_here()->scopes || find_catcher()) {
        invoke(ARC_HOOK_CLEAR, level, object);
        return;
    }
    arc_queue caught = {NULL, NULL};
    arc_call_clear_catching(level, object, &caught);
    arc_drain(&caught, SIZE_MAX);
}

/* However deep the clears, the releases of any other hook complete before it returns. */
static ARC_NOINLINE void call_uncaught(arc_hook hook, const arc_type *level, arc_header *object) {
    arc_catcher *catcher = arc_catcher_pause();
    invoke(hook, level, object);
    arc_catcher_resume(catcher);
}

void arc_call_hook(arc_hook hook, const arc_type *level, arc_header *object) {
    arc_context *context = arc_here();
    if (hook == ARC_HOOK_CLEAR) {
        if (ARC_UNLIKELY(++context->open_clears > ARC_MAX_NESTED_CLEARS))
            call_deep_clear(level, object);
        else
            invoke(hook, level, object);
        /* Looked up again, in case the hook has come back on another thread. */
        context = arc_here();
        context->open_clears -= context->open_clears > 0;
    } else if (ARC_UNLIKELY(context->catchers)) {
        call_uncaught(hook, level, object);
    } else {
        invoke(hook, level, object);
    }
}
