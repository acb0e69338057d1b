/* A context is the state that belongs to one flow of control: its defer scopes, its regions, its
 * stack and the hooks that it is inside. Each thread has one of its own, and a fiber may have
 * another. */
#ifndef ARC_BASE_CONTEXT_H
#define ARC_BASE_CONTEXT_H

#include "arc/base/core.h"

/* Deaths that wait, first to last. See arc/death/queue.h. */
typedef struct arc_queue {
    uintptr_t first;
    uintptr_t last;
} arc_queue;

/* The hooks that are open on one stack, and the deaths that wait for them to return. See
 * arc/death/stack.h. */
typedef struct arc_nest {
    arc_queue waiting;
    struct arc_bystanders *bystanders; /* the innermost that are put aside (holders.h) */
    uintptr_t floor; /* where an unsized stack runs short; 0 while that does not apply */
    uint32_t hooks;
    bool draining; /* `waiting` is being run, and every release joins it */
} arc_nest;

/* The bounds of a context's stack. All zero if they are not known. */
typedef struct arc_stack {
    uintptr_t top;
    uint32_t size;
    uint32_t usable : 31; /* this many bytes below `top` are known to be there, and not short */
    uint32_t may_grow : 1;
} arc_stack;

struct arc_context {
    arc_nest nest;
    arc_stack stack;
    struct arc_fiber_nests *fiber_nests; /* of fibers that have no context, or NULL for none */
    arc_queue deferred;                  /* what the scopes have put off */
    arc_region *region;                  /* the innermost open one */
    uint64_t regions_begun;
    uint64_t ending_region; /* the number of the one that is being ended, or 0 */
    void *debug;            /* Debug's own */
    uint32_t scopes;        /* how many defer scopes are open */
    bool shares_nest;       /* for want of memory, those fibers use `nest` too */
    bool scopes_abandoned;  /* the end of the thread or process ended its scopes */
    bool left_in_hook;      /* it is one of arc_contexts_in_hooks */
    bool current; /* atomic: some thread has switched to it; never set in a thread's own */
};

#endif
