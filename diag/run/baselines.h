/* The options baseline= and write_baseline=. */
#ifndef ARC_DBG_RUN_BASELINES_H
#define ARC_DBG_RUN_BASELINES_H

#include "diag/analysis/analysis.h"

/* Once, at start-up. */
void arc_dbg_baseline_start(void);

/* The baseline to compare with, or NULL. */
const arc_dbg_baseline *arc_dbg_given_baseline(void);

/* Whether this process is to write a baseline at exit. Under arc-leaks, that program writes it. */
bool arc_dbg_writes_baseline(void);

/* Writes it, if so. Returns false, having said why, if that failed. */
bool arc_dbg_save_baseline(const arc_dbg_report *report);

#endif
