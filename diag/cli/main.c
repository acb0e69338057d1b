#include "diag/analysis/baseline.h"
#include "diag/analysis/suppress.h"
#include "diag/cli/snapshot.h"
#include "diag/support/options.h"
#include "diag/support/stream.h"

#include <err.h>
#include <ftw.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static arc_dbg_arena strings;
static char *directory;

char *text_of(const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    char *kept = length < 0 ? NULL : arc_dbg_arena_copy(&strings, text, (size_t)length);
    if (!kept)
        errx(STATUS_UNCHECKED, "out of memory");
    free(text);
    return kept;
}

/* Each process reads the file itself, perhaps in another directory. A bad one is refused first. */
static const char *checked_file(const char *path, size_t bad_lines, const char *contents) {
    if (bad_lines)
        exit(STATUS_USAGE);
    char *absolute = realpath(path, NULL);
    if (!absolute)
        err(STATUS_USAGE, "the %s must be in a file: %s", contents, path);
    path = text_of("%s", absolute);
    free(absolute);
    return path;
}

static void check_files(invocation *self) {
    arc_dbg_suppressions set = {0};
    arc_dbg_baseline known = {0};
    const char *path = self->suppressions;
    if (path)
        self->suppressions =
            checked_file(path, arc_dbg_suppressions_load(&set, path, stderr), "suppressions");
    path = self->baseline;
    if (path)
        self->baseline =
            checked_file(path, arc_dbg_baseline_load(&known, path, stderr), "baseline");
    arc_dbg_arena_free_all(&set.arena);
    arc_dbg_arena_free_all(&known.arena);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

static void remove_directory(void) {
    nftw(directory, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    free(directory);
}

const char *scratch_directory(void) {
    if (directory)
        return directory;
    const char *temporary = getenv("TMPDIR");
    char *pattern = text_of("%s/arc-leaks-XXXXXX", temporary && *temporary ? temporary : P_tmpdir);
    if (!mkdtemp(pattern) || !(directory = realpath(pattern, NULL)) ||
        atexit(remove_directory) != 0)
        err(STATUS_UNCHECKED, "cannot make the directory %s", pattern);
    return directory;
}

/* An earlier run's clean report must not pass for that of a run which leaves none. */
static void empty_if_present(const char *path) {
    if (path && !arc_dbg_is_stream(path) && access(path, F_OK) == 0 && truncate(path, 0) != 0)
        warn("cannot empty %s", path);
}

int main(int count, char **arguments) {
    invocation self = parse_arguments(count, arguments);
    /* Once, and not in each process; and an open quote would swallow the options added here. */
    static arc_dbg_options theirs;
    if (arc_dbg_options_parse(&theirs, getenv("ARC_OPTIONS"), stderr))
        return STATUS_USAGE;
    if (!self.write_baseline && theirs.write_baseline[0] && !wants_snapshot(&self) &&
        !is_for_viewer(&self))
        self.write_baseline = theirs.write_baseline;
    self.merge |= self.write_baseline != NULL;
    if (!HAS_JANSSON && (self.merge || self.merge_files))
        errx(STATUS_USAGE, "cannot merge reports or write a baseline: built without Jansson");
    check_files(&self);
    if (HAS_JANSSON && self.merge_files)
        return merge_files(&self);
    empty_if_present(self.output);
    empty_if_present(self.svg);
    if (wants_snapshot(&self))
        return report_snapshot(&self);
    prepare_environment(&self, scratch_directory());
    outcome program = run_command(self.program);
    return program.pid ? collect_reports(&self, directory, program) : program.status;
}
