/* Reading /proc with no malloc, stdio or errno. */
#ifndef DIAG_OS_LINUX_PROCFS_H
#define DIAG_OS_LINUX_PROCFS_H

#include "diag/os/linux/machine.h"

#include <fcntl.h>
#include <stddef.h>

/* Reads as much of a file as fits, and ends it with a zero. Returns its length, or -errno. */
static inline long arc_read_text(long directory, const char *path, char *text, size_t size) {
    long file = ARC_SYSTEM(openat, directory, path, O_RDONLY | O_CLOEXEC);
    text[0] = '\0';
    if (file < 0)
        return file;
    long used = 0;
    long got = 0;
    while ((got = ARC_SYSTEM(read, file, text + used, size - 1 - (size_t)used)) > 0 ||
           got == -EINTR)
        used += got > 0 ? got : 0;
    ARC_SYSTEM(close, file);
    text[used] = '\0';
    return got < 0 ? got : used;
}

/* Reads the digits at `*cursor`, in base 10 or 16, and steps over them and one more character. */
static inline uintptr_t arc_read_number(const char **cursor, unsigned base) {
    uintptr_t number = 0;
    for (;; ++*cursor) {
        unsigned char next = (unsigned char)**cursor;
        unsigned digit = next >= 'a' ? next - 'a' + 10U : next <= '9' ? next - (unsigned)'0' : base;
        if (digit >= base)
            break;
        number = number * base + digit;
    }
    *cursor += **cursor != '\0';
    return number;
}

#endif
