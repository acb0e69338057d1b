/* Report paths that name a stream. The library and arc-leaks treat them alike. */
#ifndef ARC_DBG_STREAM_H
#define ARC_DBG_STREAM_H

#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

/* A device, a pipe, or one of the process's descriptors, whatever that leads to. Every process adds
 * to it, and none gets a path of its own. */
static inline bool arc_dbg_is_stream(const char *path) {
    static const char *const descriptors[] = {"/dev/std", "/dev/fd/", "/proc/self/fd/"};
    for (size_t i = 0; i < sizeof descriptors / sizeof *descriptors; i++)
        if (strncmp(path, descriptors[i], strlen(descriptors[i])) == 0)
            return true;
    struct stat file;
    return stat(path, &file) == 0 && !S_ISREG(file.st_mode);
}

static inline FILE *arc_dbg_open_report(const char *path) {
    return fopen(path, arc_dbg_is_stream(path) ? "ae" : "we");
}

#endif
