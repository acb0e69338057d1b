#include "diag/cli/attach/threads.h"

#include <stdio.h>
#include <sys/wait.h>
#include <time.h>

/* A thread that waits for a disk or in vfork cannot halt. The others wait this long for it. */
#define STOP_PATIENCE (100 * MILLISECOND)
#define RELEASE_PATIENCE (5 * SECOND)

enum {
    CALL_STOP = SIGTRAP | 0x80,
    NAME_SIZE = 32
};

int64_t clock_now(void) {
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

static event poll_event(int id) {
    siginfo_t news = {0};
    if (waitid(P_PID, (id_t)id, &news, WEXITED | WSTOPPED | WNOHANG | WNOWAIT | __WALL) != 0)
        return (event){EVENT_KILLED, SIGKILL};
    if (!news.si_pid)
        return (event){EVENT_NONE, 0};
    if (news.si_code != CLD_TRAPPED) {
        waitpid(id, NULL, WNOHANG | __WALL);
        return (event){news.si_code == CLD_EXITED ? EVENT_EXITED : EVENT_KILLED, news.si_status};
    }
    if (news.si_status >> 8)
        return (event){news.si_status >> 8 == PTRACE_EVENT_STOP ? EVENT_HALT : EVENT_CLONE, 0};
    return news.si_status == CALL_STOP ? (event){EVENT_CALL, 0}
                                       : (event){EVENT_SIGNAL, news.si_status};
}

/* The end of a main thread is not reported while its process has other threads. */
static bool is_zombie(int id) {
    char path[NAME_SIZE];
    (void)snprintf(path, sizeof path, "/proc/%d", id);
    return arc_task_has_ended(AT_FDCWD, path);
}

event await_event(int id, int64_t deadline) {
    sigset_t children;
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    for (bool ended = false;;) {
        event next = poll_event(id);
        if (next.kind != EVENT_NONE || clock_now() >= deadline)
            return next;
        if (ended)
            return (event){EVENT_EXITED, 0};
        ended = sigtimedwait(&children, NULL, &(struct timespec){.tv_nsec = MILLISECOND}) < 0 &&
                is_zombie(id);
    }
}

bool await_halt(tracee *one, int64_t deadline) {
    int id = one->thread.id;
    while (!one->state.stopped && !one->ended) {
        event next = await_event(id, deadline);
        if (next.kind == EVENT_NONE)
            return false;
        one->ended = next.kind == EVENT_EXITED || next.kind == EVENT_KILLED;
        one->state.signal = next.kind == EVENT_SIGNAL ? next.number : 0;
        /* Reading fails only for a thread that is being killed, and then its end comes next. */
        if (one->ended || !arc_traced_read(&one->thread, &one->state))
            continue;
        one->state.stopped = next.kind == EVENT_HALT;
        if (!one->state.stopped) {
            ptrace(PTRACE_INTERRUPT, id, 0L, 0L);
            ptrace(PTRACE_CONT, id, 0L, (long)one->state.signal);
        }
    }
    return true;
}

int seize_thread(const target_process *process, tracees *set, int id) {
    if (set->count == set->capacity) {
        set->capacity = 2 * set->capacity + 1;
        set->items = resized(set->items, set->capacity, sizeof *set->items);
    }
    tracee *one = &set->items[set->count];
    *one = (tracee){.thread.id = id};
    if (ptrace(PTRACE_SEIZE, id, 0L, 0L) != 0) {
        int error = errno;
        return thread_has_ended(process, id) ? 0 : error;
    }
    char name[NAME_SIZE];
    (void)snprintf(name, sizeof name, "%d", id);
    arc_traced_note_call(dirfd(process->tasks), name, &one->state);
    ptrace(PTRACE_INTERRUPT, id, 0L, 0L);
    set->count++;
    return 0;
}

/* Threads are listed in the same order each time, so the search starts where the last one ended. */
static bool is_seized(const tracees *set, size_t count, int id, size_t *cursor) {
    for (size_t i = 0; i < count; i++) {
        *cursor = (*cursor + 1) % count;
        if (set->items[*cursor].thread.id == id)
            return true;
    }
    return false;
}

/* The kernel queues a signal that the program ignores if the thread that it is sent to is traced,
 * and that interrupts another thread's call. Most are sent to the main thread, so that is seized
 * last and released first. */
static stop_failure seize_listed(const target_process *process, tracees *set) {
    size_t known = set->count;
    size_t cursor = 0;
    stop_failure failure = {0};
    for (int id = 0; (id = next_thread(process));)
        if (!failure.error && id != process->pid && !is_seized(set, known, id, &cursor))
            failure = (stop_failure){id, seize_thread(process, set, id)};
    if (!failure.error && !is_seized(set, known, process->pid, &cursor))
        failure = (stop_failure){process->pid, seize_thread(process, set, process->pid)};
    return failure.error ? failure : (stop_failure){0};
}

/* Until it has halted, a thread may start another. */
stop_failure stop_threads(const target_process *process, tracees *set) {
    for (size_t done = 0;;) {
        stop_failure failure = seize_listed(process, set);
        if (failure.thread || done == set->count)
            return failure;
        for (; done < set->count; done++)
            if (!await_halt(&set->items[done], clock_now() + STOP_PATIENCE))
                return (stop_failure){set->items[done].thread.id, ETIMEDOUT};
    }
}

/* Only a thread that has halted can be released, and none waits here for another. */
bool release_threads(tracees *set) {
    int64_t deadline = clock_now() + RELEASE_PATIENCE;
    for (;;) {
        bool released = true;
        for (size_t i = set->count; i-- > 0;) {
            tracee *one = &set->items[i];
            if (one->released)
                continue;
            one->released = await_halt(one, 0) || is_zombie(one->thread.id);
            released &= one->released;
            if (one->state.stopped && !one->ended &&
                ptrace(PTRACE_DETACH, one->thread.id, 0L, 0L) != 0) {
                /* It was killed meanwhile, and its parent hears of that only after its tracer. */
                one->released = one->state.stopped = released = false;
            }
        }
        if (released || clock_now() > deadline)
            return released;
        nanosleep(&(struct timespec){.tv_nsec = MILLISECOND / 10}, NULL);
    }
}
