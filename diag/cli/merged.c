/* What --merge, --merge-files and --write-baseline deliver. */
#include "diag/cli/cli.h"
#include "diag/cli/merge.h"
#include "diag/report/report.h"
#include "diag/support/stream.h"

#include <err.h>

bool merge_process(const invocation *self, const char *report) {
    return merge_file(report, (arc_dbg_request){.accept_all = self->write_baseline != NULL});
}

int deliver_merged(const invocation *self) {
    const arc_dbg_report *report = merged_report();
    if (!report->processes)
        return STATUS_UNCHECKED;
    static arc_dbg_options options;
    const char *theirs = getenv("ARC_OPTIONS");
    arc_dbg_options_parse(&options, text_of("%s:format=%s", theirs ? theirs : "", self->format),
                          stderr); /* for the colour, and the format's number */
    bool fails = report->has_leaks || report->problems.count;
    const char *output = self->output ? with_pid(self->output, report->pid) : NULL;
    bool written = output && write_report(output, report, options.format, options.color);
    if (!written)
        arc_dbg_write(report, options.format, options.color, stderr);
    else if (fails)
        warnx("there are leaks: see %s", output);
    bool complete = written == (output != NULL) && !report->unread;
    if (self->svg) {
        const char *picture = text_of("%s/merged.dot", scratch_directory());
        complete &= write_report(picture, report, ARC_FORMAT_DOT, ARC_DBG_COLOR_NEVER) &&
                    draw_picture(picture, with_pid(self->svg, report->pid));
    }
    if (self->write_baseline)
        complete &= write_merged_baseline(self->write_baseline);
    return fails ? STATUS_LEAKS : complete ? 0 : STATUS_UNCHECKED;
}

int merge_files(const invocation *self) {
    static arc_dbg_suppressions suppressions;
    static arc_dbg_baseline baseline;
    if ((self->suppressions &&
         arc_dbg_suppressions_load(&suppressions, self->suppressions, stderr)) ||
        (self->baseline && arc_dbg_baseline_load(&baseline, self->baseline, stderr)))
        return STATUS_USAGE;
    arc_dbg_request request = {.suppressions = &suppressions,
                               .baseline = self->baseline ? &baseline : NULL,
                               .accept_all = self->write_baseline != NULL};
    bool read = true;
    for (char **path = self->program; *path; path++)
        read &= merge_file(*path, request);
    return read ? deliver_merged(self) : STATUS_USAGE;
}
