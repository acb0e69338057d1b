#include "diag/run/exit.h"

#include "arc/death/defer.h"
#include "arc/os/inspect.h"
#include "diag/checks/hooks.h"
#include "diag/report/report.h"
#include "diag/run/baselines.h"
#include "diag/run/examine.h"
#include "diag/run/handover.h"
#include "diag/support/stream.h"
#include "diag/track/state.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

bool arc_dbg_deliver(const arc_dbg_report *report, arc_diag_format format, FILE *out,
                     const char *name) {
    if (out)
        arc_dbg_write(report, format, arc_dbg_settings.color, out);
    if (out && fflush(out) == 0 && !ferror(out))
        return true;
    (void)fprintf(stderr, "arcrt: cannot write the report to %s: %s\n", name, strerror(errno));
    if (out != stderr)
        arc_dbg_write(report, format, arc_dbg_settings.color, stderr);
    return false;
}

bool arc_dbg_deliver_to_file(const arc_dbg_report *report, arc_diag_format format,
                             const char *path) {
    FILE *out = arc_dbg_open_report(path);
    bool delivered = arc_dbg_deliver(report, format, out, path);
    if (out)
        (void)fclose(out);
    return delivered;
}

/* A forked child adds its id to a path that has no %p, so that neither report is overwritten. */
static void deliver_to_log(const arc_dbg_report *report) {
    char path[PATH_MAX + 16] = ""; /* whatever gets cut is too long to open anyway */
    const char *pattern = arc_dbg_settings.log_path;
    if (!pattern[0]) {
        arc_dbg_write(report, arc_dbg_settings.format, arc_dbg_settings.color, stderr);
        return;
    }
    size_t used = 0;
    for (const char *at = pattern; *at && used < PATH_MAX; at++) {
        if (at[0] == '%' && at[1] == 'p' && at++)
            used += (size_t)snprintf(path + used, sizeof path - used, "%d", arc_os_process_id());
        else
            path[used++] = *at;
    }
    if (arc_dbg_forked && !strstr(pattern, "%p") && !arc_dbg_is_stream(path))
        (void)snprintf(path + used, sizeof path - used, ".%d", arc_os_process_id());
    arc_dbg_deliver_to_file(report, arc_dbg_settings.format, path);
}

static void report_from(const arc_os_thread *caller, void *context) {
    int status = (int)(intptr_t)context;
    static bool reported;
    if (__atomic_exchange_n(&reported, true, __ATOMIC_RELAXED))
        return;
    arc_dbg_hook_check_at_exit();
    arc_defer_end_all();
    if (arc_dbg_run_is_bystander())
        return;
    arc_dbg_report *report =
        arc_dbg_examine((arc_dbg_request){.occasion = ARC_DBG_VERDICT,
                                          .rule = arc_dbg_settings.lost_only ? ARC_DBG_FAIL_LOST
                                                                             : ARC_DBG_FAIL_UNUSED,
                                          .detailed = true,
                                          .accept_all = arc_dbg_writes_baseline()},
                        (arc_dbg_setting){.caller = caller});
    bool fails =
        !report || !arc_dbg_save_baseline(report) || report->has_leaks || report->problems.count;
    arc_os_try_flush_stdout(); /* so that the report follows the program's output */
    bool handed_over = report && arc_dbg_run_deliver(report, fails);
    if (!report)
        (void)fputs(ARC_DBG_NO_MEMORY, stderr);
    else if (!handed_over)
        deliver_to_log(report);
    arc_dbg_report_free(report);
    if (fails && !handed_over && (status & 0xFF) == 0 && arc_dbg_settings.exitcode)
        exit((int)arc_dbg_settings.exitcode);
}

/* The frames of the report lie where the program's were, so they are left out of the scan. */
static void report_at_exit(int status, void *unused) {
    (void)unused;
    arc_os_from_here(report_from, (void *)(intptr_t)status);
}

/* A handler registered from a destructor runs after every module's destructors. */
__attribute__((destructor)) static void schedule_report(void) {
    if (!arc_os_at_exit(report_at_exit))
        report_at_exit(EXIT_FAILURE, NULL);
}

static void report_at_death(void) {
    report_at_exit(EXIT_FAILURE, NULL);
}

void arc_dbg_exit_prepare(void) {
    arc_os_at_leak_checker_exit(report_at_death);
}
