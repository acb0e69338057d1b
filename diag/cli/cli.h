/* arc-leaks: runs a program under the Debug library, and gathers the reports of its processes. */
#ifndef ARC_DBG_CLI_H
#define ARC_DBG_CLI_H

#include "diag/report/report.h"

#include <signal.h>

enum {
    STATUS_USAGE = 2,
    STATUS_LEAKS = 23,
    STATUS_UNCHECKED = 24,
    STATUS_CANNOT_RUN = 126,
    STATUS_NOT_FOUND = 127,
    STATUS_SIGNAL = 128
};

typedef struct invocation {
    const char *format;
    const char *output;
    const char *suppressions;
    const char *svg;
    const char *baseline;
    const char *write_baseline;
    const char *read;
    const char *save;
    const char *since;
    const char *type;
    const char *module;
    const char *core;
    const char *files;
    int pid;
    bool merge;       /* the processes report in JSON, and one report is made of them all */
    bool merge_files; /* nothing is run: `program` lists such reports */
    char **program;
} invocation;

/* Ends the process after --help or --version, and with a message on bad usage. */
invocation parse_arguments(int count, char **arguments);

/* Whether the report is on a snapshot, and whether its format is heapsnapshot or pprof. */
bool wants_snapshot(const invocation *self);
bool is_for_viewer(const invocation *self);

/* A string that lasts until the process ends. Ends it if there is no memory. */
__attribute__((format(printf, 1, 2))) char *text_of(const char *format, ...);

/* A directory for this run's files, which is made at the first call and removed at exit. */
const char *scratch_directory(void);

/* The path of a file that is installed among the libraries. Ends the process if it is missing. */
const char *find_installed(const char *name);

/* Sets the variables that make the program load Debug and report to `directory`. */
void prepare_environment(const invocation *self, const char *directory);

typedef struct outcome {
    int pid;    /* 0 if it did not start */
    int status; /* as a shell would give it */
    int signal;
} outcome;

/* Runs a command to its end, passing on the signals that would end this process. */
outcome run_command(char *const *arguments);

/* Waits for the daemons that the command has left, and passes on these signals, which are blocked.
 */
void await_daemons(const sigset_t *watched);

/* Delivers the reports in `directory`, and returns the status for arc-leaks to exit with. */
int collect_reports(const invocation *self, const char *directory, outcome program);

/* The pattern with each %p replaced. */
const char *with_pid(const char *pattern, int pid);

/* False, with a message, on failure. */
bool write_report(const char *path, const arc_dbg_report *report, arc_diag_format format,
                  arc_dbg_color color);

/* Makes an SVG file of a DOT file. False, with a message, on failure. */
bool draw_picture(const char *picture, const char *path);

/* Adds one process's report to the merged one. False, with a message, on failure. */
bool merge_process(const invocation *self, const char *report);

/* Each of these delivers the merged report, and returns 0 or the status to exit with. */
int deliver_merged(const invocation *self);
int merge_files(const invocation *self);

#endif
