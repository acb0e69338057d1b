/* Stopping the target's threads, and letting them go.
 *
 * If the tracer dies, the kernel lets each thread go as it is. So a thread is never left in a state
 * that it could not go on from, and its stop is read without being consumed: the kernel then still
 * delivers a signal that the thread was stopped with. */
#ifndef ARC_DBG_CLI_ATTACH_THREADS_H
#define ARC_DBG_CLI_ATTACH_THREADS_H

#include "diag/cli/attach/target.h"
#include "diag/os/linux/traced.h"

#define MILLISECOND INT64_C(1000000)
#define SECOND (1000 * MILLISECOND)

typedef struct tracee {
    arc_os_thread thread;
    arc_traced state;
    bool ended;
    bool released;
} tracee;

typedef struct tracees {
    tracee *items;
    size_t count;
    size_t capacity;
} tracees;

/* What a traced thread does next. */
typedef struct event {
    enum {
        EVENT_NONE, /* before the deadline */
        EVENT_EXITED,
        EVENT_KILLED,
        EVENT_SIGNAL, /* it is about to take one */
        EVENT_HALT,   /* it was interrupted, is new, or belongs to a stopped process */
        EVENT_CALL,   /* it enters or leaves a system call */
        EVENT_CLONE
    } kind;
    int number; /* the exit status, or the signal */
} event;

int64_t clock_now(void);

/* SIGCHLD is blocked. */
event await_event(int id, int64_t deadline);

/* Waits for a thread that was interrupted to halt, and lets it take its signals on the way. */
bool await_halt(tracee *one, int64_t deadline);

/* Adds thread `id` to the set and interrupts it. Returns 0, also if it has ended, or an errno. */
int seize_thread(const target_process *process, tracees *set, int id);

typedef struct stop_failure {
    int thread; /* 0 for success */
    int error;  /* ETIMEDOUT if the thread did not stop in time */
} stop_failure;

/* Halts every thread and reads its registers. Whatever the result, release_threads must follow. */
stop_failure stop_threads(const target_process *process, tracees *set);

/* False if a thread has still not halted after several seconds, and so is still traced. */
bool release_threads(tracees *set);

#endif
