#include "diag/track/state.h"

#include "arc/os/process.h"
#include "diag/track/stats.h"
#include "diag/track/threads.h"

#include <string.h>
#include <unistd.h>

arc_dbg_options arc_dbg_settings;
arc_dbg_arena arc_dbg_lasting;
uint64_t arc_dbg_last_serial;
uint64_t arc_dbg_fork_serial;
bool arc_dbg_forked;
uint64_t arc_dbg_stranded_serial;

static void after_fork_in_child(void) {
    if (arc_dbg_threads_after_fork())
        arc_dbg_stranded_serial = arc_dbg_last_serial;
    arc_dbg_fork_serial = arc_dbg_last_serial;
    arc_dbg_forked = true;
    arc_dbg_stats_reset();
    arc_dbg_unlock();
}

/* The program may change directory before it exits. The report expands %p in the whole path. */
static void make_absolute(char path[ARC_DBG_MAX_VALUE]) {
    char *directory = path[0] && path[0] != '/' ? getcwd(NULL, 0) : NULL;
    char whole[ARC_DBG_MAX_VALUE];
    if (directory && snprintf(whole, sizeof whole, "%s/%s", directory, path) < ARC_DBG_MAX_VALUE)
        memcpy(path, whole, sizeof whole);
    free(directory);
}

static void start(void) {
    arc_dbg_options_parse(&arc_dbg_settings, arc_os_trusted_variable("ARC_OPTIONS"), stderr);
    make_absolute(arc_dbg_settings.log_path);
    /* Debug's mutex is taken before the core's, and fork runs the later handler first. So the core
     * must have registered its handlers by the time that Debug does. */
    arc_thread_attach();
    if (!arc_os_at_fork(arc_dbg_lock, arc_dbg_unlock, after_fork_in_child))
        (void)fputs("arcrt: no memory for a fork handler: a forked child must not use arcrt\n",
                    stderr);
}

void arc_dbg_start(void) {
    arc_os_once(ARC_OS_SETUP_TRACKING, start);
}
