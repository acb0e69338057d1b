#include "diag/run/watch.h"

#include "diag/report/report.h"
#include "diag/run/examine.h"
#include "diag/support/map.h"
#include "diag/track/live.h"
#include "diag/track/state.h"

#include <string.h>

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
    size_t before = __atomic_load_n(&baseline, __ATOMIC_RELAXED);
    bool due = live >= 2 * before;
    if (due || (live < before && live >= LOWEST_RETURN))
        due &= __atomic_compare_exchange_n(&baseline, &before, live, false, __ATOMIC_RELAXED,
                                           __ATOMIC_RELAXED);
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
    arc_dbg_report *report = arc_dbg_examine(
        (arc_dbg_request){.occasion = ARC_DBG_WATCH, .detailed = true}, (arc_dbg_setting){0});
    for (size_t i = 0; report && i < report->findings.count; i++) {
        const arc_dbg_finding *finding = report->findings.items[i];
        if (finding->is_leak && is_news(finding))
            arc_dbg_write_finding(finding, "arcrt: watch: new", arc_dbg_settings.color, stderr);
    }
    arc_dbg_report_free(report);
}
