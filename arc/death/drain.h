/* Queues of deaths that wait, and running them a few steps at a time. */
#ifndef ARC_DEATH_DRAIN_H
#define ARC_DEATH_DRAIN_H

#include "arc/base/thread.h"

/* Brings the flag that releases read into line with the two reasons for a death to wait: an open
 * defer scope, and a clear hook that is nested too deeply (see catcher.h). */
ARC_INLINE void arc_update_waiting(void) {
    const arc_context *context = arc_here();
    arc_impl_self()->waiting = context->scopes > 0 || context->catchers.count > 0;
}

/* Takes step 1 for an object whose last reference has gone, and puts it last in the queue. A
 * release cannot fail, so with no memory for that the object dies on the spot. */
void arc_queue_add(arc_queue *queue, arc_header *object);

/* Moves all of `more` to the end of the queue. */
void arc_queue_append(arc_queue *queue, arc_queue more);

/* Takes at most `budget` steps of the queue's deaths. The queue is the context's deferred one, or
 * holds what a clear hook released. */
void arc_drain(arc_queue *queue, size_t budget);

#endif
