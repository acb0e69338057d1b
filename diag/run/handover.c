#include "diag/run/handover.h"

#include "diag/os/freeze.h"
#include "diag/os/held.h"
#include "diag/os/inspect.h"
#include "diag/run/exit.h"
#include "diag/support/cli_protocol.h"
#include "diag/track/state.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

typedef enum run_file {
    STATE,
    REPORT,
    PICTURE,
    RUN_FILES
} run_file;

static char run_directory[PATH_MAX - 128];
static bool preloaded_in_vain; /* no module is linked to arcrt */

/* A forked child inherits these, so each goes with the id of the process that it is about. */
static char run_stem[48]; /* the files' name, less their suffix */
static int named_by;
static arc_os_held_file held[RUN_FILES];
static int held_by;
static int announced_by;

static bool has_announced(void) {
    return announced_by == arc_os_process_id();
}

static int held_descriptor(run_file which) {
    return held_by == arc_os_process_id() ? arc_os_held_descriptor(&held[which]) : -1;
}

/* The descriptor that is held, or else a new one, or -1 and errno. */
static int open_run_file(run_file which) {
    static const char *const suffixes[] = {ARC_DBG_STATE, ARC_DBG_REPORT, ARC_DBG_PICTURE};
    int file = held_descriptor(which);
    if (file >= 0)
        return file;
    if (named_by != arc_os_process_id())
        (void)snprintf(run_stem, sizeof run_stem, "%d-%lld", arc_os_process_id(),
                       (long long)arc_os_nanoseconds());
    named_by = arc_os_process_id();
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/%s%s", run_directory, run_stem, suffixes[which]);
    return open(path, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0644);
}

/* A child that can no longer open files of its own goes on holding its ancestor's. */
bool arc_dbg_run_hold_files(void) {
    for (run_file which = STATE; run_directory[0] && which < RUN_FILES; which++) {
        if (held_descriptor(which) >= 0)
            continue;
        int file = open_run_file(which);
        if (file < 0)
            return false;
        if (held_by != arc_os_process_id())
            memset(held, 0, sizeof held);
        held_by = arc_os_process_id();
        held[which] = arc_os_hold(file);
    }
    return run_directory[0];
}

static bool add_line(int file, const char *line) {
    return file >= 0 && write(file, line, strlen(line)) == (ssize_t)strlen(line);
}

static bool add_to_state(const char *line) {
    int file = open_run_file(STATE);
    bool added = add_line(file, line);
    if (file >= 0 && file != held_descriptor(STATE))
        close(file);
    return added;
}

void arc_dbg_run_announce(void) {
    if (!run_directory[0] || has_announced())
        return;
    if (add_to_state(ARC_DBG_STARTED)) {
        announced_by = arc_os_process_id();
        return;
    }
    (void)fprintf(stderr, "arcrt: cannot reach arc-leaks through %s: %s\n", run_directory,
                  strerror(errno));
    add_line(arc_os_held_descriptor(&held[STATE]), ARC_DBG_STRAY);
}

void arc_dbg_run_inherit(int process) {
    arc_dbg_run_announce();
    char line[32];
    (void)snprintf(line, sizeof line, ARC_DBG_INHERITED, process);
    if (has_announced())
        add_to_state(line);
}

/* A process that is not linked to arcrt, but loads it later, announces itself at its first birth.
 */
bool arc_dbg_run_start(void) {
    const char *directory = arc_os_trusted_variable(ARC_DBG_RUN_VARIABLE);
    (void)snprintf(run_directory, sizeof run_directory, "%s", directory ? directory : "");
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

static bool deliver(const arc_dbg_report *report, arc_diag_format format, run_file which) {
    return arc_dbg_deliver_to_file(report, format, open_run_file(which), run_directory);
}

bool arc_dbg_run_deliver(const arc_dbg_report *report, bool fails) {
    if (!has_announced())
        return false;
    if (deliver(report, arc_dbg_settings.format, REPORT) &&
        deliver(report, ARC_FORMAT_DOT, PICTURE))
        add_to_state(fails ? ARC_DBG_LEAKS : report->unread ? ARC_DBG_UNREAD : ARC_DBG_CLEAN);
    return true;
}
