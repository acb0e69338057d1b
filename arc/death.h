/* Death: invalidate observers, finalize, release the table's fields, clear, reclaim. */
#ifndef ARC_DEATH_H
#define ARC_DEATH_H

#include "arc/core.h"

/* Where the destruction of a graph has got to. The rest is in the dying objects themselves. */
typedef struct arc_death {
    arc_header *object;
    arc_header *parent; /* the dying object to go back to, or NULL */
    size_t element;     /* the next slot of the object's current field */
} arc_death;

/* Invalidates the observers of an object whose last reference is gone, and marks it as dying. */
void arc_death_begin(arc_header *object);

/* Goes on until the graph is gone, and returns true; or until `*budget` is spent or a hook has put
 * deaths in the thread's queue, which must come first. */
bool arc_death_resume(arc_death *death, size_t *budget);

#endif
