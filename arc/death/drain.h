/* Running the deaths in a queue, a few steps at a time. */
#ifndef ARC_DEATH_DRAIN_H
#define ARC_DEATH_DRAIN_H

#include "arc/death/queue.h"

/* Takes step 1 for an object whose last reference has gone, and puts it last in the queue, which is
 * the context's deferred one or a nest's. */
void arc_wait_in(arc_queue *queue, arc_header *object);

/* Takes at most `budget` steps of the deaths in such a queue. The caller has seen to it that what
 * hooks release meanwhile joins that queue. */
void arc_drain(arc_queue *queue, size_t budget);

#endif
