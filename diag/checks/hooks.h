/* Holding hooks to their contract: they return, and clear matches traverse. */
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
    struct arc_dbg_clearing *clearing; /* for a clear hook */
} arc_dbg_open_hook;

ARC_HIDDEN ARC_THREAD_LOCAL arc_dbg_open_hook arc_dbg_hook;

/* A count changed, or an object died, during the innermost hook, which is a clear. */
void arc_dbg_hook_note_count(const arc_header *object, const arc_dbg_record *record, int change,
                             arc_holder holder);
void arc_dbg_hook_note_death(const arc_dbg_record *record);

/* Faults if a traverse hook reports strong edges and has no clear to release them. */
void arc_dbg_hook_check_uncleared(const arc_header *object);

/* At exit: faults if a hook was left, rather than being the caller of exit. */
void arc_dbg_hook_check_at_exit(void);

#endif
