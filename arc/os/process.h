/* Threads, and the end of a thread or of the process. */
#ifndef ARC_OS_PROCESS_H
#define ARC_OS_PROCESS_H

#include "arc/base/thread.h"
#include "arc/os/lock.h"

/* Arranges for the calling thread's end to be noticed. */
void arc_thread_attach_slow(void);

ARC_INLINE void arc_thread_attach(void) {
    if (ARC_UNLIKELY(!arc_this_thread()->attached))
        arc_thread_attach_slow();
}

/* What upper layers do as a thread ends, in this order. Only the first may run hooks. */
typedef enum arc_cleanup {
    ARC_CLEANUP_SCOPES,
    ARC_CLEANUP_HAZARDS,
    ARC_CLEANUP_REGISTRY,
    ARC_CLEANUP_CACHE,
    ARC_CLEANUP_CREDIT,
    ARC_CLEANUPS
} arc_cleanup;

/* Attaches the calling thread, and has `action` called at its end. Each cleanup has one action. */
void arc_at_thread_end(arc_cleanup cleanup, void (*action)(void));

/* Runs the calling thread's cleanups. */
void arc_thread_end_now(void);

/* From now on, no thread's end is noticed. */
void arc_threads_forget(void);

/* Has `action` called by exit, which runs no thread's cleanups. False for want of memory. */
bool arc_at_exit(void (*action)(void));

/* Whether any thread has attached. A process may hold copies of the runtime that it never uses, and
 * arc-leaks tells them apart by this. */
ARC_HIDDEN bool arc_os_in_use;

/* Calls `action` when that becomes true, or now if it is. It may be called twice. */
void arc_os_at_first_use(void (*action)(void));

#endif
