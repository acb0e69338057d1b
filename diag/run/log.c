#include "diag/run/log.h"

#include "diag/os/held.h"
#include "diag/os/inspect.h"
#include "diag/support/stream.h"
#include "diag/track/state.h"

#include <fcntl.h>
#include <unistd.h>

static arc_os_held_file held;
static int held_by; /* a process id, since a forked child inherits the file */

/* A forked child adds its id to a path that has no %p, so that neither report is overwritten.
 * Whatever gets cut is too long to open anyway. */
static void make_log_path(char path[PATH_MAX + 16]) {
    int process = arc_os_process_id();
    const char *pattern = arc_dbg_settings.log_path;
    size_t used = 0;
    for (const char *at = pattern; *at && used < PATH_MAX; at++) {
        if (at[0] == '%' && at[1] == 'p' && at++)
            used += (size_t)snprintf(path + used, PATH_MAX + 16 - used, "%d", process);
        else
            path[used++] = *at;
    }
    path[used] = '\0';
    if (arc_dbg_forked && !strstr(pattern, "%p") && !arc_dbg_is_stream(path))
        (void)snprintf(path + used, PATH_MAX + 16 - used, ".%d", process);
}

static int held_descriptor(void) {
    return held_by == arc_os_process_id() ? arc_os_held_descriptor(&held) : -1;
}

/* A stream is not held: opening a pipe can block, and its reader would wait for Debug's end of it.
 * Nor is a link followed with the rights that are about to be given up. */
void arc_dbg_hold_log(void) {
    char path[PATH_MAX + 16];
    make_log_path(path);
    if (!arc_dbg_settings.log_path[0] || held_descriptor() >= 0 || arc_dbg_is_stream(path))
        return;
    held = arc_os_hold(open(path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666));
    held_by = arc_os_process_id();
}

int arc_dbg_open_log(char path[PATH_MAX + 16]) {
    make_log_path(path);
    int file = held_descriptor();
    if (file >= 0 && ftruncate(file, 0) == 0)
        return file;
    int mode = arc_dbg_is_stream(path) ? O_APPEND : O_TRUNC;
    return open(path, O_WRONLY | O_CREAT | O_CLOEXEC | mode, 0666);
}
