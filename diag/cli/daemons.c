/* Waiting for daemons. arc-leaks adopts the orphans of its run. One that has the lineage mapping
 * was forked from a process that uses arcrt and has not called exec, so its report is still to
 * come. */
#include "diag/cli/cli.h"
#include "diag/os/linux/procfs.h"
#include "diag/os/mappings.h"
#include "diag/support/cli_protocol.h"

#include <dirent.h>
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PAUSE_NANOSECONDS = 50000000,
    PAUSES_BEFORE_NOTICE = 40
};

static bool is_daemon(int pid) {
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/%d/status", pid);
    if (arc_read_status(path, "PPid:") != (uint64_t)getpid())
        return false;
    (void)snprintf(path, sizeof path, "/proc/%d/maps", pid);
    arc_os_mappings list = {0};
    arc_os_read_mappings(path, &list);
    bool found = false;
    for (size_t i = 0; i < list.count && !found; i++)
        found = strstr(list.items[i].name, "/memfd:" ARC_DBG_LINEAGE) != NULL;
    arc_os_free_mappings(&list);
    return found;
}

/* Sends each daemon the signal, which may be 0. Returns one of them, or 0. */
static int signal_daemons(int number) {
    DIR *all = opendir("/proc");
    int found = 0;
    for (const struct dirent *entry = NULL; all && (entry = readdir(all));) {
        int pid = (int)strtol(entry->d_name, NULL, 10);
        if (pid > 0 && is_daemon(pid)) {
            found = pid;
            kill(pid, number);
        }
    }
    if (all)
        closedir(all);
    return found;
}

static bool has_children(void) {
    pid_t ended = 0;
    while ((ended = waitpid(-1, NULL, WNOHANG | __WALL)) > 0)
        continue;
    return ended == 0;
}

/* A daemon that forks again hands on its child only as it ends, so one empty search proves nothing.
 */
void await_daemons(const sigset_t *watched) {
    int number = 0;
    for (size_t pauses = 0, misses = 0; misses < 2 && has_children(); pauses++) {
        int daemon = signal_daemons(number > 0 && number != SIGCHLD ? number : 0);
        misses = daemon ? 0 : misses + 1;
        if (daemon && pauses == PAUSES_BEFORE_NOTICE)
            warnx("waiting for the daemon %d to end; signals are passed on to it", daemon);
        number = sigtimedwait(watched, NULL, &(struct timespec){.tv_nsec = PAUSE_NANOSECONDS});
    }
}
