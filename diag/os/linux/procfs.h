/* Reading /proc with no malloc, stdio or errno. */
#ifndef DIAG_OS_LINUX_PROCFS_H
#define DIAG_OS_LINUX_PROCFS_H

#include "diag/os/linux/machine.h"

#include <fcntl.h>
#include <stddef.h>

/* Reads as much of a file as fits, and ends it with a zero. Returns its length, or -errno. */
long arc_read_text(long directory, const char *path, char *text, size_t size);

/* Reads the digits at `*cursor`, in base 10 or 16, and steps over them and one more character. */
uint64_t arc_read_number(const char **cursor, unsigned base);

/* The last number on the line of a `status` file that starts with `label`, or 0. */
uint64_t arc_read_status(const char *path, const char *label);

/* A walk over a process's threads. All zero but for `directory`, its /proc/PID/task, starts one. */
typedef struct arc_task_walk {
    long directory;
    bool started;
    bool failed;
    long at, size;
    _Alignas(8) char entries[1024];
} arc_task_walk;

/* The id of the next thread, or 0 at the end. */
int arc_next_task(arc_task_walk *walk);

/* Reads the file `name` of one thread, as arc_read_text does. */
long arc_read_task_file(long tasks, int id, const char *name, char *text, size_t size);

typedef enum arc_task_state {
    /* It will run no more of the program's code: it has ended or is ending, or it is a worker that
     * the kernel has added to the process, as for io_uring. */
    ARC_TASK_ABSENT,
    ARC_TASK_WAITING,
    ARC_TASK_RUNNABLE
} arc_task_state;

arc_task_state arc_task_state_of(long tasks, int id);

/* Makes the calling process the first that the kernel kills when memory runs out. */
void arc_offer_to_oom_killer(void);

#endif
