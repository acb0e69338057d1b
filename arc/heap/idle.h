/* The free memory that other threads keep. It is charged as live, so that their allocations touch
 * nothing shared, but must not count against the limit. So before refusing, a thread adds it up.
 * It reads the other threads' lists as they are: a sleeping one's exactly, and a running one's
 * perhaps a moment out of date. */
#ifndef ARC_HEAP_IDLE_H
#define ARC_HEAP_IDLE_H

#include "arc/base/thread.h"

typedef struct arc_keeper {
    struct arc_keeper *next, **link;
    const arc_thread_state *thread;
    size_t (*kept)(const arc_thread_state *thread);
    uint16_t epoch; /* in which it was listed: a forked child lacks its parent's other threads */
} arc_keeper;

/* For the calling thread, from when it has a cache until it ends. */
void arc_keeper_join(arc_keeper *keeper, size_t (*kept)(const arc_thread_state *thread));
void arc_keeper_leave(arc_keeper *keeper);

size_t arc_idle_measure(void);

/* What that last returned, or 0 if a thread has ended since. */
size_t arc_idle_bytes(void);

/* Call it before memory is unmapped: a measurement may be reading a block that was on a list. */
void arc_idle_wait(void);

#endif
