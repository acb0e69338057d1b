/* The steps of death.h for an object whose storage stays with the caller. */
#ifndef ARC_DEATH_EMPTY_H
#define ARC_DEATH_EMPTY_H

#include "arc/object/count.h"

/* Releases what a slot held, which may be NULL or an immediate. */
ARC_INLINE void arc_release_held(const void *word) {
    if (arc_impl_is_object(word) && arc_drop(arc_impl_header(word)))
        arc_impl_destroy(word);
}

/* Step 3. */
void arc_release_slots(arc_header *object);

/* Step 3 for some entries of an object's or a value's table. */
void arc_release_fields(void *holder, const arc_field *fields, size_t count);

/* Steps 3 to 5 for a dying object; steps 3 and 5 for a live one. */
void arc_empty(arc_header *object);

/* Steps 1 to 5. */
void arc_dismantle(arc_header *object);

#endif
