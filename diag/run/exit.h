/* The report at exit, and where it goes. */
#ifndef ARC_DBG_EXIT_H
#define ARC_DBG_EXIT_H

#include "diag/analysis/model.h"

#define ARC_DBG_NO_MEMORY "arcrt: out of memory for the leak analysis: nothing was checked\n"

/* Once the process is known to use arcrt: follows its forks, its signals and its rights. */
void arc_dbg_prepare_for_endings(void);

/* At the first birth. */
void arc_dbg_exit_prepare(void);

/* Writes to `out`, which is NULL if it could not be opened. If that fails, it says why, calling the
 * stream `name`, and writes to stderr instead. Returns whether the report went to `out`. */
bool arc_dbg_deliver(const arc_dbg_report *report, arc_diag_format format, FILE *out,
                     const char *name);

/* The same for a descriptor or -1, which it closes. */
bool arc_dbg_deliver_to_file(const arc_dbg_report *report, arc_diag_format format, int file,
                             const char *name);

#endif
