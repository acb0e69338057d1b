/* Debug's state for each thread and for each context (arc/base/context.h). Thread-local storage
 * holds only a pointer to it. It comes from pools, so a stale pointer to it can still be read.
 *
 * Each context has a number, by which a record says whose a private object is. A thread's number is
 * that of its own context. */
#ifndef ARC_DBG_THREADS_H
#define ARC_DBG_THREADS_H

#include "arc/base/debug_seam.h"
#include "arc/base/thread.h"
#include "diag/os/stack_memo.h"
#include "diag/support/map.h"
#include "diag/track/serials.h"

/* A hook that has been called and has not returned. See diag/checks/hooks.c. */
typedef struct arc_dbg_open_hook {
    const void *frame; /* of its caller, or NULL if there is no such hook */
    uintptr_t deepest; /* the lowest frame that is known to be inside it */
    const arc_header *object;
    const arc_type *level;
    struct arc_dbg_audit *audit; /* or NULL: follows the counts that the hook changes */
    arc_hook hook;
    uint32_t interruptions; /* the context's, when it was called */
} arc_dbg_open_hook;

/* The audits of a context that are between two hooks. See diag/checks/audit.c. */
typedef struct arc_dbg_audits {
    struct arc_dbg_audit *latest;
    arc_dbg_map earlier; /* by the address of their object */
    arc_dbg_arena arena;
    struct arc_dbg_audit *spare;
} arc_dbg_audits;

typedef struct arc_dbg_context {
    void *pool_link;
    uint32_t number;
    uint32_t interruptions;      /* atomic */
    arc_dbg_open_hook hook;      /* the innermost, on the stack that is running */
    arc_dbg_open_hook suspended; /* one that has yielded, or has been left by a jump */
    arc_dbg_audits audits;
} arc_dbg_context;

typedef struct arc_dbg_thread {
    arc_dbg_context own;
    arc_dbg_serials serials;
    struct arc_dbg_batch *batch; /* atomic: its part of the quarantine */
    arc_unwinder unwinder;

    /* For checks/assignments.c: a slot, its first word, and the private object that it got. */
    uint64_t hidden_loose_slot, hidden_loose_word, hidden_loose_target;

    /* For addresses.c. */
    struct arc_dbg_leaf *spare_leaf;
    struct arc_dbg_leaf **spare_branch;
    struct arc_dbg_note *spare_notes;
    size_t notes_made;

    struct arc_dbg_thread *next; /* in the list of all, unused ones included */
    uint32_t ordinal;            /* its place in that list, from 1 */
    int process, tid;            /* atomic */

    arc_stack_memo memo; /* last, since much of it may never be touched */
} arc_dbg_thread;

ARC_HIDDEN ARC_THREAD_LOCAL arc_dbg_thread *arc_dbg_self;

arc_dbg_thread *arc_dbg_enrol_thread(void);
arc_dbg_context *arc_dbg_enrol_context(void);

/* The state of the calling thread, and of its current context. NULL for want of memory. A hook may
 * come back on another thread, so neither is to be kept across one. */
ARC_INLINE arc_dbg_thread *arc_dbg_thread_here(void) {
    return ARC_LIKELY(arc_dbg_self) ? arc_dbg_self : arc_dbg_enrol_thread();
}

ARC_INLINE arc_dbg_context *arc_dbg_context_here(void) {
    arc_dbg_context *context = arc_here()->debug;
    return ARC_LIKELY(context) ? context : arc_dbg_enrol_context();
}

/* The current context's number, or 0 if it has none yet. */
ARC_INLINE uint32_t arc_dbg_my_number(void) {
    const arc_dbg_context *context = arc_here()->debug;
    return context ? context->number : 0;
}

/* These give the state back. Its audits must have been discarded. */
void arc_dbg_retire_thread(void);
void arc_dbg_retire_context(arc_context *context);

arc_dbg_thread *arc_dbg_first_thread(void);

/* Whether the thread with this number has ended, or the context has been freed. */
bool arc_dbg_thread_has_ended(uint32_t number);

/* The system's id of the running thread with this number, or 0 if the number is no thread's. */
int arc_dbg_thread_tid(uint32_t number);

/* In a forked child, on the thread that forked: returns whether it left behind threads that used
 * the runtime. `parent` is the id of the process that forked. */
bool arc_dbg_threads_after_fork(int parent);

/* Whether any other thread is running, including those that never called the runtime. */
bool arc_dbg_other_threads_run(void);

#endif
