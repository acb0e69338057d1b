#include "diag/track/threads.h"

#include "arc/os/process.h"
#include "arc/os/tools.h"
#include "diag/track/state.h"

#include <dirent.h>
#include <pthread.h>
#include <string.h>
#include <sys/single_threaded.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    NAP_NANOSECONDS = 250000,
    MOST_NAPS = 400,
    TURN_NANOSECONDS = 20000
};

typedef struct known_thread {
    int tid;
    bool ended;
} known_thread;

ARC_THREAD_LOCAL uint32_t arc_dbg_my_number;

static ARC_DBG_VECTOR(known_thread) threads;
static size_t threads_running;

uint32_t arc_dbg_enrol_thread(void) {
    arc_dbg_start();
    arc_thread_attach();
    arc_dbg_lock();
    known_thread *thread = ARC_DBG_APPEND(&arc_dbg_lasting, threads);
    if (thread) {
        thread->tid = gettid();
        arc_dbg_my_number = (uint32_t)threads.count;
        threads_running++;
    }
    arc_dbg_unlock();
    return arc_dbg_my_number;
}

void arc_dbg_mark_thread_ended(void) {
    arc_dbg_lock();
    if (!arc_dbg_thread_has_ended(arc_dbg_my_number)) {
        threads.items[arc_dbg_my_number - 1].ended = true;
        threads_running--;
    }
    arc_dbg_unlock();
}

bool arc_dbg_thread_has_ended(uint32_t number) {
    return number == 0 || threads.items[number - 1].ended;
}

int arc_dbg_thread_tid(uint32_t number) {
    return number ? threads.items[number - 1].tid : gettid();
}

bool arc_dbg_threads_after_fork(void) {
    size_t before = threads_running;
    for (size_t i = 0; i < threads.count; i++) {
        if (i + 1 == arc_dbg_my_number)
            threads.items[i].tid = gettid();
        else
            threads.items[i].ended = true;
    }
    threads_running = !arc_dbg_thread_has_ended(arc_dbg_my_number);
    return before > threads_running;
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

bool arc_dbg_other_threads_run(void) {
    if (threads_running > !arc_dbg_thread_has_ended(arc_dbg_my_number))
        return true;
    if (__libc_single_threaded)
        return false;
    DIR *tasks = opendir("/proc/self/task");
    if (!tasks)
        return true;
    size_t others = 0;
    for (int tid = 0; (tid = next_task(tasks));)
        others += state_of(tid) != GONE;
    closedir(tasks);
    /* TSan has a thread of its own, and starts another in a forked child. */
    return others > (arc_under_tsan() ? 1U + arc_dbg_forked : 0);
}

/* In nanoseconds. The clock is the one that pthread_getcpuclockid would give for that thread. */
static int64_t processor_time(int tid) {
    struct timespec used = {0};
    clock_gettime((clockid_t)(~(unsigned)tid << 3 | 6), &used);
    return used.tv_sec * 1000000000 + used.tv_nsec;
}

/* TSan would take the library's call for synchronization. */
static void nap(void) {
    syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL);
}

bool arc_dbg_let_others_run(void) {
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

arc_dbg_bounds arc_dbg_stack_bounds(void) {
    pthread_attr_t attributes;
    void *low = NULL;
    size_t size = SIZE_MAX;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &low, &size);
        pthread_attr_destroy(&attributes);
    }
    return (arc_dbg_bounds){(uintptr_t)low, (uintptr_t)low + size};
}
