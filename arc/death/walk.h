/* Running the machine to the end for a graph of any depth, in constant stack. */
#ifndef ARC_DEATH_WALK_H
#define ARC_DEATH_WALK_H

#include "arc/base/context.h"

/* Takes an object that has had step 1 of its death, and all that dies with it, to the end. It needs
 * no memory, though it is faster with some.
 *
 * `waiting` is NULL unless what hooks release joins that queue, and is not run when they return. An
 * object's storage then joins it too, so that it outlasts what was released before. */
void arc_walk(arc_header *object, arc_queue *waiting);

#endif
