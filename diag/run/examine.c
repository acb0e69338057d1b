#include "diag/run/examine.h"

#include "diag/capture/confirm.h"
#include "diag/run/baselines.h"
#include "diag/run/start.h"
#include "diag/track/state.h"
#include "diag/track/threads.h"

#include <errno.h>

arc_dbg_report *arc_dbg_examine(arc_dbg_request request, bool quiescent,
                                const arc_header *subject) {
    arc_dbg_start_reporting();
    int saved_errno = errno;
    int cancellation = arc_os_forbid_cancellation();
    arc_dbg_lock();
    quiescent |= arc_dbg_settings.quiescent;
    bool others_run = !quiescent && arc_dbg_live_count() > 0 && arc_dbg_other_threads_run();
    arc_dbg_captured captured = {.options = {.quiescent = quiescent,
                                             .others_run = others_run,
                                             .mid_change = request.occasion == ARC_DBG_WATCH,
                                             .held = subject}};
    arc_dbg_report *report = NULL;
    if (arc_dbg_take_snapshot(&captured) && (!others_run || arc_dbg_confirm(&captured))) {
        request.suppressions = &arc_dbg_suppressed;
        request.baseline = arc_dbg_given_baseline();
        request.source = &captured.source;
        request.explain = subject != NULL;
        request.subject = arc_dbg_index_of(subject);
        report = arc_dbg_analyze(&captured.snapshot, request);
    }
    arc_dbg_captured_free(&captured);
    arc_dbg_unlock();
    arc_os_restore_cancellation(cancellation);
    errno = saved_errno;
    return report;
}
