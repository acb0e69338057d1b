/* The report at exit, and where it goes. */
#ifndef DIAG_EXIT_H
#define DIAG_EXIT_H

#include "diag/model.h"

#define DIAG_NO_MEMORY "arcrt: out of memory for the leak analysis: nothing was checked\n"

void diag_exit_start(void);
void diag_exit_after_fork(void);

/* Tells arc-leaks, if it runs this process, that a report is to come. */
void diag_exit_announce(void);

/* Writes to `out`, which is NULL if it could not be opened. If that fails, it says why, calling the
 * stream `name`, and writes to stderr instead. Returns whether the report went to `out`. */
bool diag_deliver(const diag_report *report, arc_diag_format format, FILE *out, const char *name);

#endif
