/* All that arc-leaks does with a snapshot, wherever that came from. */
#ifndef ARC_DBG_CLI_SNAPSHOT_H
#define ARC_DBG_CLI_SNAPSHOT_H

#include "diag/cli/cli.h"
#include "diag/snapshot/snapshot.h"

/* Saves, compares and reports as the invocation asks, and returns the status to exit with. `source`
 * supplies the details that the snapshot lacks, and may be NULL. `directory` is for scratch files.
 */
int report_snapshot(const invocation *self, arc_dbg_snapshot *snapshot, arc_dbg_source *source,
                    const char *directory);

/* The same for the file that --read names. */
int report_snapshot_file(const invocation *self, const char *directory);

/* The same for the process that --pid names. */
int report_running_process(const invocation *self, const char *directory);

#endif
