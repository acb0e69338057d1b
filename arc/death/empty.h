/* The steps of death.h for an object whose storage the caller keeps: one on the stack, one that is
 * to be reused, or a member of a set. Each child dies as if the program had released it, and so may
 * have to wait. */
#ifndef ARC_DEATH_EMPTY_H
#define ARC_DEATH_EMPTY_H

#include "arc/base/core.h"

/* Step 3. It may be taken again. */
void arc_release_slots(arc_header *object);

/* Steps 3 to 5. */
void arc_empty(arc_header *object);

/* Steps 1 to 5. */
void arc_dismantle(arc_header *object);

#endif
