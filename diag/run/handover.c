#include "diag/run/handover.h"

#include "diag/run/exit.h"
#include "diag/support/cli_protocol.h"
#include "diag/track/state.h"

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
        snprintf(path, sizeof path, "%s/%d-XXXXXX" ARC_DBG_STARTED, run_directory, (int)getpid());
    int file = mkstemps(path, sizeof ARC_DBG_STARTED - 1);
    if (file < 0) {
        (void)fprintf(stderr, "arcrt: cannot reach arc-leaks through %s: %s\n", run_directory,
                      strerror(errno));
        return;
    }
    close(file);
    memcpy(run_stem, path, (size_t)length - (sizeof ARC_DBG_STARTED - 1));
}

/* Whether a module is linked to either shared library. glibc has relocated its dynamic section,
 * unless that is read-only. */
static int needs_arcrt(struct dl_phdr_info *module, size_t size, void *unused) {
    (void)size;
    (void)unused;
    const ElfW(Dyn) *dynamic = NULL;
    for (size_t i = 0; i < module->dlpi_phnum; i++)
        if (module->dlpi_phdr[i].p_type == PT_DYNAMIC)
            dynamic = (const ElfW(Dyn) *)(module->dlpi_addr + module->dlpi_phdr[i].p_vaddr);
    uintptr_t names = 0;
    for (const ElfW(Dyn) *entry = dynamic; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_STRTAB)
            names = entry->d_un.d_ptr;
    if (names < module->dlpi_addr)
        names += module->dlpi_addr;
    for (const ElfW(Dyn) *entry = dynamic; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_NEEDED &&
            strstr((const char *)(names + entry->d_un.d_val), "libarcrt"))
            return true;
    return false;
}

/* A process that gets to arcrt in another way shows it by making an object. */
void arc_dbg_run_start(void) {
    const char *directory = secure_getenv(ARC_DBG_RUN_VARIABLE);
    const char *preload = secure_getenv("LD_PRELOAD");
    (void)snprintf(run_directory, sizeof run_directory, "%s", directory ? directory : "");
    if (!preload || !strstr(preload, "libarcrt-debug"))
        return;
    preloaded_in_vain = !dl_iterate_phdr(needs_arcrt, NULL);
    if (!preloaded_in_vain)
        arc_dbg_run_announce();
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
    if (arc_dbg_deliver_to_file(report, arc_dbg_settings.format, run_file(path, ARC_DBG_REPORT)) &&
        arc_dbg_deliver_to_file(report, ARC_FORMAT_DOT, run_file(path, ARC_DBG_PICTURE)))
        (void)rename(run_file(path, ARC_DBG_STARTED),
                     run_file(verdict, fails ? ARC_DBG_LEAKS : ARC_DBG_CLEAN));
    return true;
}
