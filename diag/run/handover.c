#include "diag/run/handover.h"

#include "arc/os/inspect.h"
#include "diag/run/exit.h"
#include "diag/support/cli_protocol.h"
#include "diag/track/state.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

static char run_directory[PATH_MAX - 64];
static char run_stem[PATH_MAX - 16]; /* this process's files there, less their suffix */
static int announced_by;             /* a process id, since a forked child inherits the stem */
static bool preloaded_in_vain;       /* no module is linked to arcrt */

static bool has_announced(void) {
    return announced_by == arc_os_process_id();
}

void arc_dbg_run_announce(void) {
    if (!run_directory[0] || has_announced())
        return;
    char path[PATH_MAX];
    int length = snprintf(path, sizeof path, "%s/%d-XXXXXX" ARC_DBG_STARTED, run_directory,
                          arc_os_process_id());
    int file = mkstemps(path, sizeof ARC_DBG_STARTED - 1);
    if (file < 0) {
        (void)fprintf(stderr, "arcrt: cannot reach arc-leaks through %s: %s\n", run_directory,
                      strerror(errno));
        return;
    }
    close(file);
    (void)snprintf(run_stem, sizeof run_stem, "%.*s", length - (int)(sizeof ARC_DBG_STARTED - 1),
                   path);
    announced_by = arc_os_process_id();
}

/* A process that is not linked to arcrt, but loads it later, announces itself at its first birth.
 */
void arc_dbg_run_start(void) {
    const char *directory = arc_os_trusted_variable(ARC_DBG_RUN_VARIABLE);
    (void)snprintf(run_directory, sizeof run_directory, "%s", directory ? directory : "");
    if (!arc_os_is_preloaded("libarcrt-debug"))
        return;
    preloaded_in_vain = !arc_os_is_needed("libarcrt");
    if (!preloaded_in_vain)
        arc_dbg_run_announce();
}

bool arc_dbg_run_is_bystander(void) {
    return !has_announced() && !__atomic_load_n(&arc_dbg_has_made_objects, __ATOMIC_RELAXED) &&
           (run_directory[0] || preloaded_in_vain);
}

static const char *run_file(char path[PATH_MAX], const char *suffix) {
    (void)snprintf(path, PATH_MAX, "%s%s", run_stem, suffix);
    return path;
}

bool arc_dbg_run_deliver(const arc_dbg_report *report, bool fails) {
    if (!has_announced())
        return false;
    char path[PATH_MAX];
    char verdict[PATH_MAX];
    if (arc_dbg_deliver_to_file(report, arc_dbg_settings.format, run_file(path, ARC_DBG_REPORT)) &&
        arc_dbg_deliver_to_file(report, ARC_FORMAT_DOT, run_file(path, ARC_DBG_PICTURE)))
        (void)rename(run_file(path, ARC_DBG_STARTED),
                     run_file(verdict, fails            ? ARC_DBG_LEAKS
                                       : report->unread ? ARC_DBG_UNREAD
                                                        : ARC_DBG_CLEAN));
    return true;
}
