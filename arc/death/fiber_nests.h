/* The nests (see stack.h) of fibers that have no context, and of any other stack that is not the
 * current context's own.
 *
 * A hook may yield to other such fibers, whose releases must not wait for it: it may be away for
 * long. Nothing announces those switches, so the fibers are told apart by address. A frame belongs
 * to a nest if it lies among the frames of that nest's hooks, or a little below them. */
#ifndef ARC_DEATH_FIBER_NESTS_H
#define ARC_DEATH_FIBER_NESTS_H

#include "arc/base/context.h"

/* Inside such a nest the fast path recurses no further, so that the next hook is close by. */
#define ARC_FIBER_RECURSION_BYTES ((uintptr_t)1024)

/* The nest that a frame belongs to, or NULL. */
arc_nest *arc_fiber_nest_find(arc_context *context, uintptr_t frame);

/* The same for a frame that is about to call a hook. If it has no nest, this makes one that is
 * short below `floor`. NULL for want of memory, now or while the context's nest is still being
 * shared. */
arc_nest *arc_fiber_nest_enter(arc_context *context, uintptr_t frame, uintptr_t floor);

/* Frees the nest if its last hook has returned. */
void arc_fiber_nest_leave(arc_context *context, arc_nest *nest);

#endif
