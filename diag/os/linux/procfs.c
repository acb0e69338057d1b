#include "diag/os/linux/procfs.h"

#include <dirent.h>
#include <string.h>

/* What getdents64 writes. */
#if ARC_MUSL
typedef struct dirent task_entry;
#else
typedef struct dirent64 task_entry;
#endif

long arc_read_text(long directory, const char *path, char *text, size_t size) {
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

uint64_t arc_read_number(const char **cursor, unsigned base) {
    uint64_t number = 0;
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

/* The first line has the thread's name, which could be any text. */
uint64_t arc_read_status(const char *path, const char *label) {
    char text[4096];
    arc_read_text(AT_FDCWD, path, text, sizeof text);
    const char *at = strstr(text + strcspn(text, "\n"), label);
    if (!at)
        return 0;
    for (at += strcspn(at, "\n"); at[-1] >= '0' && at[-1] <= '9';)
        at--;
    return arc_read_number(&at, 10);
}

int arc_next_task(arc_task_walk *walk) {
    if (!walk->started)
        ARC_SYSTEM(lseek, walk->directory, 0, SEEK_SET);
    walk->started = true;
    for (int id = 0;;) {
        if (walk->at == walk->size) {
            long size =
                ARC_SYSTEM(getdents64, walk->directory, walk->entries, sizeof walk->entries);
            walk->failed = size < 0;
            if (size <= 0)
                return 0;
            walk->size = size;
            walk->at = 0;
        }
        const char *name = walk->entries + walk->at + offsetof(task_entry, d_name);
        walk->at += ((const task_entry *)(walk->entries + walk->at))->d_reclen;
        if ((id = (int)arc_read_number(&name, 10)))
            return id;
    }
}

long arc_read_task_file(long tasks, int id, const char *name, char *text, size_t size) {
    char path[64];
    char *start = &path[sizeof path / 2];
    *start = '/';
    memcpy(start + 1, name, strlen(name) + 1);
    for (; id; id /= 10)
        *--start = (char)('0' + id % 10);
    return arc_read_text(tasks, start, text, size);
}

/* After the name in `stat` come the state, and six fields later the kernel's flags. */
arc_task_state arc_task_state_of(long tasks, int id) {
    enum {
        PF_EXITING = 4,
        PF_IO_WORKER = 0x10,
        FLAGS_FIELD = 7
    };
    char text[256];
    long length = arc_read_task_file(tasks, id, "stat", text, sizeof text);
    if (length < 0)
        return length == -ENOENT || length == -ESRCH ? ARC_TASK_ABSENT : ARC_TASK_WAITING;
    const char *field = strrchr(text, ')');
    bool runnable = field && strncmp(field, ") R", 3) == 0;
    for (int i = 0; field && i < FLAGS_FIELD; i++)
        field = strchr(field + 1, ' ');
    if (!field++ || arc_read_number(&field, 10) & (PF_EXITING | PF_IO_WORKER))
        return ARC_TASK_ABSENT;
    return runnable ? ARC_TASK_RUNNABLE : ARC_TASK_WAITING;
}

void arc_offer_to_oom_killer(void) {
    static const char most[] = "1000";
    long file = ARC_SYSTEM(openat, AT_FDCWD, "/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    ARC_SYSTEM(write, file, most, sizeof most - 1);
    ARC_SYSTEM(close, file);
}
