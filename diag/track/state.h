/* Debug's process-wide state: its settings and its mutex. */
#ifndef ARC_DBG_STATE_H
#define ARC_DBG_STATE_H

#include "arc/base/debug_seam.h"
#include "arc/os/control.h"
#include "diag/support/arena.h"
#include "diag/support/options.h"

/* Set once by arc_dbg_start, with paths made absolute. */
ARC_HIDDEN arc_dbg_options arc_dbg_settings;

/* Under the mutex. The arena holds what lasts as long as the process. */
ARC_HIDDEN arc_dbg_arena arc_dbg_lasting;
ARC_HIDDEN uint64_t arc_dbg_last_serial; /* objects are numbered from 1, in order of birth */
ARC_HIDDEN uint64_t arc_dbg_fork_serial; /* the last one made before this process was forked */
ARC_HIDDEN bool arc_dbg_forked;

/* The last one made before a fork that left threads behind, perhaps in the middle of a change. */
ARC_HIDDEN uint64_t arc_dbg_stranded_serial;

/* Reads the options. It is called on first use, since any constructor may use the runtime. */
void arc_dbg_start(void);

/* The mutex over all of Debug's tables. It is recursive, since the analysis calls hooks under it.
 * TSan sees neither it nor what is done under it. */
ARC_INLINE void arc_dbg_lock(void) {
    arc_os_debug_lock();
}

ARC_INLINE void arc_dbg_unlock(void) {
    arc_os_debug_unlock();
}

#endif
