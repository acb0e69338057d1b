#include "diag/track/state.h"

#include "arc/os/process.h"
#include "arc/os/tools.h"
#include "diag/run/handover.h"
#include "diag/track/stats.h"
#include "diag/track/threads.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

arc_dbg_options arc_dbg_settings;
arc_dbg_suppressions arc_dbg_suppressed;
arc_dbg_arena arc_dbg_lasting;
uint64_t arc_dbg_last_serial;
uint64_t arc_dbg_fork_serial;
bool arc_dbg_forked;
uint64_t arc_dbg_stranded_serial;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static ARC_THREAD_LOCAL unsigned mutex_depth;

void arc_dbg_lock(void) {
    if (mutex_depth++ > 0)
        return;
    arc_tools_hide_begin();
    pthread_mutex_lock(&mutex);
}

void arc_dbg_unlock(void) {
    if (--mutex_depth > 0)
        return;
    pthread_mutex_unlock(&mutex);
    arc_tools_hide_end();
}

static void after_fork_in_child(void) {
    if (arc_dbg_threads_after_fork())
        arc_dbg_stranded_serial = arc_dbg_last_serial;
    arc_dbg_fork_serial = arc_dbg_last_serial;
    arc_dbg_forked = true;
    arc_dbg_stats_reset();
    arc_dbg_run_after_fork();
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
    arc_dbg_options_parse(&arc_dbg_settings, secure_getenv("ARC_OPTIONS"), stderr);
    make_absolute(arc_dbg_settings.log_path);
    if (arc_dbg_settings.suppressions[0])
        arc_dbg_suppressions_load(&arc_dbg_suppressed, arc_dbg_settings.suppressions, stderr);
    arc_dbg_run_start();
    /* Fork runs the later handler first, and this mutex is taken before the core's. */
    arc_thread_attach();
    if (pthread_atfork(arc_dbg_lock, arc_dbg_unlock, after_fork_in_child) != 0)
        (void)fputs("arcrt: no memory for a fork handler: a forked child must not use arcrt\n",
                    stderr);
}

/* Also called on first use, since other constructors may run before this one. */
__attribute__((constructor(102))) void arc_dbg_start(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    arc_tools_hide_begin();
    pthread_once(&once, start);
    arc_tools_hide_end();
}
