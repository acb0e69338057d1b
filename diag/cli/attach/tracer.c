/* The *tracer* is a child of arc-leaks, in a session of its own and with its signals blocked. So
 * whatever ends or suspends arc-leaks, the tracer finishes its step and tidies up.
 *
 * The target is stopped twice. The first time, all of its threads halt while one makes the copy: a
 * clone with no exit signal, which `wait` does not see. The second time, one thread halts for a
 * moment to reap the copy. */
#include "diag/cli/attach/attach.h"

#include "diag/cli/attach/copy.h"
#include "diag/cli/attach/inject.h"

#include <err.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    STOP_TRIES = 5,
    REAP_TRIES = 200,
    SEIZE_SECONDS = 10
};

static sigset_t cancelling;

static void pause_briefly(void) {
    nanosleep(&(struct timespec){.tv_nsec = 10 * MILLISECOND}, NULL);
}

static void end_if_cancelled(void) {
    if (sigtimedwait(&cancelling, NULL, &(struct timespec){0}) > 0)
        _exit(ATTACH_FAILED);
}

/* The thread that is to make the copy. The best is one whose call goes on
 * without a trace, since it is stopped again to reap the copy. NULL if none will do. */
static tracee *choose_caller(const target_process *process, tracees *set) {
    tracee *chosen = NULL;
    for (tracee *one = set->items; one < set->items + set->count; one++) {
        if (!one->ended && is_in_stub(process, one))
            return NULL;
        if (!one->ended && (!chosen || chosen->state.restarted))
            chosen = one;
    }
    return chosen;
}

static _Noreturn void refuse_stuck(const target_process *process, int thread) {
    refuse("thread %d of process %d cannot be stopped: it waits in the kernel, as for a disk or a "
           "child of vfork",
           thread, process->pid);
}

/* One stop. On success the thread that made the copy is the first in `set`. */
static injection try_to_copy(const target_process *process, tracees *set, stop_failure *failure) {
    /* A thread in exec waits for the tracer to reap the others, while PTRACE_SEIZE waits for it. */
    alarm(SEIZE_SECONDS);
    *failure = stop_threads(process, set);
    alarm(0);
    tracee *caller = failure->thread ? NULL : choose_caller(process, set);
    injection made =
        caller ? inject(process, caller, &(system_call){SYS_clone, {0}}) : (injection){0};
    if (!release_threads(set) && failure->thread)
        refuse_stuck(process, failure->thread);
    if (made.child) {
        tracee first = set->items[0];
        set->items[0] = *caller;
        *caller = first;
    }
    return made;
}

static injection make_copy(const target_process *process, tracees *set) {
    stop_failure failure = {0};
    for (int tries = 0; tries < STOP_TRIES; tries++) {
        check_threads(process);
        end_if_cancelled();
        set->count = 0;
        injection made = try_to_copy(process, set, &failure);
        if (made.child)
            return made;
        if (failure.thread && failure.error != ETIMEDOUT)
            refuse_access(process, failure.thread, failure.error);
        if (made.done)
            refuse("process %d cannot make a copy of itself: %s. It may be at its limit of memory "
                   "or of processes",
                   process->pid, strerror((int)-made.result));
        pause_briefly();
        if (!runtime_is_there(process))
            refuse("process %d ended or ran another program meanwhile", process->pid);
    }
    if (failure.thread)
        refuse_stuck(process, failure.thread);
    refuse(
        "no thread of process %d could make a copy. If the process is stopped, continue it. If an "
        "earlier arc-leaks was killed, a signal handler that began then has not returned",
        process->pid);
}

static bool reap_through(const target_process *process, int id, long copy) {
    tracees set = {0};
    bool reaped =
        seize_thread(process, &set, id) == 0 && set.count &&
        await_halt(set.items, clock_now() + SECOND) && !set.items->ended &&
        !is_in_stub(process, set.items) &&
        inject(process, set.items, &(system_call){SYS_wait4, {copy, 0, WNOHANG | __WCLONE}}).done;
    release_threads(&set);
    free(set.items);
    return reaped;
}

/* `copy` is its id in the target's pid namespace. Another arc-leaks may hold the threads. */
static void reap(const target_process *process, int thread, long copy) {
    for (int tries = 0; tries < REAP_TRIES; tries++) {
        if (!runtime_is_there(process) || reap_through(process, thread, copy))
            return;
        if (!thread_has_ended(process, thread))
            pause_briefly();
        else if (!(thread = next_thread(process)))
            thread = process->pid;
    }
    warnx("process %d keeps its ended copy as a zombie, which holds no memory", process->pid);
}

static _Noreturn void trace(int pid, const char *module, int output) {
    mappings list = {0};
    target_process process = open_target(pid, &list);
    bool whole = locate_runtime(&process, &list, module);
    tracees threads = {0};
    injection made = make_copy(&process, &threads);
    const char *problem = run_copy(&process, made.child, &threads, output, &cancelling);
    reap(&process, threads.items->thread.id, made.result);
    if (problem)
        refuse("no snapshot of process %d: %s", process.pid, problem);
    _exit(whole ? ATTACH_WHOLE : ATTACH_PARTIAL);
}

static void become_tracer(int parent) {
    sigset_t blocked;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGALRM);
    (void)signal(SIGALRM, SIG_DFL);
    sigprocmask(SIG_SETMASK, &blocked, NULL);
    sigaddset(&cancelling, SIGTERM);
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() != parent)
        _exit(ATTACH_FAILED);
}

/* A signal that would end arc-leaks does so only after the tracer has tidied up. */
static int await_tracer(int tracer, const sigset_t *watched, int *ending) {
    int status = 0;
    while (waitpid(tracer, &status, WNOHANG) == 0) {
        int number = sigwaitinfo(watched, NULL);
        if (number > 0 && number != SIGCHLD) {
            *ending = number;
            kill(tracer, SIGTERM);
        }
    }
    int late = sigtimedwait(&cancelling, NULL, &(struct timespec){0});
    *ending = late > 0 ? late : *ending;
    return status;
}

attach_result attach_snapshot(int pid, const char *module, int descriptor, int *ending) {
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    sigemptyset(&cancelling);
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++) {
        struct sigaction action = {0};
        if (sigaction(endings[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&cancelling, endings[i]);
    }
    sigset_t watched = cancelling;
    sigset_t before;
    sigaddset(&watched, SIGCHLD);
    (void)signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &watched, &before);
    int parent = getpid();
    int tracer = fork();
    if (tracer == 0) {
        become_tracer(parent);
        trace(pid, module, descriptor);
    }
    if (tracer < 0)
        warn("cannot start the tracer");
    int status = tracer < 0 ? ATTACH_FAILED << 8 : await_tracer(tracer, &watched, ending);
    sigprocmask(SIG_SETMASK, &before, NULL);
    if (WIFEXITED(status) && WEXITSTATUS(status) <= ATTACH_FAILED)
        return (attach_result)WEXITSTATUS(status);
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
        warnx("process %d could not be stopped, and may have run another program meanwhile", pid);
    else
        warnx("no snapshot of process %d: the tracer was killed", pid);
    return ATTACH_FAILED;
}
