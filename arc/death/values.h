/* The part of recursion.c that deals with compound spans. `room` is as there. */
#ifndef ARC_DEATH_VALUES_H
#define ARC_DEATH_VALUES_H

#include "arc/base/core.h"

/* Step 3 for one compound span. Returns whether its values have buffers of their own. */
bool arc_release_values(arc_header *object, const arc_field *field, unsigned room);

/* The way back into recursion.c: gives up the reference that an emptied slot held. */
void arc_release_child(arc_header *child, unsigned room);

#endif
