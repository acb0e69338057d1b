/* Debug's process-wide state: its settings, and what it knows of forks. */
#ifndef ARC_DBG_STATE_H
#define ARC_DBG_STATE_H

#include "arc/base/debug_seam.h"
#include "diag/os/control.h"
#include "diag/support/arena.h"
#include "diag/support/options.h"
#include "diag/track/gates.h"
#include "diag/track/serials.h"

/* Set once by arc_dbg_start, with paths made absolute. */
ARC_HIDDEN arc_dbg_options arc_dbg_settings;

/* Set with the settings. */
ARC_HIDDEN bool arc_dbg_is_watched;          /* a sanitizer or Valgrind watches malloc */
ARC_HIDDEN bool arc_dbg_births_are_observed; /* by stats, watch or history */

/* Under arc_dbg_lock: for what reports keep as long as the process lasts. */
ARC_HIDDEN arc_dbg_arena arc_dbg_lasting;

/* Objects with serial numbers up to this one were made before this process was forked. */
ARC_HIDDEN uint64_t arc_dbg_fork_serial;
ARC_HIDDEN bool arc_dbg_forked;

/* The same for a fork that left threads behind, perhaps in the middle of a change. */
ARC_HIDDEN uint64_t arc_dbg_stranded_serial;

/* Atomic: whether this process has made an object. A forked child starts without. */
ARC_HIDDEN bool arc_dbg_has_made_objects;

/* Reads the options. It is called on first use, since any constructor may use the runtime. */
void arc_dbg_start(void);

/* Whether this is a child in which Debug's fork handler has not run. In one of vfork, it never
 * does, and all memory is still the parent's. */
bool arc_dbg_state_is_parents(void);

/* Does the work of Debug's fork handler, if another library's handler runs first and needs it. */
void arc_dbg_notice_fork(void);

#endif
