#include "diag/run/exit.h"

#include "arc/death/defer.h"
#include "arc/os/tools.h"
#include "diag/checks/hooks.h"
#include "diag/os/inspect.h"
#include "diag/os/server.h"
#include "diag/report/report.h"
#include "diag/run/baselines.h"
#include "diag/run/examine.h"
#include "diag/run/handover.h"
#include "diag/run/lineage.h"
#include "diag/run/log.h"
#include "diag/track/modules.h"
#include "diag/track/stacks.h"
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
        arc_dbg_write(report, arc_dbg_plain_format(format), arc_dbg_settings.color, stderr);
    return false;
}

bool arc_dbg_deliver_to_file(const arc_dbg_report *report, arc_diag_format format, int file,
                             const char *name) {
    FILE *out = file < 0 ? NULL : fdopen(file, "w");
    bool delivered = arc_dbg_deliver(report, format, out, name);
    if (out)
        (void)fclose(out);
    return delivered;
}

static void deliver_to_log(const arc_dbg_report *report) {
    char path[PATH_MAX + 16] = "";
    if (arc_dbg_settings.log_path[0])
        arc_dbg_deliver_to_file(report, arc_dbg_settings.format, arc_dbg_open_log(path), path);
    else
        arc_dbg_write(report, arc_dbg_settings.format, arc_dbg_settings.color, stderr);
}

static int reported_by; /* atomic: a process id, since a forked child inherits it */

enum {
    UNJUDGED_STATUS = 24
};

/* Returns the status that `exitcode` asks for, or 0 if arc-leaks is there to give one. A program
 * that a signal ends has had no chance to clean up, so what it can still reach is no leak. */
static int make_last_report(arc_dbg_setting setting, bool signalled, int exiting_thread) {
    int process = arc_os_process_id();
    if (__atomic_exchange_n(&reported_by, process, __ATOMIC_RELAXED) == process)
        return 0;
    arc_dbg_ancestors_serial(arc_dbg_run_inherit);
    if (arc_dbg_run_is_bystander())
        return 0;
    arc_dbg_rule rule =
        signalled || arc_dbg_settings.lost_only ? ARC_DBG_FAIL_LOST : ARC_DBG_FAIL_UNUSED;
    char *command = arc_os_command_line();
    arc_dbg_report *report =
        arc_dbg_examine((arc_dbg_request){.occasion = ARC_DBG_VERDICT,
                                          .rule = rule,
                                          .detailed = true,
                                          .exiting_thread = exiting_thread,
                                          .command = command,
                                          .view = arc_dbg_view_for(arc_dbg_settings.format),
                                          .accept_all = arc_dbg_writes_baseline()},
                        setting);
    free(command);
    bool fails =
        !report || !arc_dbg_save_baseline(report) || report->has_leaks || report->problems.count;
    bool unjudged = !fails && report->unread;
    if (!signalled)
        arc_os_try_flush_stdout(); /* so that the report follows the program's output */
    bool handed_over = report && arc_dbg_run_deliver(report, fails);
    if (!report)
        (void)fputs(ARC_DBG_NO_MEMORY, stderr);
    else if (!handed_over)
        deliver_to_log(report);
    arc_dbg_report_free(report);
    arc_dbg_note_reported();
    if (handed_over || !arc_dbg_settings.exitcode)
        return 0;
    return fails ? (int)arc_dbg_settings.exitcode : unjudged ? UNJUDGED_STATUS : 0;
}

typedef struct ending {
    arc_dbg_setting setting;
    bool signalled;
    int exiting_thread; /* as in a request */
    int status;
} ending;

static void report_ending(void *context) {
    ending *self = context;
    self->status = make_last_report(self->setting, self->signalled, self->exiting_thread);
}

static void report_from(const arc_os_thread *caller, void *context) {
    int status = (int)(intptr_t)context;
    if (__atomic_load_n(&reported_by, __ATOMIC_RELAXED) == arc_os_process_id())
        return;
    arc_dbg_hook_check_at_exit();
    arc_defer_end_all();
    arc_os_thread exiting = *caller;
    bool inside_scopes = arc_os_skip_frames_after_main(&exiting);
    ending end = {.setting.caller = &exiting, .exiting_thread = inside_scopes ? exiting.id : 0};
    arc_os_begin_exit_report();
    arc_os_with_room(report_ending, &end);
    arc_os_end_exit_report();
    if (end.status && (status & 0xFF) == 0)
        arc_os_change_exit_status(end.status);
}

static void report_at_signal(const arc_os_thread *caller, bool at_work) {
    arc_os_with_room(report_ending,
                     &(ending){{.caller = caller, .interrupted = at_work}, .signalled = true});
}

static bool is_busy(void) {
    return arc_dbg_entered.frame || arc_dbg_my_gate.pauses;
}

/* A forked child has nothing to say until it makes an object, or answers for an ancestor's. */
static bool has_report(void) {
    return !arc_dbg_state_is_parents() &&
           (!arc_dbg_forked || __atomic_load_n(&arc_dbg_has_made_objects, __ATOMIC_RELAXED) ||
            arc_dbg_answers_for_parent());
}

static void hold_files(void) {
    static arc_spin lock;
    if (arc_dbg_state_is_parents())
        return;
    int cancellation = arc_os_forbid_cancellation();
    arc_tools_hide_begin();
    arc_spin_lock(&lock);
    if (!arc_dbg_run_hold_files())
        arc_dbg_hold_log();
    arc_dbg_hold_modules();
    arc_spin_unlock(&lock);
    arc_tools_hide_end();
    arc_os_restore_cancellation(cancellation);
}

void arc_dbg_prepare_for_endings(void) {
    static bool prepared;
    arc_os_catch_termination(has_report, is_busy, report_at_signal);
    if (__atomic_exchange_n(&prepared, true, __ATOMIC_RELAXED))
        return;
    arc_dbg_follow_lineage();
    arc_os_before_losing_rights(hold_files);
}

/* The frames of the report lie where the program's were, so they are left out of the scan. */
static void report_at_exit(int status, void *unused) {
    (void)unused;
    arc_os_finish_termination();
    arc_os_from_here(report_from, (void *)(intptr_t)status);
}

/* A handler registered from a destructor runs after every module's destructors. The priority
 * puts this destructor after the program's own in a static link. */
__attribute__((destructor(101))) static void schedule_report(void) {
    if (!arc_os_at_exit(report_at_exit))
        report_at_exit(EXIT_FAILURE, NULL);
}

static void report_at_death(void) {
    report_at_exit(EXIT_FAILURE, NULL);
}

void arc_dbg_exit_prepare(void) {
    arc_dbg_prepare_for_endings();
    arc_os_at_leak_checker_exit(report_at_death);
}
