/* From a snapshot to a report. The analysis reads nothing but the snapshot and the request, needs
 * no part of the runtime, and runs in bounded stack. */
#ifndef ARC_DBG_ANALYSIS_ANALYSIS_H
#define ARC_DBG_ANALYSIS_ANALYSIS_H

#include "diag/analysis/baseline.h"
#include "diag/analysis/model.h"
#include "diag/analysis/suppress.h"
#include "diag/snapshot/snapshot.h"

typedef enum arc_dbg_occasion {
    ARC_DBG_CHECK,   /* the program runs on, so outstanding objects are no leaks */
    ARC_DBG_VERDICT, /* the exit report and the assertions: outstanding objects are leaks */
    ARC_DBG_WATCH    /* a look for cycles only */
} arc_dbg_occasion;

/* Which outstanding objects a verdict takes for leaks. */
typedef enum arc_dbg_rule {
    ARC_DBG_FAIL_ALL,
    /* All but those that a running thread could be using, or that epoll or a caller of exit has. */
    ARC_DBG_FAIL_UNUSED,
    ARC_DBG_FAIL_LOST
} arc_dbg_rule;

typedef struct arc_dbg_request {
    arc_dbg_occasion occasion;
    arc_dbg_rule rule;
    bool detailed;  /* somebody will read the findings, so they need paths and labels */
    uint64_t since; /* objects with a lower serial number are not counted */
    const arc_dbg_suppressions *suppressions; /* or NULL */
    const arc_dbg_baseline *baseline;         /* or NULL */
    bool accept_all; /* a baseline is to be written from the report, so every leak is in it */
    arc_dbg_source *source; /* or NULL */
    bool trusts_cycles;     /* no thread is taken to be changing one that only memory points to */

    int exiting_thread;  /* or 0: the thread that called exit before main returned */
    const char *command; /* or NULL: for the report */

    bool running; /* a reachable object is no finding, unless it looks over-retained */
    arc_dbg_view view;
    arc_dbg_snapshot *earlier; /* or NULL: the usage is of what has grown since this snapshot */
    const char *type;          /* or NULL: the usage is of the objects of this type */

    /* With `explain`, the report says only what holds the object `subject`. ARC_DBG_NONE stands for
     * a static object that the snapshot lacks. */
    bool explain;
    uint32_t subject;
} arc_dbg_request;

/* The report, which outlives the snapshot; or NULL for want of memory. The snapshot gains the
 * names that the source supplies, and a problem for each edge that a count cannot cover. */
arc_dbg_report *arc_dbg_analyze(arc_dbg_snapshot *snapshot, arc_dbg_request request);
void arc_dbg_report_free(arc_dbg_report *report);

#endif
