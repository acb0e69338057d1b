/* Step 4 of death.h. */
#ifndef ARC_DEATH_FREE_BUFFERS_H
#define ARC_DEATH_FREE_BUFFERS_H

#include "arc/base/core.h"

/* Frees the buffers of a dying object whose elements are all released, and zeroes their lengths. */
void arc_free_buffers(arc_header *object);

/* The same, sooner, for an object whose values are known to have no buffers. */
void arc_free_outer_buffers(arc_header *object);

/* The same for a value of `owner`, which may be NULL. */
void arc_free_buffers_in(arc_header *owner, const arc_type *layout, void *value);

#endif
