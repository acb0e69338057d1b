#include "diag/watch.h"

#include "diag/analysis.h"
#include "diag/state.h"

/* The baseline follows a shrinking live set down, but not so far that a small one that comes and
 * goes would be analysed all the time. */
enum {
    FIRST_BASELINE = 128,
    LOWEST_RETURN = 4096
};

static size_t baseline = FIRST_BASELINE;
static diag_atoms reported;

bool diag_watch_is_due(void) {
    size_t live = diag_live_count();
    bool due = live >= 2 * baseline;
    if (due || (live < baseline && live >= LOWEST_RETURN))
        baseline = live;
    return due;
}

static bool is_news(const diag_finding *finding) {
    diag_lock();
    size_t before = reported.all.count;
    bool known =
        diag_intern(&diag_lasting, &reported, finding->signature, strlen(finding->signature)) &&
        reported.all.count == before;
    diag_unlock();
    return !known;
}

void diag_watch(void) {
    diag_analysis *analysis =
        diag_analyze((diag_request){.occasion = DIAG_WATCH, .detailed = true});
    for (size_t i = 0; analysis && i < analysis->report.findings.count; i++) {
        const diag_finding *finding = analysis->report.findings.items[i];
        if (finding->is_leak && is_news(finding))
            diag_write_finding(finding, "arcrt: watch: new", stderr);
    }
    diag_analysis_free(analysis);
}
