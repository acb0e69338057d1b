/* The command line. */
#include "diag/cli/cli.h"
#include "diag/support/stream.h"

#include <arcrt/version.h>
#include <err.h>
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

static const char help[] =
    "Usage: arc-leaks [options] -- program [arguments]\n"
    "       arc-leaks [options] --pid process\n"
    "       arc-leaks [options] --core file\n"
    "       arc-leaks [options] --read snapshot\n"
    "       arc-leaks [options] --merge-files report.json... [options]\n"
    "Runs a program that is linked to libarcrt.so under the Debug library, and reports its leaks;\n"
    "or reports the leaks in a snapshot of a process, and what retains its memory.\n"
    "\n"
    "  --format FORMAT         text (the default), json, dot, github for annotations,\n"
    "                          heapsnapshot for Chrome's DevTools, or pprof\n"
    "  --output FILE           write it to FILE; %p is the process id\n"
    "  --suppressions FILE     findings that are no leaks, as cycle:GLOB or outstanding:GLOB\n"
    "  --baseline FILE         fail only on leaks that FILE lacks, or has fewer of\n"
    "  --write-baseline FILE   accept this run's leaks, and record them in FILE\n"
    "  --merge                 make one report of all the processes, with each finding once\n"
    "  --merge-files           the same from JSON reports, running nothing\n"
    "  --svg FILE              also draw it, with Graphviz's dot\n"
    "  --help, --version\n"
    "\n"
    "Snapshots:\n"
    "  --pid N                 take a snapshot of a running process, on Release or Debug\n"
    "  --core FILE             the same of a core file, from the kernel or from gcore\n"
    "  --files DIRECTORY       look there first for the program and libraries that it names\n"
    "  --module TEXT           of several copies of arcrt, the one with TEXT in its path\n"
    "  --read FILE             report on the snapshot in FILE\n"
    "  --save FILE             also save the snapshot to FILE; %p is the process id\n"
    "  --since FILE            show what has grown since the snapshot in FILE\n"
    "  --type NAME             show what holds the objects of this type\n"
    "\n"
    "The report on a snapshot goes to standard output, and any other to standard error.\n"
    "A child process's report goes to FILE.PID. Other options are taken from ARC_OPTIONS.\n"
    "Exit status: 23 for leaks; else the program's own, if that is not 0; else 24 if something\n"
    "could not be checked or written; else 0. Bad usage is 2.\n";

static const struct option options[] = {{"format", required_argument, NULL, 'f'},
                                        {"output", required_argument, NULL, 'o'},
                                        {"suppressions", required_argument, NULL, 's'},
                                        {"svg", required_argument, NULL, 'g'},
                                        {"baseline", required_argument, NULL, 'b'},
                                        {"write-baseline", required_argument, NULL, 'w'},
                                        {"merge", no_argument, NULL, 'm'},
                                        {"merge-files", no_argument, NULL, 'M'},
                                        {"pid", required_argument, NULL, 'p'},
                                        {"core", required_argument, NULL, 'c'},
                                        {"files", required_argument, NULL, 'F'},
                                        {"module", required_argument, NULL, 'u'},
                                        {"read", required_argument, NULL, 'r'},
                                        {"save", required_argument, NULL, 'a'},
                                        {"since", required_argument, NULL, 'i'},
                                        {"type", required_argument, NULL, 't'},
                                        {"help", no_argument, NULL, 'h'},
                                        {"version", no_argument, NULL, 'v'},
                                        {NULL, 0, NULL, 0}};

static const char **value_of(invocation *self, int option) {
    switch (option) {
    case 'f':
        return &self->format;
    case 'o':
        return &self->output;
    case 's':
        return &self->suppressions;
    case 'b':
        return &self->baseline;
    case 'w':
        return &self->write_baseline;
    case 'u':
        return &self->module;
    case 'c':
        return &self->core;
    case 'F':
        return &self->files;
    case 'r':
        return &self->read;
    case 'a':
        return &self->save;
    case 'i':
        return &self->since;
    case 't':
        return &self->type;
    default:
        return &self->svg;
    }
}

static int parse_pid(const char *text) {
    char *end = NULL;
    long long pid = strtoll(text, &end, 10);
    if (*end || pid <= 0 || pid > INT_MAX)
        errx(STATUS_USAGE, "--pid needs one process id, not \"%s\"", text);
    return (int)pid;
}

