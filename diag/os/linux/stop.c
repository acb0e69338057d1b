/* A thread cannot trace its own process, so a *stopper* does: a task that shares the memory but is
 * a process of its own. */
#include "diag/os/linux/stop.h"

#include "arc/base/core.h"
#include "diag/os/linux/procfs.h"

#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

enum {
    STOPPER_STACK_SIZE = 64 << 10,
    STOPPER_PATIENCE = 1000000000 /* nanoseconds, for threads that sleep in the kernel */
};

typedef enum stage {
    STARTING,
    STOPPED,
    RESUMING,
    ENDED = -1
} stage;

typedef struct arc_stopper {
    _Alignas(16) char stack[STOPPER_STACK_SIZE];
    arc_tracer *tracer;
    int stage; /* atomic */
    int id;
} stopper;

unsigned arc_count_filters(void) {
    if (ARC_SYSTEM(prctl, PR_GET_SECCOMP) <= 0)
        return 0;
    unsigned count = (unsigned)arc_read_status("/proc/thread-self/status", "Seccomp_filters:");
    return count ? count : 1;
}

/* A filter may kill whatever calls ptrace. The stopper's death would dump the program's core, and
 * before Linux 5.16 end the program too. So a child with memory of its own, which dumps no core,
 * tries the call first. The answer is kept for the last thread that asked, until it adds a filter.
 */
static bool filters_allow_tracing(void) {
    static arc_atomic_u64 last_answer;
    uint64_t filters = arc_count_filters();
    uint64_t question = (uint64_t)ARC_SYSTEM(gettid, 0) << 32 | filters << 1;
    uint64_t answer = __atomic_load_n(&last_answer, __ATOMIC_RELAXED);
    if (!filters || answer >> 1 == question >> 1)
        return !filters || answer & 1;
    long child = ARC_SYSTEM(clone, 0);
    if (child == 0)
        ARC_SYSTEM(exit_group, ARC_SYSTEM(prctl, PR_SET_DUMPABLE, 0) != 0 ||
                                   ARC_SYSTEM(ptrace, PTRACE_SEIZE, 0) != -ESRCH);
    int status = 1;
    if (child > 0 && ARC_SYSTEM(wait4, child, &status, __WALL) == child)
        __atomic_store_n(&last_answer, question | (status == 0), __ATOMIC_RELAXED);
    return status == 0;
}

static int stage_of(const stopper *self) {
    return __atomic_load_n(&self->stage, __ATOMIC_ACQUIRE);
}

static void set_stage(stopper *self, stage next) {
    __atomic_store_n(&self->stage, next, __ATOMIC_RELEASE);
    ARC_SYSTEM(futex, &self->stage, ARC_FUTEX_WAKE, 1);
}

static int run_stopper(void *argument) {
    stopper *self = argument;
    ARC_SYSTEM(prctl, PR_SET_PDEATHSIG, SIGKILL);
    if (ARC_SYSTEM(getppid, 0) == self->tracer->leader &&
        arc_tracer_stop(self->tracer, STOPPER_PATIENCE) == 0) {
        set_stage(self, STOPPED);
        while (stage_of(self) == STOPPED)
            ARC_SYSTEM(futex, &self->stage, ARC_FUTEX_WAIT, STOPPED);
    }
    arc_tracer_release(self->tracer);
    set_stage(self, ENDED);
    return (int)ARC_SYSTEM(exit, 0);
}

/* The stopper may be killed before it can say that it has failed. */
static bool await_stopper(stopper *self) {
    siginfo_t ended = {0};
    while (stage_of(self) == STARTING &&
           ARC_SYSTEM(waitid, P_PID, self->id, &ended, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0 &&
           !ended.si_pid)
        ARC_SYSTEM(futex, &self->stage, ARC_FUTEX_WAIT, STARTING,
                   &(arc_system_time){.fraction = 10000000});
    return stage_of(self) == STOPPED;
}

static bool start_stopper(arc_stopped_threads *stop, long tasks) {
    stop->tracer = arc_tracer_new(tasks, (int)ARC_SYSTEM(getpid, 0), (int)ARC_SYSTEM(gettid, 0));
    stopper *self =
        mmap(NULL, sizeof *self, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    stop->stopper = self == MAP_FAILED ? NULL : self;
    if (!stop->tracer || !stop->stopper)
        return false;
    self->tracer = stop->tracer;
    self->id = clone(run_stopper, self->stack + STOPPER_STACK_SIZE,
                     CLONE_VM | CLONE_FILES | CLONE_UNTRACED, self);
    return self->id > 0 && await_stopper(self);
}

/* Yama lets a process be traced by its descendants only if it says so. That replaces any tracer
 * that the program has named, so it is the second try. */
bool arc_stop_others(arc_stopped_threads *stop) {
    for (int tries = 0; tries < 2 && filters_allow_tracing(); tries++) {
        if (tries && ARC_SYSTEM(prctl, PR_SET_PTRACER, ARC_SYSTEM(getpid, 0)) < 0)
            return false;
        long tasks = ARC_SYSTEM(openat, AT_FDCWD, "/proc/self/task", O_RDONLY | O_CLOEXEC);
        bool stopped = tasks >= 0 && start_stopper(stop, tasks);
        ARC_SYSTEM(close, tasks);
        if (tries)
            ARC_SYSTEM(prctl, PR_SET_PTRACER, 0);
        if (stopped)
            return true;
        arc_resume_others(stop);
    }
    return false;
}

void arc_resume_others(arc_stopped_threads *stop) {
    stopper *self = stop->stopper;
    if (self && self->id > 0) {
        set_stage(self, RESUMING);
        ARC_SYSTEM(wait4, self->id, NULL, __WALL);
    }
    if (self)
        munmap(self, sizeof *self);
    arc_tracer_free(stop->tracer);
    *stop = (arc_stopped_threads){0};
}
