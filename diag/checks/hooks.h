/* Calling hooks, and checking that they return. */
#ifndef ARC_DBG_HOOK_CHECK_H
#define ARC_DBG_HOOK_CHECK_H

#include "diag/track/live.h"
#include "diag/track/threads.h"

/* The innermost hook that the caller is known to be in, or NULL. */
ARC_INLINE const arc_dbg_open_hook *arc_dbg_hook_here(void) {
    const arc_dbg_context *context = arc_here()->debug;
    return context && ARC_UNLIKELY(context->hook.frame) ? &context->hook : NULL;
}

/* Calls a hook, and faults if an inner hook did not return. `audit` may be NULL. Returns false if
 * the audit may have missed some of the hook's calls, because the hook yielded to another fiber. */
bool arc_dbg_run_hook(arc_hook hook, const arc_type *level, arc_header *object, void *argument,
                      struct arc_dbg_audit *audit);

/* Each faults if a hook was left. One that called exit, or is suspended on a fiber, was not. */
void arc_dbg_hook_check_at_exit(void);
void arc_dbg_hook_check_at_thread_end(void);

#endif
