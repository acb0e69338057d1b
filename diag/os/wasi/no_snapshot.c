/* A snapshot is read from a frozen copy of the process, which WASI cannot make. */
#include <arcrt.h>

#include <errno.h>

bool arc_diag_snapshot(const char *path) {
    (void)fprintf(stderr, "arcrt: no snapshot in %s: WebAssembly cannot copy the process\n",
                  path ? path : "NULL");
    errno = ENOTSUP;
    return false;
}
