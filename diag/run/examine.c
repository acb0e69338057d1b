#include "diag/run/examine.h"

#include "arc/os/tools.h"
#include "diag/capture/confirm.h"
#include "diag/run/baselines.h"
#include "diag/run/files.h"
#include "diag/run/lineage.h"
#include "diag/run/start.h"
#include "diag/track/state.h"
#include "diag/track/threads.h"

#include <errno.h>

typedef struct examination {
    arc_dbg_request request;
    arc_dbg_setting setting;
    arc_dbg_report *report;
} examination;

/* A check that wants only counts, with no other thread at work, needs no copy and is quick. */
static arc_dbg_capture_options options_for(const examination *self) {
    bool any_object = arc_dbg_live_count() > 0;
    arc_dbg_capture_options options = {.quiescent =
                                           self->setting.quiescent || arc_dbg_settings.quiescent,
                                       .mid_change = self->request.occasion == ARC_DBG_WATCH,
                                       .interrupted = self->setting.interrupted,
                                       .fork_serial = arc_dbg_ancestors_serial(NULL),
                                       .held = self->setting.subject};
    options.scan = any_object && self->request.detailed && !options.mid_change;
    options.has_threads = (options.scan || !options.quiescent) && arc_dbg_other_threads_run();
    options.others_run = options.has_threads && !options.quiescent;
    options.copy =
        any_object && (options.others_run || (options.scan && !arc_tools_watch_malloc()));
    return options;
}

static ARC_NOINLINE void examine(const arc_os_thread *caller, void *context) {
    examination *self = context;
    arc_dbg_captured captured = {.options = options_for(self),
                                 .symbols.open_module = arc_dbg_open_module};
    captured.options.caller = caller;
    if (arc_dbg_look_until_sure(&captured)) {
        arc_dbg_request request = self->request;
        request.suppressions = &arc_dbg_suppressed;
        request.baseline = arc_dbg_given_baseline();
        request.source = &captured.source;
        request.explain = self->setting.subject != NULL;
        request.subject = captured.snapshot.summary.subject;
        self->report = arc_dbg_analyze(&captured.snapshot, request);
    }
    arc_dbg_end_look(&captured);
}

arc_dbg_report *arc_dbg_examine(arc_dbg_request request, arc_dbg_setting setting) {
    arc_dbg_start_reporting();
    int saved_errno = errno;
    int cancellation = arc_os_forbid_cancellation();
    arc_tools_hide_begin();
    examination self = {request, setting, NULL};
    if (setting.caller)
        examine(setting.caller, &self);
    else
        arc_os_from_here(examine, &self);
    arc_tools_hide_end();
    arc_os_restore_cancellation(cancellation);
    errno = saved_errno;
    return self.report;
}
