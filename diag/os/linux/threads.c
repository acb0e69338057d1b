/* The threads of the process, as /proc shows them. */
#include "diag/os/inspect.h"

#include "arc/os/linux/libc.h"
#include "arc/os/tools.h"
#include "diag/os/linux/procfs.h"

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

static arc_task_walk walk_own_tasks(void) {
    return (arc_task_walk){
        .directory = ARC_SYSTEM(openat, AT_FDCWD, "/proc/self/task", O_RDONLY | O_CLOEXEC)};
}

bool arc_os_other_threads_exist(bool forked) {
    if (arc_libc_is_single_threaded())
        return false;
    arc_task_walk walk = walk_own_tasks();
    size_t others = 0;
    for (int tid = 0; (tid = arc_next_task(&walk));)
        others += tid != gettid() && arc_task_state_of(walk.directory, tid) != ARC_TASK_ABSENT;
    ARC_SYSTEM(close, walk.directory);
    /* TSan has a thread of its own, and starts another in a forked child. */
    return walk.failed || others > (arc_under_tsan() ? 1U + forked : 0);
}

/* In nanoseconds. The clock is the one that pthread_getcpuclockid would give for that thread. */
static int64_t processor_time(int tid) {
    struct timespec used = {0};
    clock_gettime((clockid_t)(~(unsigned)tid << 3 | 6), &used);
    return used.tv_sec * INT64_C(1000000000) + used.tv_nsec;
}

static void nap_for_others(void) {
    ARC_SYSTEM(nanosleep, &(arc_system_time){.fraction = NAP_NANOSECONDS});
}

bool arc_os_let_others_run(void) {
    nap_for_others();
    arc_task_walk walk = walk_own_tasks();
    bool busy = false;
    for (int tid = 0, naps = 0; (tid = arc_next_task(&walk));) {
        int64_t enough = processor_time(tid) + TURN_NANOSECONDS;
        for (; tid != gettid() && naps < MOST_NAPS &&
               arc_task_state_of(walk.directory, tid) == ARC_TASK_RUNNABLE &&
               processor_time(tid) < enough;
             naps++) {
            busy = true;
            nap_for_others();
        }
    }
    ARC_SYSTEM(close, walk.directory);
    return busy || walk.failed;
}
