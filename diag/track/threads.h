/* Debug's state for each thread and for each context (arc/base/context.h). Thread-local storage
 * holds only a pointer to it. It comes from pools, so a stale pointer to it can still be read.
 *
 * Each context has a number, and a thread's is that of its own context. A private object's record
 * names its last *user*: a context's number, and above it a tag for the thread that the context was
 * on. The same context may use it next on any thread, and so may any context on the same thread. */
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
    const struct arc_dbg_type *protected_type; /* set inside a gate: see copies.h */

    /* For addresses.c. */
    struct arc_dbg_leaf *spare_leaf;
    struct arc_dbg_leaf **spare_branch;
    struct arc_dbg_note *spare_notes;
    size_t notes_made;

    struct arc_dbg_thread *next; /* in the list of all, unused ones included */
    uint32_t ordinal;            /* its place in that list, from 1 */
    uint32_t tag;                /* shifted, as in a user; threads 127 places apart share one */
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

#define ARC_DBG_NUMBERS (1U << 25)

ARC_INLINE uint32_t arc_dbg_number_of(uint32_t user) {
    return user % ARC_DBG_NUMBERS;
}

/* The user that a context is on this thread, or 0 if either has no state yet. */
ARC_INLINE uint32_t arc_dbg_user_in(const arc_dbg_context *context) {
    return context && arc_dbg_self ? context->number | arc_dbg_self->tag : 0;
}

ARC_INLINE uint32_t arc_dbg_my_number(void) {
    return arc_dbg_user_in(arc_here()->debug);
}

/* Whether that user is the current context, or was on this thread. */
bool arc_dbg_is_near_user(uint32_t user);

/* These give the state back. Its audits must have been discarded. */
void arc_dbg_retire_thread(void);
void arc_dbg_retire_context(arc_context *context);

arc_dbg_thread *arc_dbg_first_thread(void);

/* Whether the user is a thread that has ended, or a context that has been freed. */
bool arc_dbg_thread_has_ended(uint32_t user);

/* The system's id of the running thread with this number, or 0 if the number is no thread's. */
int arc_dbg_thread_tid(uint32_t number);

/* In a forked child, on the thread that forked: returns whether it left behind threads that used
 * the runtime. `parent` is the id of the process that forked. */
bool arc_dbg_threads_after_fork(int parent);

/* Whether any other thread is running, including those that never called the runtime. */
bool arc_dbg_other_threads_run(void);

#endif
