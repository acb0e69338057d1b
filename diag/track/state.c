#include "diag/track/state.h"

#include "arc/os/tools.h"
#include "diag/os/inspect.h"
#include "diag/track/stats.h"
#include "diag/track/threads.h"

#include <string.h>
#include <unistd.h>

arc_dbg_options arc_dbg_settings;
bool arc_dbg_is_watched;
bool arc_dbg_births_are_observed;
arc_dbg_arena arc_dbg_lasting;
uint64_t arc_dbg_fork_serial;
bool arc_dbg_forked;
uint64_t arc_dbg_stranded_serial;
bool arc_dbg_has_made_objects;

static int process;        /* atomic: the one that the state above describes */
static bool noticed_early; /* by arc_dbg_notice_fork, so the handler has nothing left to do */

static void adopt_state(void) {
    int parent = __atomic_exchange_n(&process, arc_os_process_id(), __ATOMIC_RELAXED);
    arc_dbg_fork_serial = arc_dbg_checkpoint() - 1;
    if (arc_dbg_threads_after_fork(parent))
        arc_dbg_stranded_serial = arc_dbg_fork_serial;
    arc_dbg_forked = true;
    __atomic_store_n(&arc_dbg_has_made_objects, false, __ATOMIC_RELAXED);
    arc_dbg_stats_reset();
}

bool arc_dbg_state_is_parents(void) {
    return __atomic_load_n(&process, __ATOMIC_RELAXED) != arc_os_process_id();
}

/* The thread that forked is the child's first, and so has the process's id. */
void arc_dbg_notice_fork(void) {
    int now = arc_os_process_id();
    if (now != __atomic_load_n(&process, __ATOMIC_RELAXED) && now == arc_os_thread_id()) {
        adopt_state();
        noticed_early = true;
    }
}

/* Nothing is done before a fork: every table is whole at every instant, and every lock is one that
 * a child can take from a thread that did not come along. */
static void after_fork_in_child(void) {
    if (!noticed_early || __atomic_load_n(&process, __ATOMIC_RELAXED) != arc_os_process_id())
        adopt_state();
    noticed_early = false;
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
    arc_dbg_births_are_observed =
        arc_dbg_settings.stats || arc_dbg_settings.watch || arc_dbg_settings.history[0];
    arc_dbg_is_watched = arc_tools_watch_malloc();
    __atomic_store_n(&process, arc_os_process_id(), __ATOMIC_RELAXED);
    if (!arc_os_at_fork(NULL, NULL, after_fork_in_child))
        (void)fputs("arcrt: no memory for a fork handler: a forked child must not use arcrt\n",
                    stderr);
}

void arc_dbg_start(void) {
    arc_os_once(ARC_OS_SETUP_TRACKING, start);
}
