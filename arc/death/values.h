/* The part of recursion.c that deals with compound spans. `room` is as there. */
#ifndef ARC_DEATH_VALUES_H
#define ARC_DEATH_VALUES_H

#include "arc/base/core.h"

/* Step 3 from span number `index` on, and then step 4. */
void arc_release_spans_from(arc_header *object, size_t index, unsigned room);

/* The same, sooner, if the type inherits no fields and none of the earlier spans is a buffer. */
void arc_release_members_from(arc_header *object, size_t index, unsigned room);

/* The way back into recursion.c: gives up the reference that an emptied slot held. */
void arc_release_child(arc_header *child, unsigned room);

#endif
