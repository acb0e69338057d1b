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
    ARC_CLEANUP_MARKS,
    ARC_CLEANUP_REGISTRY,
    ARC_CLEANUP_CACHE,
    ARC_CLEANUP_CREDIT,
    ARC_CLEANUPS
} arc_cleanup;

/* Attaches the calling thread, and has `action` called at its end. Each cleanup has one action. */
void arc_at_thread_end(arc_cleanup cleanup, void (*action)(void));

/* Has `action` called by exit, which runs no thread's cleanups. False for want of memory. */
bool arc_at_exit(void (*action)(void));

/* Whether the address is in the deeper half of the stack that the calling thread started with. */
bool arc_thread_stack_is_half_used(uintptr_t address);

/* musl gives a thread 128 KiB of stack unless it is asked for more. */
#if defined(__linux__) && !defined(__GLIBC__)
#define ARC_OS_SMALL_THREADS 1
#else
#define ARC_OS_SMALL_THREADS 0
#endif

/* WebAssembly's stack is small, and an overflow would run on into the program's variables. There
 * this faults if the stack is nearly used up, before a hook of `level` is called. */
#ifdef __wasm__
#define ARC_OS_SMALL_STACK 1
void arc_require_stack(const arc_type *level);

/* Whether less than a quarter of that stack is left. */
bool arc_small_stack_runs_short(void);
#else
#define ARC_OS_SMALL_STACK 0
#define arc_require_stack(level) (void)0
#define arc_small_stack_runs_short() false
#endif

/* Whether any thread has attached. A process may hold copies of the runtime that it never uses, and
 * arc-leaks tells them apart by this. */
extern bool arc_os_in_use;

#endif
