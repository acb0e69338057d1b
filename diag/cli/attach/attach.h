/* Takes a snapshot of a running process. diag/os/attach.h has the protocol.
 *
 *   tracer.c    the whole procedure, in a process of its own
 *   target.c    what /proc says of the process, and the refusals that follow from it
 *   locate.c    finding the runtime in its memory
 *   threads.c   stopping its threads, and letting them go
 *   inject.c    having a stopped thread make a system call
 *   registers.c what that needs of the processor
 *   copy.c      running the frozen copy */
#ifndef ARC_DBG_CLI_ATTACH_ATTACH_H
#define ARC_DBG_CLI_ATTACH_ATTACH_H

typedef enum attach_result {
    ATTACH_WHOLE,
    ATTACH_PARTIAL, /* the file is good, but another copy of the runtime was not examined */
    ATTACH_FAILED   /* with a message */
} attach_result;

/* Writes the snapshot file of process `pid` to `descriptor`. If the process has several copies of
 * the runtime, `module` may be part of the path of the one to examine; else it is NULL. A signal
 * that would have ended arc-leaks meanwhile is left in `ending`, for the caller to raise. */
attach_result attach_snapshot(int pid, const char *module, int descriptor, int *ending);

#endif
