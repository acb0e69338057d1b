/* Destroying a graph of any depth, or a few steps of it at a time. */
#ifndef ARC_WALK_H
#define ARC_WALK_H

#include "arc/base/core.h"

/* Where the walk has got to. The rest is in the dying objects themselves. */
typedef struct arc_walk {
    arc_header *object;
    arc_header *parent; /* the dying object to go back to, or NULL */
    size_t element;     /* the next slot of the object's current field */
} arc_walk;

/* Destroys an object that is marked as dying, and all that dies with it. */
void arc_walk_all(arc_header *object);

/* Goes on until the graph is gone, and returns true; or until `*budget` is spent or a hook has put
 * deaths in the thread's queue, which must come first. */
bool arc_walk_resume(arc_walk *position, size_t *budget);

#endif
