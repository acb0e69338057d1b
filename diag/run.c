#include "diag/run.h"

#include "diag/cli_protocol.h"
#include "diag/exit.h"
#include "diag/state.h"

#include <errno.h>
#include <limits.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

static char run_directory[PATH_MAX - 64];
static char run_stem[PATH_MAX - 16]; /* this process's files there; empty until it has announced */
static bool preloaded_in_vain;

void arc_dbg_run_announce(void) {
    if (!run_directory[0] || run_stem[0])
        return;
    char path[PATH_MAX];
    int length =
        snprintf(path, sizeof path, "%s/%d-XXXXXX" DIAG_STARTED, run_directory, (int)getpid());
    int file = mkstemps(path, sizeof DIAG_STARTED - 1);
    if (file < 0) {
        (void)fprintf(stderr, "arcrt: cannot reach arc-leaks through %s: %s\n", run_directory,
                      strerror(errno));
        return;
    }
    close(file);
    memcpy(run_stem, path, (size_t)length - (sizeof DIAG_STARTED - 1));
}

static int is_named(struct dl_phdr_info *module, size_t size, void *name) {
    (void)size;
    return strncmp(basename(module->dlpi_name), name, strlen(name)) == 0;
}

/* A process that uses arcrt has the Release library loaded too, or will make an object. */
void arc_dbg_run_start(void) {
    const char *directory = secure_getenv(DIAG_RUN_VARIABLE);
    const char *preload = secure_getenv("LD_PRELOAD");
    (void)snprintf(run_directory, sizeof run_directory, "%s", directory ? directory : "");
    if (dl_iterate_phdr(is_named, "libarcrt.so"))
        arc_dbg_run_announce();
    else
        preloaded_in_vain = preload && strstr(preload, "libarcrt-debug");
}

void arc_dbg_run_after_fork(void) {
    memset(run_stem, 0, sizeof run_stem);
}

bool arc_dbg_run_is_bystander(void) {
    return !run_stem[0] && arc_dbg_last_serial == arc_dbg_fork_serial &&
           (run_directory[0] || preloaded_in_vain);
}

static const char *run_file(char path[PATH_MAX], const char *suffix) {
    (void)snprintf(path, PATH_MAX, "%s%s", run_stem, suffix);
    return path;
}

bool arc_dbg_run_deliver(const arc_dbg_report *report, bool fails) {
    if (!run_stem[0])
        return false;
    char path[PATH_MAX];
    char verdict[PATH_MAX];
    if (arc_dbg_deliver_to_file(report, arc_dbg_settings.format, run_file(path, DIAG_REPORT)) &&
        arc_dbg_deliver_to_file(report, ARC_FORMAT_DOT, run_file(path, DIAG_PICTURE)))
        (void)rename(run_file(path, DIAG_STARTED),
                     run_file(verdict, fails ? DIAG_LEAKS : DIAG_CLEAN));
    return true;
}
