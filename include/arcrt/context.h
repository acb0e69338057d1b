/* Fibers and coroutines.
 *
 * With no call from here, a hook may yield and return later while other fibers on its thread use
 * the runtime, and a fiber may move to another thread between calls. The fibers of a thread then
 * share its defer scopes and regions.
 *
 * A context gives a fiber its own. A fiber needs one to yield inside a scope or a region, to take
 * private objects to another thread under Debug, to come back on another thread from inside a hook,
 * if its stack is under 32 KiB or lies inside its thread's, or if hooks that release have more than
 * 8 KiB of frames. Contexts may share private objects while they run on one thread. If they move
 * together, call arc_adopt for those objects on the new thread. */
#ifndef ARCRT_CONTEXT_H
#define ARCRT_CONTEXT_H

#include <arcrt/inline/language.h>

typedef struct arc_context arc_context;

/* No memory is a fault. */
ARC_API arc_context *arc_context_new(void);

/* Gives the bounds of the fiber's stack: `size` bytes from `lowest` up.
 *
 * No chain of objects overflows a stack. Deaths that hooks start nest until the stack is *short*.
 * From there each has its observers invalidated, and waits for the hook to return. Short is the
 * last quarter of a thread's stack or of one with these bounds, counting 8 MiB at most, and the
 * frames of one hook must fit in that quarter. Any other stack is short 16 KiB below its outermost
 * hook. So is the first thread's under a limit on the address space, since it may then fail to
 * grow.
 *
 * It is a fault if the context is current on another thread, or its fiber is inside a hook. */
ARC_API void arc_context_set_stack(arc_context *context, const void *lowest, size_t size);

/* Ends the regions and the defer scopes that the context has open, and frees it. Any thread may
 * then use its private objects. NULL is ignored. It is a fault if the context is current on any
 * thread, the caller's included. */
ARC_API void arc_context_free(arc_context *context);

/* Makes `next` the calling thread's context, and returns the one before. NULL is the thread's own.
 * Call it at each switch of fibers. It is a fault if `next` is current on another thread. */
ARC_API arc_context *arc_context_switch(arc_context *next);

#endif
