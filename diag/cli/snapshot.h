/* All that arc-leaks does with a snapshot, wherever that came from. */
#ifndef ARC_DBG_CLI_SNAPSHOT_H
#define ARC_DBG_CLI_SNAPSHOT_H

#include "diag/cli/cli.h"
#include "diag/snapshot/snapshot.h"

/* Gets the snapshot that --read or --pid names; saves, compares and reports as the invocation asks;
 * and returns the status to exit with. `directory` is for scratch files. */
int report_snapshot(const invocation *self, const char *directory);

/* Fills the snapshot from the process that --pid names, or returns false with a message. `whole` is
 * cleared if another copy of the runtime was left out. */
bool take_snapshot(const invocation *self, arc_dbg_snapshot *snapshot, bool *whole,
                   const char *directory);

/* Gives each of Debug's call stacks its functions and lines, from the files of a live process. */
void name_calls(arc_dbg_snapshot *snapshot, int pid);

/* Replaces the mangled names of C++ globals, if the machine has a C++ library. */
void demangle_globals(arc_dbg_snapshot *snapshot);

#endif
