#include "diag/run/watch.h"

#include "diag/analysis/analysis.h"
#include "diag/track/state.h"

/* The baseline follows a shrinking live set down, but not so far that a small one that comes and
 * goes would be analysed all the time. */
enum {
    FIRST_BASELINE = 128,
    LOWEST_RETURN = 4096
};

static size_t baseline = FIRST_BASELINE;
static arc_dbg_atoms reported;

bool arc_dbg_watch_is_due(void) {
    size_t live = arc_dbg_live_count();
    bool due = live >= 2 * baseline;
    if (due || (live < baseline && live >= LOWEST_RETURN))
        baseline = live;
    return due;
}

static bool is_news(const arc_dbg_finding *finding) {
    arc_dbg_lock();
    size_t before = reported.all.count;
    bool known = arc_dbg_intern(&arc_dbg_lasting, &reported, finding->signature,
                                strlen(finding->signature)) &&
                 reported.all.count == before;
    arc_dbg_unlock();
    return !known;
}

void arc_dbg_watch(void) {
    arc_dbg_analysis *analysis =
        arc_dbg_analyze((arc_dbg_request){.occasion = ARC_DBG_WATCH, .detailed = true});
    for (size_t i = 0; analysis && i < analysis->report.findings.count; i++) {
        const arc_dbg_finding *finding = analysis->report.findings.items[i];
        if (finding->is_leak && is_news(finding))
            arc_dbg_write_finding(finding, "arcrt: watch: new", stderr);
    }
    arc_dbg_analysis_free(analysis);
}
