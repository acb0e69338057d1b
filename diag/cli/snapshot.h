/* All that arc-leaks does with a snapshot, wherever that came from. */
#ifndef ARC_DBG_CLI_SNAPSHOT_H
#define ARC_DBG_CLI_SNAPSHOT_H

#include "diag/cli/cli.h"
#include "diag/snapshot/snapshot.h"

/* Gets the snapshot that --read, --pid or --core names; saves, compares and reports as the
 * invocation asks; and returns the status to exit with. */
int report_snapshot(const invocation *self);

/* Fills the snapshot for --pid or --core, or ends the process with a message. Returns false if
 * another copy of the runtime was left out. */
bool take_snapshot(const invocation *asked, arc_dbg_snapshot *snapshot);

/* Gives each of Debug's call stacks its functions and lines, from the files that `open_module`
 * opens.
 */
void name_calls(arc_dbg_snapshot *snapshot,
                int (*open_module)(const arc_dbg_module *module, void *context), void *context);

/* Replaces the mangled names of C++ globals, if the machine has a C++ library. */
void demangle_globals(arc_dbg_snapshot *snapshot);

#endif
