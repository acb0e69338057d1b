/* Reading the calling thread's stack of return addresses, for Debug.
 *
 * The unwinder takes no lock, opens no descriptor, allocates nothing, has no cancellation point and
 * keeps errno. So it may run anywhere: inside the loader, in a signal handler, or after a fork.
 *
 * It stops, with the frames that it has, at code that no loaded module describes (a JIT's), at a
 * frame whose description it cannot follow, and where a description leads to unreadable memory (the
 * end of a fiber's stack). It reads through signal frames on x86-64 only. */
#ifndef ARC_UNWIND_H
#define ARC_UNWIND_H

#include "arc/base/core.h"

enum {
    ARC_UNWIND_PROBES = 32
};

/* What the unwinder has learnt about readable memory. Each thread has its own; zero is ready. */
typedef struct arc_unwinder {
    uintptr_t low, high; /* the part of the thread's own stack that is known so far */
    uintptr_t floor;     /* no lower address is on that stack */
    uintptr_t probes[ARC_UNWIND_PROBES]; /* frames on other stacks that proved readable */
} arc_unwinder;

typedef struct arc_trace {
    uint64_t hash; /* of the frames; it also tells apart code that was loaded in another's place */
    uint32_t count;
    bool whole; /* the last frame is the thread's outermost */
} arc_trace;

/* Stores up to `most` return addresses, innermost first. `frame` is __builtin_frame_address(0) of a
 * function that is under way on this stack, and the first address is that function's own. */
arc_trace arc_unwind(arc_unwinder *self, const void *frame, const void **frames, size_t most);

typedef enum arc_ancestry {
    ARC_ANCESTOR_FOUND,
    ARC_ANCESTOR_ABSENT, /* the walk reached the function that the thread was started in */
    ARC_ANCESTRY_UNKNOWN /* it stopped short, as it does at the end of a fiber's stack */
} arc_ancestry;

/* Whether `ancestor` is the __builtin_frame_address(0) of a direct or indirect caller of the
 * function that `frame` belongs to. `ancestor` is not followed. */
arc_ancestry arc_find_frame(arc_unwinder *self, const void *frame, const void *ancestor);

/* Whether `address` is on the calling thread's own and not on a
 * fiber's or a signal handler's. A stack that lies inside the thread's own counts as part of it. */
bool arc_on_own_stack(arc_unwinder *self, const void *address);

#endif
