/* arc-leaks cannot preload Debug into a program of another word size, so Release runs there
 * instead. This tells arc-leaks that the program was not checked. See diag/support/cli_protocol.h.
 */
#include "diag/support/cli_protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

__attribute__((constructor)) static void announce_other_word_size(void) {
    const char *bits = secure_getenv(ARC_DBG_BITS_VARIABLE);
    if (!bits || strcmp(bits, ARC_DBG_BITS) == 0)
        return;
    const char *directory = secure_getenv(ARC_DBG_RUN_VARIABLE);
    char path[PATH_MAX];
    if (!directory || (size_t)snprintf(path, sizeof path, "%s/%d" ARC_DBG_FOREIGN, directory,
                                       (int)getpid()) >= sizeof path)
        return;
    int saved = errno;
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (file >= 0)
        close(file);
    errno = saved;
}
