/* Calling hooks, and checking that they return. */
#ifndef ARC_DBG_HOOK_CHECK_H
#define ARC_DBG_HOOK_CHECK_H

#include "arc/base/debug_seam.h"
#include "diag/track/live.h"

/* The innermost hook that the thread is in. */
typedef struct arc_dbg_open_hook {
    const void *frame; /* of its caller, or NULL if there is none */
    const void *returns_to;
    const arc_header *object;
    const arc_type *level;
    arc_hook hook;
    struct arc_dbg_audit *audit; /* or NULL: follows the counts that the hook changes */
} arc_dbg_open_hook;

ARC_HIDDEN ARC_THREAD_LOCAL arc_dbg_open_hook arc_dbg_hook;

/* Calls a hook, and faults if an inner hook did not return. `audit` may be NULL. */
void arc_dbg_run_hook(arc_hook hook, const arc_type *level, arc_header *object,
                      struct arc_dbg_audit *audit);

/* At exit: faults if a hook was left, rather than being the caller of exit. */
void arc_dbg_hook_check_at_exit(void);

#endif
