/* A report on this process: a capture, and then an analysis. */
#ifndef ARC_DBG_RUN_EXAMINE_H
#define ARC_DBG_RUN_EXAMINE_H

#include "diag/analysis/analysis.h"

/* The report, or NULL for want of memory. With `quiescent`, the other threads are taken to be idle.
 * If `subject` is not NULL, the report says only what holds that object, apart from one reference
 * that the caller has. */
arc_dbg_report *arc_dbg_examine(arc_dbg_request request, bool quiescent, const arc_header *subject);

#endif
