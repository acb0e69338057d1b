#include "diag/run/examine.h"

#include "arc/os/tools.h"
#include "diag/capture/inside.h"
#include "diag/capture/rows.h"
#include "diag/os/modules.h"
#include "diag/run/baselines.h"
#include "diag/run/lineage.h"
#include "diag/run/start.h"
#include "diag/snapshot/file.h"
#include "diag/track/modules.h"
#include "diag/track/state.h"
#include "diag/track/symbols.h"
#include "diag/track/threads.h"

#include <errno.h>

enum {
    PATIENCE_SECONDS = 20,
    OBJECTS_A_SECOND = 50000
};

typedef struct examination {
    arc_dbg_request request;
    arc_dbg_setting setting;
    arc_dbg_report *report;
} examination;

/* ---- The capture ---- */

typedef struct own_capture {
    arc_dbg_inquiry inquiry; /* first, so that its functions can find the rest */
    bool wants_copy;
    arc_dbg_snapshot *snapshot;
} own_capture;

static bool receive_snapshot(arc_dbg_inquiry *inquiry, int channel) {
    arc_dbg_snapshot *snapshot = ((own_capture *)inquiry)->snapshot;
    if (ARC_OS_MAKES_COPIES && !arc_dbg_decode(snapshot, channel, arc_os_receive, UINT64_MAX))
        return true;
    arc_dbg_snapshot_free(snapshot);
    return false;
}

static arc_dbg_outcome capture_once(arc_dbg_inquiry *inquiry) {
    own_capture *self = (own_capture *)inquiry;
    if (ARC_OS_MAKES_COPIES && self->wants_copy && !arc_os_is_filtered()) {
        arc_dbg_outcome outcome = arc_dbg_capture_copy(inquiry);
        if (outcome == ARC_DBG_CAPTURED || outcome == ARC_DBG_NEEDS_ANOTHER)
            return outcome;
    }
    self->wants_copy = false;
    return arc_dbg_capture_in_place(inquiry, self->snapshot);
}

/* A check that wants only counts, with no other thread at work, needs no copy and is quick. */
static bool capture(const examination *self, const arc_os_thread *caller,
                    arc_dbg_snapshot *snapshot) {
    own_capture job = {.snapshot = snapshot};
    size_t objects = arc_dbg_live_count();
    job.inquiry = (arc_dbg_inquiry){
        .options = {.quiescent = self->setting.quiescent || arc_dbg_settings.quiescent,
                    .mid_change = self->request.occasion == ARC_DBG_WATCH,
                    .interrupted = self->setting.interrupted,
                    .details = self->request.detailed,
                    .watched = arc_tools_watch_malloc(),
                    .summary = {.pid = arc_os_process_id(),
                                .fork_serial = arc_dbg_ancestors_serial(NULL)},
                    .held = self->setting.subject},
        .caller = caller,
        .patience = PATIENCE_SECONDS + (int)(objects / OBJECTS_A_SECOND),
        .pause = arc_dbg_lock,
        .resume = arc_dbg_unlock,
        .send = ARC_OS_MAKES_COPIES ? arc_dbg_send_snapshot : NULL,
        .receive = receive_snapshot};
    arc_dbg_capture_options *options = &job.inquiry.options;
    options->scan = objects && options->details && !options->mid_change;
    options->has_threads = (options->scan || !options->quiescent) && arc_dbg_other_threads_run();
    options->others_run = options->has_threads && !options->quiescent;
    job.wants_copy = objects && (options->others_run || (options->scan && !options->watched));
    return arc_dbg_inquire(&job.inquiry, capture_once) == ARC_DBG_CAPTURED;
}

/* ---- Names, as the analysis asks for them ---- */

typedef struct own_names {
    arc_dbg_source source; /* first, so that its functions can find the rest */
    arc_dbg_snapshot *snapshot;
    arc_dbg_symbols symbols;
    arc_dbg_holder_row *holder;
} own_names;

static void add_frames(arc_dbg_source *source, uint32_t site) {
    own_names *self = (own_names *)source;
    arc_dbg_symbolize(&self->symbols, self->snapshot, site);
}

/* The capture does not know the time of a file that no stack has passed through. */
static void name_global(void *context) {
    own_names *self = context;
    uint64_t address = self->holder->address;
    for (uint32_t i = 0; i < self->snapshot->modules.count; i++) {
        arc_dbg_module *row = &self->snapshot->modules.items[i];
        arc_os_module loaded;
        if (row->unloaded || address < row->start || address >= row->end)
            continue;
        if (!row->modified && arc_os_module_at((uintptr_t)address, &loaded))
            row->modified = arc_os_module_file(&loaded, row->path);
        self->holder->symbol =
            arc_dbg_name_variable(&self->symbols, self->snapshot, i + 1, address);
    }
}

static void add_symbol(arc_dbg_source *source, uint32_t holder) {
    own_names *self = (own_names *)source;
    self->holder = &self->snapshot->holders.items[holder];
    if (!arc_os_run_with_stack(ARC_DBG_SYMBOLS_STACK, name_global, self))
        self->snapshot->failed = true;
}

static ARC_NOINLINE void examine(const arc_os_thread *caller, void *context) {
    examination *self = context;
    arc_dbg_snapshot snapshot = {0};
    own_names names = {.source = {add_frames, add_symbol},
                       .snapshot = &snapshot,
                       .symbols.open_module = arc_dbg_open_module};
    if (capture(self, caller, &snapshot)) {
        arc_dbg_request request = self->request;
        request.suppressions = &arc_dbg_suppressed;
        request.baseline = arc_dbg_given_baseline();
        request.source = &names.source;
        request.explain = self->setting.subject != NULL;
        request.subject = snapshot.summary.subject;
        self->report = arc_dbg_analyze(&snapshot, request);
    }
    arc_dbg_symbols_close(&names.symbols);
    arc_dbg_snapshot_free(&snapshot);
}

arc_dbg_report *arc_dbg_examine(arc_dbg_request request, arc_dbg_setting setting) {
    arc_dbg_start_reporting();
    int saved_errno = errno;
    int cancellation = arc_os_forbid_cancellation();
    arc_tools_hide_begin();
    examination self = {.request = request, .setting = setting};
    if (setting.caller)
        examine(setting.caller, &self);
    else
        arc_os_from_here(examine, &self);
    arc_tools_hide_end();
    arc_os_restore_cancellation(cancellation);
    errno = saved_errno;
    return self.report;
}
