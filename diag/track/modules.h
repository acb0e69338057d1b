/* The modules that stacks have passed through, which are remembered after they are unloaded. */
#ifndef ARC_DBG_TRACK_MODULES_H
#define ARC_DBG_TRACK_MODULES_H

#include "diag/snapshot/snapshot.h"

/* The call (see diag/snapshot/module.h) for a return address on the caller's own stack. */
uint64_t arc_dbg_call_at(const void *return_address);

/* Fills in the snapshot's table of modules. */
void arc_dbg_add_modules(arc_dbg_snapshot *snapshot);

#endif
