/* The modules that stacks have passed through, which are remembered after they are unloaded. */
#ifndef ARC_DBG_TRACK_MODULES_H
#define ARC_DBG_TRACK_MODULES_H

#include "diag/snapshot/snapshot.h"

/* Atomic. Filled from the start, with no gap. */
ARC_HIDDEN struct arc_dbg_kept_module *arc_dbg_modules[ARC_DBG_MAX_MODULES];

/* The call (see diag/snapshot/module.h) for a return address on the caller's own stack. */
uint64_t arc_dbg_call_at(const void *return_address);

/* Fills in the snapshot's table of modules. It does not know which are unloaded. */
void arc_dbg_add_modules(arc_dbg_snapshot *snapshot);

/* Holds the file of each module that is or was loaded. One thread may call this at a time. */
void arc_dbg_hold_modules(void);

/* For the symbolizer: a descriptor of what is held of a module's file, or -1. */
int arc_dbg_open_module(const arc_dbg_module *module, void *unused);

#endif
