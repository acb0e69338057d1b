/* The one place from which a death calls the program's code. A hook may release, begin and end
 * scopes, and yield to other fibers; with a context it may come back on another thread. */
#ifndef ARC_DEATH_HOOKS_H
#define ARC_DEATH_HOOKS_H

#include "arc/base/compact.h"
#include "arc/base/debug_seam.h"
#include "arc/death/stack.h"

ARC_INLINE void arc_call_hook_in(arc_nest *nest, arc_hook hook, const arc_type *level,
                                 arc_header *object, void *argument) {
    nest->hooks++;
    if (ARC_DEBUG)
        arc_debug_call_hook(hook, level, object, argument);
    else
        arc_invoke(hook, level, object, argument);
    if (ARC_UNLIKELY(nest->waiting.first) && !nest->draining)
        arc_nest_drain(nest, SIZE_MAX);
    nest->hooks--;
}

/* Whether the caller is on its context's own stack, and that is not short. */
ARC_INLINE bool arc_is_within_limits(arc_near_state *thread) {
    return !ARC_COMPACT && ARC_LIKELY(arc_stack_pointer() - thread->hook_floor < thread->hook_span);
}

/* Calls a hook that `level` has, and then runs the deaths that had to wait for it, unless the
 * caller is itself one of those. */
ARC_INLINE void arc_call_hook(arc_hook hook, const arc_type *level, arc_header *object,
                              void *argument) {
    arc_near_state *thread = arc_near_thread();
    if (arc_is_within_limits(thread))
        arc_call_hook_in(&thread->context->nest, hook, level, object, argument);
    else
        arc_call_hook_slowly(hook, level, object, argument);
}

/* The finalize or the clear hook of one level, if it has one. */
ARC_INLINE void arc_call_level(arc_hook hook, const arc_type *level, arc_header *object) {
    if (hook == ARC_HOOK_FINALIZE ? level->finalize : level->clear)
        arc_call_hook(hook, level, object, NULL);
}

/* The same for each level, derived first. */
ARC_INLINE void arc_call_levels(arc_hook hook, arc_header *object) {
    const arc_type *level = object->type;
    do
        arc_call_level(hook, level, object);
    while (ARC_UNLIKELY(level = level->base));
}

/* Takes the attachments that step 1 has left on the thread's list. */
ARC_INLINE arc_due *arc_take_due(void) {
    return arc_impl_take(&arc_this_thread()->due);
}

ARC_INLINE void arc_fire(arc_due *due) {
    arc_call_hook(ARC_HOOK_ATTACHMENT, NULL, NULL, due);
}

/* Takes them, and fires them all. Returns whether there were any. */
bool arc_fire_all_due(void);

#endif
