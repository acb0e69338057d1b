/* The library's side of a run under arc-leaks (see diag/support/cli_protocol.h). */
#ifndef ARC_DBG_RUN_H
#define ARC_DBG_RUN_H

#include "diag/analysis/model.h"

/* Returns whether the process is linked to arcrt, and does not merely have it preloaded. */
bool arc_dbg_run_start(void);

/* Tells arc-leaks that this process answers for an ancestor. */
void arc_dbg_run_inherit(int process);

/* Tells arc-leaks, if it runs this process, that a report is to come. */
void arc_dbg_run_announce(void);

/* Opens this process's files now, and holds them for the report. False if it has none. */
bool arc_dbg_run_hold_files(void);

/* A preloaded library is in every child, whether it uses arcrt or not. Such a bystander must stay
 * silent: its clean report could replace a real one, or hide that the program is linked statically.
 */
bool arc_dbg_run_is_bystander(void);

/* Hands the report to arc-leaks. Returns false, having done nothing, if that expects none. */
bool arc_dbg_run_deliver(const arc_dbg_report *report, bool fails);

#endif
