#include "diag/analysis/baseline.h"
#include "diag/analysis/suppress.h"
#include "diag/cli/cli.h"
#include "diag/support/options.h"
#include "diag/support/stream.h"

#include <arcrt/version.h>
#include <err.h>
#include <ftw.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char help[] =
    "Usage: arc-leaks [options] -- program [arguments]\n"
    "       arc-leaks [options] --merge-files report.json...\n"
    "Runs a program that is linked to libarcrt.so under the Debug library, and reports its leaks.\n"
    "\n"
    "  --format FORMAT         text (the default), json, dot, or github for annotations\n"
    "  --output FILE           write it to FILE, not to standard error; %p is the process id\n"
    "  --suppressions FILE     findings that are no leaks, as cycle:GLOB or outstanding:GLOB\n"
    "  --baseline FILE         fail only on leaks that FILE lacks, or has fewer of\n"
    "  --write-baseline FILE   accept this run's leaks, and record them in FILE\n"
    "  --merge                 make one report of all the processes, with each finding once\n"
    "  --merge-files           the same from JSON reports, running nothing\n"
    "  --svg FILE              also draw it, with Graphviz's dot\n"
    "  --help, --version\n"
    "\n"
    "A child process's report goes to FILE.PID. Other options are taken from ARC_OPTIONS.\n"
    "Exit status: 23 for leaks; else the program's own, if that is not 0; else 24 if something\n"
    "could not be checked or written; else 0. Bad usage is 2.\n";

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

static invocation parse_arguments(int count, char **arguments) {
    static const struct option options[] = {{"format", required_argument, NULL, 'f'},
                                            {"output", required_argument, NULL, 'o'},
                                            {"suppressions", required_argument, NULL, 's'},
                                            {"svg", required_argument, NULL, 'g'},
                                            {"baseline", required_argument, NULL, 'b'},
                                            {"write-baseline", required_argument, NULL, 'w'},
                                            {"merge", no_argument, NULL, 'm'},
                                            {"merge-files", no_argument, NULL, 'M'},
                                            {"help", no_argument, NULL, 'h'},
                                            {"version", no_argument, NULL, 'v'},
                                            {NULL, 0, NULL, 0}};
    invocation self = {.format = "text"};
    for (int option = 0; (option = getopt_long(count, arguments, "+h", options, NULL)) != -1;) {
        if (option == 'h' || option == 'v')
            exit(fputs(option == 'h' ? help : "arc-leaks " ARC_VERSION_STRING "\n", stdout) < 0);
        if (option == '?')
            errx(STATUS_USAGE, "see arc-leaks --help");
        self.merge |= option == 'm';
        self.merge_files |= option == 'M';
        if (option == 'm' || option == 'M')
            continue;
        if (!*optarg)
            errx(STATUS_USAGE, "an option's value is empty; see arc-leaks --help");
        if (option == 'f')
            self.format = optarg;
        else if (option == 'o')
            self.output = optarg;
        else if (option == 's')
            self.suppressions = optarg;
        else if (option == 'b')
            self.baseline = optarg;
        else if (option == 'w')
            self.write_baseline = optarg;
        else
            self.svg = optarg;
    }
    if (strcmp(self.format, "text") != 0 && strcmp(self.format, "json") != 0 &&
        strcmp(self.format, "dot") != 0 && strcmp(self.format, "github") != 0)
        errx(STATUS_USAGE, "unknown format \"%s\": it must be text, json, dot or github",
             self.format);
    if (optind == count)
        errx(STATUS_USAGE, "no %s; see arc-leaks --help",
             self.merge_files ? "reports to merge" : "program to run");
    self.program = arguments + optind;
    return self;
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
    if (!self.write_baseline && theirs.write_baseline[0])
        self.write_baseline = theirs.write_baseline;
    self.merge |= self.write_baseline != NULL;
    check_files(&self);
    const char *temporary = getenv("TMPDIR");
    char *pattern = text_of("%s/arc-leaks-XXXXXX", temporary && *temporary ? temporary : P_tmpdir);
    if (!mkdtemp(pattern) || !(directory = realpath(pattern, NULL)) ||
        atexit(remove_directory) != 0)
        err(STATUS_UNCHECKED, "cannot make the directory %s", pattern);
    if (self.merge_files)
        return merge_files(&self, directory);
    prepare_environment(&self, directory);
    empty_if_present(self.output);
    empty_if_present(self.svg);
    outcome program = run_command(self.program);
    return program.pid ? collect_reports(&self, directory, program) : program.status;
}
