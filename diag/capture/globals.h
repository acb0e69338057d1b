/* Naming the globals that hold objects, from the symbol tables of the modules' files. This needs
 * only a snapshot, and takes its memory from the snapshot's arena. */
#ifndef ARC_DBG_CAPTURE_GLOBALS_H
#define ARC_DBG_CAPTURE_GLOBALS_H

#include "diag/snapshot/snapshot.h"

/* `open_module` gives a descriptor of a module's file, which this closes; or -1. A file of another
 * build lends no name. */
void arc_dbg_name_globals(arc_dbg_snapshot *snapshot,
                          int (*open_module)(const arc_dbg_module *module, void *context),
                          void *context);

#endif
