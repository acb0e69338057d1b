/* The threads of the process, as /proc shows them. */
#include "diag/os/inspect.h"

#include "arc/os/linux/libc.h"
#include "arc/os/tools.h"
#include "diag/os/linux/machine.h"

#include <dirent.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    NAP_NANOSECONDS = 250000,
    MOST_NAPS = 400,
    TURN_NANOSECONDS = 20000
};

int arc_os_process_id(void) {
    return getpid();
}

int arc_os_thread_id(void) {
    return gettid();
}

typedef enum task_state {
    GONE,
    WAITING,
    RUNNABLE
} task_state;

/* A joined thread stays listed for a moment, with PF_EXITING in the ninth field of its stat. */
static task_state state_of(int tid) {
    enum {
        PF_EXITING = 4,
        FIELDS_AFTER_NAME = 7
    };
    char text[512];
    (void)snprintf(text, sizeof text, "/proc/self/task/%d/stat", tid);
    FILE *file = fopen(text, "re");
    if (!file)
        return access(text, F_OK) == 0 ? WAITING : GONE;
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    (void)fclose(file);
    const char *field = strrchr(text, ')');
    bool runnable = field && strncmp(field, ") R", 3) == 0;
    for (int i = 0; field && i < FIELDS_AFTER_NAME; i++)
        field = strchr(field + 1, ' ');
    if (!field || strtoul(field, NULL, 10) & PF_EXITING)
        return GONE;
    return runnable ? RUNNABLE : WAITING;
}

/* The id of the next thread other than this one, or 0. */
static int next_task(DIR *tasks) {
    for (const struct dirent *task = NULL; (task = readdir(tasks));) {
        int tid = (int)strtol(task->d_name, NULL, 10);
        if (tid > 0 && tid != gettid())
            return tid;
    }
    return 0;
}

bool arc_os_other_threads_exist(bool forked) {
    if (arc_libc_is_single_threaded())
        return false;
    DIR *tasks = opendir("/proc/self/task");
    if (!tasks)
        return true;
    size_t others = 0;
    for (int tid = 0; (tid = next_task(tasks));)
        others += state_of(tid) != GONE;
    closedir(tasks);
    /* TSan has a thread of its own, and starts another in a forked child. */
    return others > (arc_under_tsan() ? 1U + forked : 0);
}

/* In nanoseconds. The clock is the one that pthread_getcpuclockid would give for that thread. */
static int64_t processor_time(int tid) {
    struct timespec used = {0};
    clock_gettime((clockid_t)(~(unsigned)tid << 3 | 6), &used);
    return used.tv_sec * INT64_C(1000000000) + used.tv_nsec;
}

/* TSan would take the library's call for synchronization. */
static void nap(void) {
    syscall(SYS_nanosleep, &(arc_system_time){.fraction = NAP_NANOSECONDS}, NULL);
}

bool arc_os_let_others_run(void) {
    nap();
    DIR *tasks = opendir("/proc/self/task");
    if (!tasks)
        return true;
    bool busy = false;
    for (int tid = 0, naps = 0; (tid = next_task(tasks));) {
        int64_t enough = processor_time(tid) + TURN_NANOSECONDS;
        for (; naps < MOST_NAPS && state_of(tid) == RUNNABLE && processor_time(tid) < enough;
             naps++) {
            busy = true;
            nap();
        }
    }
    closedir(tasks);
    return busy;
}

arc_os_bounds arc_os_stack_bounds(void) {
    void *low = NULL;
    size_t size = SIZE_MAX;
    arc_libc_find_stack(&low, &size);
    return (arc_os_bounds){(uintptr_t)low, (uintptr_t)low + size};
}
