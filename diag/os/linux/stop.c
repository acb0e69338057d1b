/* Stopping the other threads. A thread cannot trace its own process, so a *stopper* does: a task
 * that shares the memory but is a process of its own. It also shares the caller's thread-local
 * variables, so it makes raw system calls only. If it dies, the system lets the threads go. */
#include "diag/os/freeze.h"

#include "diag/os/linux/traced.h"

#include <dirent.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>

enum {
    STACK_SIZE = 64 << 10,
    NAP_NANOSECONDS = 50000,
    MOST_NAPS = 20000, /* for threads that sleep in the kernel and cannot be interrupted */
    SPARE_THREADS = 256
};

typedef enum stage {
    STARTING,
    STOPPED,
    RESUMING,
    ENDED = -1
} stage;

typedef struct arc_os_stopper {
    _Alignas(16) char stack[STACK_SIZE];
    size_t size;
    int stage; /* atomic */
    int process;
    int caller;
    int id;
    long tasks; /* the directory */
    size_t count;
    size_t capacity;
    arc_os_thread *threads;
    arc_traced all[];
} stopper;

/* What getdents64 writes. */
#if ARC_MUSL
typedef struct dirent task_entry;
#else
typedef struct dirent64 task_entry;
#endif

static int stage_of(const stopper *self) {
    return __atomic_load_n(&self->stage, __ATOMIC_ACQUIRE);
}

static void set_stage(stopper *self, stage next) {
    __atomic_store_n(&self->stage, next, __ATOMIC_RELEASE);
    ARC_SYSTEM(futex, &self->stage, ARC_FUTEX_WAKE, 1);
}

static bool seize(stopper *self, const char *task) {
    const char *digits = task;
    int id = (int)arc_read_number(&digits, 10);
    for (size_t i = 0; i < self->count; i++)
        if (self->threads[i].id == id)
            return true;
    if (id == 0 || id == self->caller)
        return true;
    if (self->count == self->capacity)
        return false;
    if (ARC_SYSTEM(ptrace, PTRACE_SEIZE, id) < 0)
        return arc_task_has_ended(self->tasks, task);
    arc_traced_note_call(self->tasks, task, &self->all[self->count]);
    self->threads[self->count++].id = id;
    ARC_SYSTEM(ptrace, PTRACE_INTERRUPT, id);
    return true;
}

static bool seize_listed(stopper *self) {
    _Alignas(task_entry) char entries[4096] = "";
    long size = ARC_SYSTEM(lseek, self->tasks, 0, SEEK_SET);
    while (size >= 0 && (size = ARC_SYSTEM(getdents64, self->tasks, entries, sizeof entries)) > 0) {
        for (long at = 0; at < size; at += ((task_entry *)&entries[at])->d_reclen)
            if (!seize(self, ((task_entry *)&entries[at])->d_name))
                return false;
    }
    return size == 0;
}

/* A thread that ends instead is left with no stack and no registers. */
static bool await(arc_os_thread *thread, arc_traced *state, int *naps) {
    int status = 0;
    long waited = 0;
    while ((waited = ARC_SYSTEM(wait4, thread->id, &status, __WALL | WNOHANG)) == 0) {
        if (++*naps > MOST_NAPS)
            return false;
        ARC_SYSTEM(nanosleep, &(arc_system_time){.fraction = NAP_NANOSECONDS});
    }
    if (waited < 0 || !WIFSTOPPED(status))
        return true;
    state->stopped = true;
    state->signal = status >> 16 ? 0 : WSTOPSIG(status);
    return arc_traced_read(thread, state);
}

/* Until it is stopped, a thread may start another. */
static bool stop_all(stopper *self) {
    int naps = 0;
    for (size_t done = 0;;) {
        bool stopped = seize_listed(self);
        if (done == self->count)
            return stopped;
        for (; done < self->count; done++)
            stopped &= await(&self->threads[done], &self->all[done], &naps);
        if (!stopped)
            return false;
    }
}

static int run_stopper(void *argument) {
    stopper *self = argument;
    ARC_SYSTEM(prctl, PR_SET_PDEATHSIG, SIGKILL);
    if (ARC_SYSTEM(getppid, 0) == self->process && stop_all(self)) {
        set_stage(self, STOPPED);
        while (stage_of(self) == STOPPED)
            ARC_SYSTEM(futex, &self->stage, ARC_FUTEX_WAIT, STOPPED);
    }
    for (size_t i = 0; i < self->count; i++)
        if (self->all[i].stopped)
            ARC_SYSTEM(ptrace, PTRACE_DETACH, self->threads[i].id, 0, self->all[i].signal);
    set_stage(self, ENDED);
    return (int)ARC_SYSTEM(exit, 0);
}

/* The mapping is shared, so that the system never joins it to one of the program's. */
static stopper *new_stopper(long tasks) {
    struct stat directory = {0};
    (void)fstat((int)tasks, &directory);
    size_t capacity = 2 * directory.st_nlink + SPARE_THREADS;
    size_t size = sizeof(stopper) + capacity * (sizeof(arc_traced) + sizeof(arc_os_thread));
    stopper *self = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (self == MAP_FAILED)
        return NULL;
    self->size = size;
    self->process = (int)ARC_SYSTEM(getpid, 0);
    self->caller = (int)ARC_SYSTEM(gettid, 0);
    self->tasks = tasks;
    self->capacity = capacity;
    self->threads = (arc_os_thread *)&self->all[capacity];
    return self;
}

/* A system call filter may kill the stopper before it can say that it has failed. */
static bool await_stopper(stopper *self) {
    siginfo_t ended = {0};
    while (stage_of(self) == STARTING &&
           ARC_SYSTEM(waitid, P_PID, self->id, &ended, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0 &&
           !ended.si_pid)
        ARC_SYSTEM(futex, &self->stage, ARC_FUTEX_WAIT, STARTING,
                   &(arc_system_time){.fraction = 10000000});
    return stage_of(self) == STOPPED;
}

/* Yama lets a process be traced by its descendants only if it says so. That replaces any tracer
 * that the program has named, so it is the second try. */
bool arc_os_stop_others(arc_os_stop *stop) {
    for (int tries = 0; tries < 2; tries++) {
        if (tries && ARC_SYSTEM(prctl, PR_SET_PTRACER, ARC_SYSTEM(getpid, 0)) < 0)
            return false;
        long tasks = ARC_SYSTEM(openat, AT_FDCWD, "/proc/self/task", O_RDONLY | O_CLOEXEC);
        stopper *self = stop->stopper = tasks < 0 ? NULL : new_stopper(tasks);
        if (self)
            self->id = clone(run_stopper, self->stack + STACK_SIZE,
                             CLONE_VM | CLONE_FILES | CLONE_UNTRACED, self);
        bool stopped = self && self->id > 0 && await_stopper(self);
        ARC_SYSTEM(close, tasks);
        if (tries)
            ARC_SYSTEM(prctl, PR_SET_PTRACER, 0);
        if (stopped) {
            stop->threads = self->threads;
            stop->count = self->count;
            return true;
        }
        arc_os_resume_others(stop);
    }
    return false;
}

void arc_os_resume_others(arc_os_stop *stop) {
    stopper *self = stop->stopper;
    if (self && self->id > 0) {
        set_stage(self, RESUMING);
        ARC_SYSTEM(wait4, self->id, NULL, __WALL);
    }
    if (self)
        munmap(self, self->size);
    *stop = (arc_os_stop){0};
}