bool is_for_viewer(const invocation *self) {
    return !strcmp(self->format, "heapsnapshot") || !strcmp(self->format, "pprof");
}

bool wants_snapshot(const invocation *self) {
    return self->read || self->pid || self->core;
}

static void check_format(const invocation *self) {
    const char *format = self->format;
    bool github = !strcmp(format, "github");
    if (strcmp(format, "text") != 0 && strcmp(format, "json") != 0 && strcmp(format, "dot") != 0 &&
        !github && !is_for_viewer(self))
        errx(STATUS_USAGE,
             "unknown format \"%s\": it must be text, json, dot, github, heapsnapshot or pprof",
             format);
    if ((self->since || self->type) && (github || is_for_viewer(self)))
        errx(STATUS_USAGE, "--since and --type need the format text, json or dot%s",
             github ? "" : "; the viewer can compare two files, and search them");
    if (!is_for_viewer(self))
        return;
    if (self->merge || self->merge_files || self->write_baseline)
        errx(STATUS_USAGE, "the format %s is of one process, so it cannot be merged", format);
    if (!self->output && (!wants_snapshot(self) || isatty(STDOUT_FILENO)))
        errx(STATUS_USAGE, "the format %s needs --output FILE", format);
}

static bool is_same_file(const char *first, const char *second) {
    struct stat a;
    struct stat b;
    if (!first || !second || arc_dbg_is_stream(first))
        return false;
    return !strcmp(first, second) || (stat(first, &a) == 0 && stat(second, &b) == 0 &&
                                      a.st_dev == b.st_dev && a.st_ino == b.st_ino);
}

static void check_snapshot_options(const invocation *self) {
    if (*self->program)
        errx(STATUS_USAGE, "a report on a snapshot runs no program, but \"%s\" was given",
             *self->program);
    if (self->merge || self->merge_files || self->write_baseline)
        errx(STATUS_USAGE, "--merge, --merge-files and --write-baseline take no snapshot; give "
                           "--merge-files its JSON report");
    const char *const snapshots[] = {self->read, self->save, self->since};
    for (size_t i = 0; i < sizeof snapshots / sizeof *snapshots; i++)
        if (is_same_file(self->output, snapshots[i]) || is_same_file(self->svg, snapshots[i]))
            errx(STATUS_USAGE, "the report would overwrite the snapshot %s", snapshots[i]);
    if (is_same_file(self->output, self->core) || is_same_file(self->svg, self->core) ||
        is_same_file(self->save, self->core))
        errx(STATUS_USAGE, "that would overwrite the core file %s", self->core);
}

/* `letters` is getopt's: with a leading plus, the options end at the first other argument. */
static invocation read_options(int count, char **arguments, const char *letters) {
    invocation self = {.format = "text"};
    optind = 0;
    for (int option = 0; (option = getopt_long(count, arguments, letters, options, NULL)) != -1;) {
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
        if (option == 'p')
            self.pid = parse_pid(optarg);
        else
            *value_of(&self, option) = optarg;
    }
    self.program = arguments + optind;
    return self;
}

/* What follows a program is its own, but options may follow the files to merge. */
invocation parse_arguments(int count, char **arguments) {
    invocation self = read_options(count, arguments, "+h");
    if (self.merge_files)
        self = read_options(count, arguments, "h");
    if (!!self.pid + !!self.core + !!self.read > 1)
        errx(STATUS_USAGE,
             "give only one of --pid, --core and --read; --since compares with a file");
    if (self.module && !self.pid && !self.core)
        errx(STATUS_USAGE, "--module needs --pid or --core");
    if (self.files && !self.core)
        errx(STATUS_USAGE, "--files needs --core");
    check_format(&self);
    if (wants_snapshot(&self))
        check_snapshot_options(&self);
    else if (self.save || self.since || self.type)
        errx(STATUS_USAGE, "--save, --since and --type need a snapshot; see arc-leaks --help");
    else if (optind == count)
        errx(STATUS_USAGE, "no %s; see arc-leaks --help",
             self.merge_files ? "reports to merge" : "program to run");
    return self;
}
