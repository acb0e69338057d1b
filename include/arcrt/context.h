/* Fibers and coroutines.
 *
 * With no call from here, a hook may yield and return later while other fibers on its thread use
 * the runtime, and a fiber may move to another thread between calls. The fibers of a thread then
 * share its defer scopes and regions.
 *
 * A context gives a fiber its own, and makes it the "thread" that its private objects belong to.
 * A fiber needs one to yield inside a scope or a region, to take private objects to another thread
 * under Debug, or to come back on another thread from inside a hook. */
#ifndef ARCRT_CONTEXT_H
#define ARCRT_CONTEXT_H

#include <arcrt/inline/language.h>

typedef struct arc_context arc_context;

/* No memory is a fault. */
ARC_API arc_context *arc_context_new(void);

/* Ends the regions and the defer scopes that the context has open, and frees it. Any thread may
 * then use its private objects. NULL is ignored. It is a fault if the context is current on any
 * thread, the caller's included. */
ARC_API void arc_context_free(arc_context *context);

/* Makes `next` the calling thread's context, and returns the one before. NULL is the thread's own.
 * Call it at each switch of fibers. It is a fault if `next` is current on another thread. */
ARC_API arc_context *arc_context_switch(arc_context *next);

#endif
