/* A report on this process: a capture, and then an analysis. */
#ifndef ARC_DBG_RUN_EXAMINE_H
#define ARC_DBG_RUN_EXAMINE_H

#include "diag/analysis/analysis.h"
#include "diag/os/freeze.h"

/* All zero is the default. */
typedef struct arc_dbg_setting {
    bool quiescent;   /* the other threads are taken to be idle */
    bool interrupted; /* a signal has caught the calling thread at work */

    /* Or NULL. The report says only what holds this object, apart from one reference that the
     * caller has. */
    const arc_header *subject;

    /* Or NULL, for the calling thread as it is at the call. */
    const arc_os_thread *caller;
} arc_dbg_setting;

/* The report, or NULL for want of memory. */
arc_dbg_report *arc_dbg_examine(arc_dbg_request request, arc_dbg_setting setting);

#endif
