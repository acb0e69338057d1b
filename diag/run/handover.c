#include "diag/run/handover.h"

#include "diag/os/freeze.h"
#include "diag/os/inspect.h"
#include "diag/run/exit.h"
#include "diag/run/files.h"
#include "diag/support/cli_protocol.h"
#include "diag/track/state.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

static const char *run_directory = "";
static char run_stem[48];      /* this process's files there, less their suffix */
static int announced_by;       /* a process id, since a forked child inherits the stem */
static bool preloaded_in_vain; /* no module is linked to arcrt */

static bool has_announced(void) {
    return announced_by == arc_os_process_id();
}

static bool make_mark(const char *stem, const char *suffix) {
    int file = arc_dbg_create_run_file(stem, suffix);
    return file >= 0 && close(file) == 0;
}

void arc_dbg_run_announce(void) {
    if (!run_directory[0] || has_announced())
        return;
    (void)snprintf(run_stem, sizeof run_stem, "%d-%lld", arc_os_process_id(),
                   (long long)arc_os_nanoseconds());
    if (make_mark(run_stem, ARC_DBG_STARTED))
        announced_by = arc_os_process_id();
    else
        (void)fprintf(stderr, "arcrt: cannot reach arc-leaks through %s: %s\n", run_directory,
                      strerror(errno));
}

void arc_dbg_run_inherit(int process) {
    arc_dbg_run_announce();
    char stem[16];
    (void)snprintf(stem, sizeof stem, "%d", process);
    if (has_announced())
        make_mark(stem, ARC_DBG_INHERITED);
}

/* A process that is not linked to arcrt, but loads it later, announces itself at its first birth.
 */
bool arc_dbg_run_start(void) {
    run_directory = arc_dbg_find_run_directory();
    if (!arc_os_is_preloaded("libarcrt-debug"))
        return true;
    preloaded_in_vain = !arc_os_is_needed("libarcrt");
    if (!preloaded_in_vain)
        arc_dbg_run_announce();
    return !preloaded_in_vain;
}

bool arc_dbg_run_is_bystander(void) {
    return !has_announced() && !__atomic_load_n(&arc_dbg_has_made_objects, __ATOMIC_RELAXED) &&
           (run_directory[0] || preloaded_in_vain);
}

static bool deliver(const arc_dbg_report *report, arc_diag_format format, const char *suffix) {
    return arc_dbg_deliver_to_file(report, format, arc_dbg_create_run_file(run_stem, suffix),
                                   run_directory);
}

bool arc_dbg_run_deliver(const arc_dbg_report *report, bool fails) {
    if (!has_announced())
        return false;
    if (deliver(report, arc_dbg_settings.format, ARC_DBG_REPORT) &&
        deliver(report, ARC_FORMAT_DOT, ARC_DBG_PICTURE))
        make_mark(run_stem, fails            ? ARC_DBG_LEAKS
                            : report->unread ? ARC_DBG_UNREAD
                                             : ARC_DBG_CLEAN);
    return true;
}
