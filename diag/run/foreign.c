/* Tells arc-leaks that a process ran on Release, and so was not checked: it has another word size,
 * or a copy of the runtime that the preloaded one does not replace. See
 * diag/support/cli_protocol.h. */
#include "arc/os/process.h"
#include "diag/support/cli_protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static ARC_COLD void tell_arc_leaks(const char *suffix) {
    const char *directory = secure_getenv(ARC_DBG_RUN_VARIABLE);
    char path[PATH_MAX];
    if (!directory || (size_t)snprintf(path, sizeof path, "%s/%d%s", directory, (int)getpid(),
                                       suffix) >= sizeof path)
        return;
    int saved = errno;
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (file >= 0)
        close(file);
    errno = saved;
}

static void announce_own_copy(void) {
    tell_arc_leaks(ARC_DBG_OWN_COPY);
}

/* A copy that the preloaded one replaces is never used. */
__attribute__((constructor)) static void look_for_arc_leaks(void) {
    const char *bits = secure_getenv(ARC_DBG_BITS_VARIABLE);
    if (bits && strcmp(bits, ARC_DBG_BITS) != 0)
        tell_arc_leaks(ARC_DBG_FOREIGN);
    else if (bits)
        arc_os_at_first_use(announce_own_copy);
}
