#include "diag/cli/snapshot.h"

#include "diag/analysis/analysis.h"
#include "diag/report/report.h"
#include "diag/snapshot/file.h"

#include <err.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* Returns 0, or with a message the status to exit with. */
static int load(arc_dbg_snapshot *snapshot, const char *path) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        warn("cannot read %s", path);
        return STATUS_USAGE;
    }
    const char *refusal = arc_dbg_load(snapshot, file);
    close(file);
    if (!refusal)
        return 0;
    warnx("cannot read %s: %s", path, refusal);
    return snapshot->failed ? STATUS_UNCHECKED : STATUS_USAGE;
}

static bool save(const char *path, const arc_dbg_snapshot *snapshot) {
    bool saved = arc_dbg_save(snapshot, path);
    if (!saved)
        warn("cannot save the snapshot to %s", path);
    return saved;
}

/* Whether all was written. A report that cannot go to its file goes to standard output. */
static bool deliver(const invocation *self, const arc_dbg_report *report,
                    arc_dbg_options *options) {
    const char *output = self->output ? with_pid(self->output, report->pid) : NULL;
    bool written = output && write_report(output, report, options->format, options->color);
    bool complete = written == (output != NULL);
    if (!written) {
        arc_dbg_write(report, output ? arc_dbg_plain_format(options->format) : options->format,
                      options->color, stdout);
        if (fflush(stdout) != 0 || ferror(stdout)) {
            warn("cannot write the report to standard output");
            complete = false;
        }
    } else if (report->has_leaks || report->problems.count) {
        warnx("process %d has leaks: see %s", report->pid, output);
    }
    if (self->svg) {
        const char *picture = text_of("%s/snapshot.dot", scratch_directory());
        complete &= write_report(picture, report, ARC_FORMAT_DOT, ARC_DBG_COLOR_NEVER) &&
                    draw_picture(picture, with_pid(self->svg, report->pid));
    }
    return complete;
}

static int analyse(const invocation *self, arc_dbg_snapshot *snapshot, arc_dbg_request request) {
    static arc_dbg_options options;
    const char *theirs = getenv("ARC_OPTIONS");
    arc_dbg_options_parse(&options, text_of("%s:format=%s", theirs ? theirs : "", self->format),
                          stderr);
    static arc_dbg_suppressions suppressions;
    static arc_dbg_baseline baseline;
    const char *suppressions_path = self->suppressions ? self->suppressions : options.suppressions;
    const char *baseline_path = self->baseline ? self->baseline : options.baseline;
    if ((*suppressions_path &&
         arc_dbg_suppressions_load(&suppressions, suppressions_path, stderr)) ||
        (*baseline_path && arc_dbg_baseline_load(&baseline, baseline_path, stderr)))
        return STATUS_USAGE;
    request.suppressions = &suppressions;
    request.baseline = *baseline_path ? &baseline : NULL;
    request.view = arc_dbg_view_for(options.format);
    request.view = request.view == ARC_DBG_VIEW_NONE ? ARC_DBG_VIEW_USAGE : request.view;

    arc_dbg_report *report = arc_dbg_analyze(snapshot, request);
    if (!report) {
        warnx("there is not enough memory to analyse the snapshot");
        return STATUS_UNCHECKED;
    }
    bool complete = deliver(self, report, &options);
    if (report->unread && (self->output || options.format != ARC_FORMAT_TEXT))
        warnx("process %d was not fully checked: %zu object%s not judged: %s", report->pid,
              report->unread, arc_dbg_plural(report->unread), report->why_unread);
    if (report->no_hooks && (self->output || options.format != ARC_FORMAT_TEXT))
        warnx(ARC_DBG_NO_HOOKS);
    int status = report->has_leaks || report->problems.count ? STATUS_LEAKS
                 : complete && !report->unread               ? 0
                                                             : STATUS_UNCHECKED;
    arc_dbg_report_free(report);
    return status;
}

static int save_and_analyse(const invocation *self, arc_dbg_snapshot *snapshot,
                            arc_dbg_snapshot *earlier) {
    demangle_globals(snapshot);
    demangle_globals(earlier);
    if (snapshot->failed || earlier->failed) {
        warnx("there is not enough memory for the names in the snapshot");
        return STATUS_UNCHECKED;
    }
    if (snapshot->summary.taken && earlier->summary.taken > snapshot->summary.taken)
        warnx("%s is the later of the two snapshots, so what grew shows as having shrunk",
              self->since);
    bool saved = !self->save || save(with_pid(self->save, snapshot->summary.pid), snapshot);
    int status = analyse(self, snapshot,
                         (arc_dbg_request){.occasion = ARC_DBG_VERDICT,
                                           .rule = ARC_DBG_FAIL_LOST,
                                           .detailed = true,
                                           .running = true,
                                           .earlier = self->since ? earlier : NULL,
                                           .type = self->type});
    return status || saved ? status : STATUS_UNCHECKED;
}

/* The earlier snapshot is read first. --save may name the same file, and if the file is refused, no
 * process has been stopped for nothing. */
int report_snapshot(const invocation *self) {
    arc_dbg_snapshot earlier = {0};
    arc_dbg_snapshot snapshot = {0};
    bool whole = true;
    int status = self->since ? load(&earlier, self->since) : 0;
    if (status == 0 && self->read)
        status = load(&snapshot, self->read);
    else if (status == 0)
        whole = take_snapshot(self, &snapshot);
    status = status ? status : save_and_analyse(self, &snapshot, &earlier);
    arc_dbg_snapshot_free(&snapshot);
    arc_dbg_snapshot_free(&earlier);
    return status || whole ? status : STATUS_UNCHECKED;
}
