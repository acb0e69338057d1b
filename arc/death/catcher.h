/* A release that a clear hook makes runs inside the hook, so a chain that is owned through such
 * hooks would take stack for each link. Past some depth, a *catcher* takes the deaths that a hook
 * causes, and they are drained in a loop once it has returned.
 *
 * A hook may yield to other fibers that share its context, and their releases must not be caught:
 * the hook may be away for long. So a catcher is known by the address of its frame, and takes the
 * deaths that start just below it on the stack. */
#ifndef ARC_DEATH_CATCHER_H
#define ARC_DEATH_CATCHER_H

#include "arc/base/thread.h"

/* On the heap, since some fiber libraries move a stack away while it is suspended. */
typedef struct arc_catcher arc_catcher;

/* Catches the deaths that start below `frame`. NULL for want of memory. */
arc_catcher *arc_catcher_begin(const void *frame);

/* Frees the catcher, and returns what it has caught. */
arc_queue arc_catcher_end(arc_context *context, arc_catcher *catcher);

/* Where the caller's deaths go, or NULL if no catcher takes them. */
arc_queue *arc_catcher_queue(void);

/* The same for a C++ destructor, which is a finalize hook but releases as a clear hook does. Its
 * own pause does not count, but that of a hook around it does. */
arc_queue *arc_catcher_queue_of_destructor(void);

/* Between these, no catcher takes the caller's deaths. The first returns a frame, or 0. */
uintptr_t arc_catcher_pause(void);
void arc_catcher_resume(uintptr_t frame);

#endif
