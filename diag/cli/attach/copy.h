/* Running the frozen copy. It stays traced, so that it dies with the tracer. */
#ifndef ARC_DBG_CLI_ATTACH_COPY_H
#define ARC_DBG_CLI_ATTACH_COPY_H

#include "diag/cli/attach/threads.h"

/* Has `copy`, a new child of the target, write its snapshot to `output`. The first of the threads
 * is the one that made it. It gives up if one of `cancelling`, which are blocked, arrives. Returns
 * NULL, or what went wrong; either way the copy has ended. */
const char *run_copy(const target_process *process, int copy, const tracees *threads, int output,
                     const sigset_t *cancelling);

#endif
