#include "diag/exit.h"

#include "arc/defer.h"
#include "diag/analysis.h"
#include "diag/cli_protocol.h"
#include "diag/hook_check.h"
#include "diag/state.h"

#include <errno.h>
#include <limits.h>
#include <link.h>
#include <unistd.h>

static char run_directory[PATH_MAX - 64];
static char run_stem[PATH_MAX - 16]; /* this process's files there; empty until it has announced */

bool diag_deliver(const diag_report *report, arc_diag_format format, FILE *out, const char *name) {
    if (out)
        diag_write(report, format, out);
    if (out && fflush(out) == 0 && !ferror(out))
        return true;
    (void)fprintf(stderr, "arcrt: cannot write the report to %s: %s\n", name, strerror(errno));
    if (out != stderr)
        diag_write(report, format, stderr);
    return false;
}

static bool deliver_to_file(const diag_report *report, arc_diag_format format, const char *path) {
    FILE *out = fopen(path, "we");
    bool delivered = diag_deliver(report, format, out, path);
    if (out)
        (void)fclose(out);
    return delivered;
}

void diag_exit_announce(void) {
    if (!run_directory[0] || run_stem[0])
        return;
    char path[PATH_MAX];
    int length =
        snprintf(path, sizeof path, "%s/%d-XXXXXX" DIAG_STARTED, run_directory, (int)getpid());
    int file = mkstemps(path, sizeof DIAG_STARTED - 1);
    if (file < 0) {
        (void)fprintf(stderr, "arcrt: cannot reach arc-leaks through %s: %s\n", run_directory,
                      strerror(errno));
        return;
    }
    close(file);
    memcpy(run_stem, path, (size_t)length - (sizeof DIAG_STARTED - 1));
}

static int is_release_library(struct dl_phdr_info *module, size_t size, void *unused) {
    (void)size;
    (void)unused;
    return strncmp(basename(module->dlpi_name), "libarcrt.so", strlen("libarcrt.so")) == 0;
}

/* arc-leaks preloads this library into every child, whether it uses arcrt or not. One that does
 * has the Release library loaded too, or will make an object. */
void diag_exit_start(void) {
    const char *directory = secure_getenv(DIAG_RUN_VARIABLE);
    (void)snprintf(run_directory, sizeof run_directory, "%s", directory ? directory : "");
    if (directory && dl_iterate_phdr(is_release_library, NULL))
        diag_exit_announce();
}

void diag_exit_after_fork(void) {
    memset(run_stem, 0, sizeof run_stem);
}

static const char *run_file(char path[PATH_MAX], const char *suffix) {
    (void)snprintf(path, PATH_MAX, "%s%s", run_stem, suffix);
    return path;
}

static void deliver_to_run(const diag_report *report, bool leaks) {
    char path[PATH_MAX];
    char verdict[PATH_MAX];
    if (deliver_to_file(report, diag_settings.format, run_file(path, DIAG_REPORT)) &&
        deliver_to_file(report, ARC_FORMAT_DOT, run_file(path, DIAG_PICTURE)))
        (void)rename(run_file(path, DIAG_STARTED),
                     run_file(verdict, leaks ? DIAG_LEAKS : DIAG_CLEAN));
}

/* A forked child adds its id to a path that has no %p, so that neither report is overwritten. */
static void deliver_to_log(const diag_report *report) {
    char path[PATH_MAX + 16] = ""; /* whatever gets cut is too long to open anyway */
    const char *pattern = diag_settings.log_path;
    size_t used = 0;
    for (const char *at = pattern; *at && used < PATH_MAX; at++) {
        if (at[0] == '%' && at[1] == 'p' && at++)
            used += (size_t)snprintf(path + used, sizeof path - used, "%d", (int)getpid());
        else
            path[used++] = *at;
    }
    if (diag_forked && !strstr(pattern, "%p") && strncmp(path, "/dev/", strlen("/dev/")) != 0)
        (void)snprintf(path + used, sizeof path - used, ".%d", (int)getpid());
    deliver_to_file(report, diag_settings.format, path);
}

static void report_at_exit(int status, void *unused) {
    (void)unused;
    diag_hook_check_at_exit();
    arc_defer_end_all();
    /* A process that arc-leaks preloaded and that made no object, or such a forked child. */
    if (run_directory[0] && !run_stem[0] && diag_last_serial == diag_fork_serial)
        return;
    diag_analysis *analysis =
        diag_analyze((diag_request){.occasion = DIAG_VERDICT, .detailed = true});
    bool fails = !analysis || analysis->report.has_leaks || analysis->report.problems.count;
    /* So that the report follows the program's output. Another thread may be stuck holding it. */
    if (ftrylockfile(stdout) == 0) {
        (void)fflush(stdout);
        funlockfile(stdout);
    }
    if (!analysis)
        (void)fputs(DIAG_NO_MEMORY, stderr);
    else if (run_stem[0])
        deliver_to_run(&analysis->report, fails);
    else if (diag_settings.log_path[0])
        deliver_to_log(&analysis->report);
    else
        diag_write(&analysis->report, diag_settings.format, stderr);
    diag_analysis_free(analysis);
    /* glibc lets a handler call exit again: the rest of the handlers run, and streams are flushed.
     */
    if (fails && (status & 0xFF) == 0 && diag_settings.exitcode && !run_stem[0])
        exit((int)diag_settings.exitcode);
}

/* A handler registered from a destructor runs after every module's destructors. */
__attribute__((destructor)) static void schedule_report(void) {
    if (on_exit(report_at_exit, NULL) != 0)
        report_at_exit(EXIT_FAILURE, NULL);
}
