/* The thread's queue of waiting deaths. */
#ifndef ARC_DEFER_H
#define ARC_DEFER_H

#include "arc/base/core.h"

/* Brings the flag that releases read into line with the two reasons to wait. */
ARC_INLINE void arc_defer_update(void) {
    arc_impl_thread.waiting = arc_thread.scopes > 0 || arc_thread.too_deep;
}

/* Queues an object whose last reference is gone. With no memory for that it returns false, and the
 * object must die on the spot: a release cannot fail. */
bool arc_defer_add(arc_header *object);

/* Ends the calling thread's scopes, because it or the process is ending. */
void arc_defer_end_all(void);

#endif
