/* Calling the hooks of a dying object. */
#ifndef ARC_DEATH_HOOKS_H
#define ARC_DEATH_HOOKS_H

#include "arc/base/debug_seam.h"
#include "arc/base/registry_seam.h"
#include "arc/base/thread.h"
#include "arc/os/process.h"

/* With this many clear hooks open, what a further one releases waits until it has returned (see
 * catcher.h). A small stack has that happen sooner, before it runs out. The hooks of suspended
 * fibers count too, which is harmless. */
enum {
    ARC_MAX_NESTED_CLEARS = 64
};

/* Calls a hook that `level` has. */
void arc_call_any_hook(arc_hook hook, const arc_type *level, arc_header *object);

ARC_INLINE void arc_call_hook(arc_hook hook, const arc_type *level, arc_header *object) {
    /* With no death waiting, there is no catcher to mind. */
    /* NOLINTNEXTLINE(misc-redundant-expression): they differ in other builds */
    if (!ARC_DEBUG && !ARC_OS_SMALL_STACK && hook == ARC_HOOK_FINALIZE &&
        ARC_LIKELY(!arc_impl_self()->waiting))
        level->finalize(object);
    else
        arc_call_any_hook(hook, level, object);
}

/* Step 2 or step 5: calls the finalize or the clear hook of each level that has one. */
ARC_INLINE void arc_call_hooks(arc_hook hook, arc_header *object) {
    for (const arc_type *level = object->type; level; level = level->base)
        if (hook == ARC_HOOK_FINALIZE ? level->finalize : level->clear)
            arc_call_hook(hook, level, object);
}

/* Calls a clear hook, and adds the deaths that it causes to `caught` in place of running them. */
void arc_call_clear_catching(const arc_type *level, arc_header *object, arc_queue *caught);

/* Takes the ties that step 1 has left on the thread's list. */
ARC_INLINE arc_due *arc_take_due_ties(void) {
    arc_due *first = arc_this_thread()->due;
    arc_this_thread()->due = NULL;
    return first;
}

/* Fires a tie as a clear hook is called, and returns the next. `caught` is NULL, or as above. */
arc_due *arc_fire_tie(arc_due *tie, arc_queue *caught);

/* Takes the thread's ties, and fires them all. Returns whether there were any. */
bool arc_fire_due_ties(void);

#endif
