/* Any bytes may be a snapshot file; and one that is accepted can be reported in every format, and
 * compared with itself, where nothing has grown. */
#include "fuzz.h"

#include "diag/analysis/analysis.h"
#include "diag/report/report.h"
#include "diag/snapshot/file.h"

#include <sys/mman.h>
#include <unistd.h>

static void report_on(arc_dbg_snapshot *snapshot, arc_dbg_request request, arc_diag_format first,
                      arc_diag_format last) {
    request.occasion = ARC_DBG_VERDICT;
    request.rule = ARC_DBG_FAIL_LOST;
    request.detailed = request.running = true;
    request.view = arc_dbg_view_for(first) ? arc_dbg_view_for(first) : ARC_DBG_VIEW_USAGE;
    arc_dbg_report *report = arc_dbg_analyze(snapshot, request);
    FILE *out = fopen("/dev/null", "we");
    assert(report && out);
    for (unsigned format = first; format <= last; format++)
        arc_dbg_write(report, format, ARC_DBG_COLOR_NEVER, out);
    if (report->usage)
        assert(report->usage->total[ARC_DBG_NOW].objects == (int64_t)snapshot->objects.count);
    if (report->usage && request.earlier)
        assert(report->usage->listed.count == 0 && report->usage->types.count == 0);
    (void)fclose(out);
    arc_dbg_report_free(report);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    int file = memfd_create("snapshot", MFD_CLOEXEC);
    assert(pwrite(file, data, size, 0) == (ssize_t)size);
    arc_dbg_snapshot snapshot = {0};
    if (!arc_dbg_load(&snapshot, file)) {
        const arc_dbg_request plain = {0};
        report_on(&snapshot, plain, ARC_FORMAT_TEXT, ARC_FORMAT_GITHUB);
        report_on(&snapshot, plain, ARC_FORMAT_HEAPSNAPSHOT, ARC_FORMAT_HEAPSNAPSHOT);
        report_on(&snapshot, plain, ARC_FORMAT_PPROF, ARC_FORMAT_PPROF);
        report_on(&snapshot, (arc_dbg_request){.type = "Entry"}, ARC_FORMAT_TEXT, ARC_FORMAT_DOT);
        report_on(&snapshot, (arc_dbg_request){.earlier = &snapshot}, ARC_FORMAT_TEXT,
                  ARC_FORMAT_DOT);
    }
    arc_dbg_snapshot_free(&snapshot);
    close(file);
    return 0;
}
