/* Debug's process-wide state: its settings and its mutex. */
#ifndef ARC_DBG_STATE_H
#define ARC_DBG_STATE_H

#include "arc/base/debug_seam.h"
#include "diag/analysis/suppress.h"
#include "diag/support/options.h"

/* Set once by arc_dbg_start, with paths made absolute. */
ARC_HIDDEN arc_dbg_options arc_dbg_settings;
ARC_HIDDEN arc_dbg_suppressions arc_dbg_suppressed;

/* Under the mutex. The arena holds what lasts as long as the process. */
ARC_HIDDEN arc_dbg_arena arc_dbg_lasting;
ARC_HIDDEN uint64_t arc_dbg_last_serial; /* objects are numbered from 1, in order of birth */
ARC_HIDDEN uint64_t arc_dbg_fork_serial; /* the last one made before this process was forked */
ARC_HIDDEN bool arc_dbg_forked;

/* The last one made before a fork that left threads behind, perhaps in the middle of a change. */
ARC_HIDDEN uint64_t arc_dbg_stranded_serial;

void arc_dbg_start(void);

/* The mutex over all of Debug's tables. It is recursive, since the analysis calls hooks under it.
 * TSan sees neither it nor what is done under it. */
void arc_dbg_lock(void);
void arc_dbg_unlock(void);

#endif
