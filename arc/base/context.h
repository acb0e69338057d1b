/* A context is the state that belongs to one flow of control: its defer scopes, its regions and the
 * hooks that it is inside. Each thread has one of its own, and a fiber may have another. */
#ifndef ARC_BASE_CONTEXT_H
#define ARC_BASE_CONTEXT_H

#include "arc/base/core.h"

/* Deaths that wait, first to last. See arc/death/drain.h. */
typedef struct arc_queue {
    struct arc_waiter *first;
    struct arc_waiter *last;
} arc_queue;

/* See arc/death/catcher.h. All zero is empty. */
typedef struct arc_catchers {
    struct arc_catcher **buckets; /* NULL while one is enough */
    struct arc_catcher *only_bucket;
    uintptr_t newest_frame;
    uint32_t mask;
    uint32_t count;
} arc_catchers;

struct arc_context {
    arc_queue deferred; /* what the scopes have put off */
    size_t scopes;      /* how many defer scopes are open */
    arc_region *region; /* the innermost open one */
    uint64_t regions_begun;
    uint64_t ending_region; /* the number of the one that is being ended, or 0 */
    arc_catchers catchers;
    uint32_t open_clears;  /* clear hooks that have been called and have not returned */
    bool scopes_abandoned; /* the end of the thread or process ended its scopes */
    bool current;          /* atomic: some thread has switched to it; never set in a thread's own */
    void *debug;           /* Debug's own */
};

#endif
