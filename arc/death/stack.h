/* The one rule for the stack.
 *
 * A release that a hook makes runs inside the hook, so a chain that is linked through hooks takes
 * stack for each link. Such deaths nest until the stack is *short*. From there a release puts its
 * object in a queue, which the innermost open hook's caller runs in a loop once that hook has
 * returned. Each object waits for what its hooks released, so the order of deaths stays the same.
 *
 * A stack is short in its last quarter, of 8 MiB at most. One that is *unsized*, because its bounds
 * are not known or it may fail to grow, is short 16 KiB below the outermost hook.
 *
 * The state for one stack is a *nest*. A context has one for its own stack, and fiber_nests.h has
 * those of fibers without a context. The thread keeps the current context's limits at hand, so that
 * a release and a hook's call each test the stack pointer once. */
#ifndef ARC_DEATH_STACK_H
#define ARC_DEATH_STACK_H

#include "arc/base/hook.h"
#include "arc/base/thread.h"
#include "arc/os/stack.h"

/* How much stack the fast path may use to recurse through fields. What lies deeper is walked. */
#define ARC_RECURSION_BYTES ((uintptr_t)4096)

/* Copies the limits to the thread. Call it after a switch of contexts, or a change to the current
 * one's scopes, nests or bounds. */
void arc_stack_update(void);

/* The bounds of a stack that is all there. */
arc_stack arc_stack_of(uintptr_t top, size_t size);

typedef struct arc_stack_room {
    arc_nest *short_nest; /* not NULL if a death that starts here must wait in this nest */
    uintptr_t limit;      /* otherwise, how far down it may recurse */
} arc_stack_room;

arc_stack_room arc_stack_room_here(void);

ARC_INLINE bool arc_has_open_hook(const arc_context *context) {
    return context->nest.hooks || context->fiber_nests;
}

/* Atomic: how many contexts were switched away from inside a hook. */
ARC_HIDDEN unsigned arc_contexts_in_hooks;

ARC_INLINE void arc_note_left_in_hook(arc_context *context, bool left) {
    if (ARC_LIKELY(context->left_in_hook == left))
        return;
    context->left_in_hook = left;
    __atomic_fetch_add(&arc_contexts_in_hooks, left ? 1U : ~0U, __ATOMIC_RELAXED);
}

/* Whether a hook is open in the caller's context, or in a suspended one. */
ARC_INLINE bool arc_is_any_hook_open(void) {
    return arc_has_open_hook(arc_here()) ||
           __atomic_load_n(&arc_contexts_in_hooks, __ATOMIC_RELAXED);
}

/* The nest of the caller's stack if it has deaths waiting, and otherwise NULL. */
arc_nest *arc_nest_with_work(void);

/* The defer scopes that are open, and what they have put off. */
typedef struct arc_open_scopes {
    arc_queue deferred;
    uint32_t count;
} arc_open_scopes;

/* Between these, deaths go on as if no scope were open. */
arc_open_scopes arc_scopes_suspend(void);
void arc_scopes_resume(arc_open_scopes open);

/* Takes at most `budget` steps of the deaths that wait in a nest. */
void arc_nest_drain(arc_nest *nest, size_t budget);

/* Whether the address is known to be on the current context's stack. */
bool arc_stack_has(const void *address);

/* For arc_call_hook: the case that the caller is not within the thread's limits. */
void arc_call_hook_slowly(arc_hook hook, const arc_type *level, arc_header *object, void *argument);

#endif
