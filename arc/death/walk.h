/* Destroying a graph of any depth in constant stack. */
#ifndef ARC_DEATH_WALK_H
#define ARC_DEATH_WALK_H

#include "arc/base/core.h"

/* Takes an object that has had step 1 of its death, and all that dies with it, to the end. It needs
 * no memory, though it is faster with some. */
void arc_walk(arc_header *object);

#endif
