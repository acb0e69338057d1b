/* Stopping a process's threads with ptrace, reading their registers, and letting them go on as if
 * nothing had happened. The runtime does this to its own process, and arc-leaks to another.
 *
 * The caller is a process that ends soon afterwards. If it is killed first, the kernel lets each
 * thread go as it is. Only raw system calls are made, so it may share another thread's memory and
 * thread-local variables. */
#ifndef DIAG_OS_LINUX_TRACER_H
#define DIAG_OS_LINUX_TRACER_H

#include "diag/os/linux/registers.h"

typedef struct arc_tracee {
    arc_registers registers;
    bool absent; /* when it was first listed, so it is not seized */
    bool seized, stopped;
    int signal;        /* that it was about to take */
    uintptr_t call[2]; /* the number and first argument of the call that it was last seen in */
} arc_tracee;

/* It is in shared memory, which the kernel never joins to a mapping of the program's. */
typedef struct arc_tracer {
    size_t size;
    long tasks; /* the process's /proc/PID/task, which the tracer does not own */
    int leader; /* the process's id */
    int spared; /* a thread to leave running, or 0 */
    int failed; /* the thread that could not be stopped */
    size_t count;
    size_t capacity;
    arc_os_thread *threads;
    arc_tracee tracees[];
} arc_tracer;

/* NULL for want of memory. */
arc_tracer *arc_tracer_new(long tasks, int leader, int spared);
void arc_tracer_free(arc_tracer *self);

/* Stops every thread that runs the program's code, and fills in `threads`. Returns 0, or an errno:
 * ETIMEDOUT if one still sleeps in the kernel after `patience` nanoseconds, and then the call may
 * be repeated; EAGAIN if threads keep starting or ending. Whatever the result, arc_tracer_release
 * must follow. */
int arc_tracer_stop(arc_tracer *self, int64_t patience);
void arc_tracer_release(arc_tracer *self);

#endif
