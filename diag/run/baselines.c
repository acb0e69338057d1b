#include "diag/run/baselines.h"

#include "diag/os/control.h"
#include "diag/os/inspect.h"
#include "diag/support/cli_protocol.h"
#include "diag/support/stream.h"
#include "diag/track/state.h"

#include <errno.h>
#include <limits.h>
#include <unistd.h>

static arc_dbg_baseline given;
static bool writes;
static char first_directory[PATH_MAX]; /* for a relative path, since the program may leave it */

void arc_dbg_baseline_start(void) {
    const char *path = arc_dbg_settings.write_baseline;
    if (arc_dbg_settings.baseline[0])
        arc_dbg_baseline_load(&given, arc_dbg_settings.baseline, stderr);
    writes = path[0] && !arc_os_trusted_variable(ARC_DBG_RUN_VARIABLE);
    if (writes && path[0] != '/' && !getcwd(first_directory, sizeof first_directory))
        first_directory[0] = '\0';
}

const arc_dbg_baseline *arc_dbg_given_baseline(void) {
    return arc_dbg_settings.baseline[0] ? &given : NULL;
}

bool arc_dbg_writes_baseline(void) {
    return writes;
}

/* The path is made as that of log_path is. A path that does not fit could not be opened anyway. */
static void make_path(char *path, size_t size) {
    const char *pattern = arc_dbg_settings.write_baseline;
    size_t used = first_directory[0] ? (size_t)snprintf(path, size, "%s/", first_directory) : 0;
    for (const char *at = pattern; *at && used < PATH_MAX; at++) {
        if (at[0] == '%' && at[1] == 'p' && at++)
            used += (size_t)snprintf(path + used, size - used, "%d", arc_os_process_id());
        else
            path[used++] = *at;
    }
    if (arc_dbg_forked && !strstr(pattern, "%p") && !arc_dbg_is_stream(path))
        (void)snprintf(path + used, size - used, ".%d", arc_os_process_id());
}

bool arc_dbg_save_baseline(const arc_dbg_report *report) {
    if (!writes)
        return true;
    char path[PATH_MAX + 32] = "";
    make_path(path, sizeof path);
    arc_dbg_baseline found = {0};
    FILE *out = arc_dbg_baseline_tally(&found, report) ? arc_dbg_open_report(path) : NULL;
    bool saved = out && arc_dbg_baseline_write(&found, out);
    if (!saved)
        (void)fprintf(stderr, "arcrt: cannot write the baseline to %s: %s\n", path,
                      strerror(errno));
    if (out)
        (void)fclose(out);
    arc_dbg_arena_free_all(&found.arena);
    return saved;
}
