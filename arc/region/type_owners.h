/* Ending a region that has the owner of a type in it.
 *
 * An instance on the heap may be held only by the region, and so die during its end. The instance's
 * descriptor must last until then, but may be in anything that the owner holds or frees. So before
 * the region is emptied, whatever does not lead to an instance is *pinned* by an extra reference,
 * and the owners are emptied last. */
#ifndef ARC_REGION_TYPE_OWNERS_H
#define ARC_REGION_TYPE_OWNERS_H

#include "arc/base/core.h"

typedef struct arc_objects {
    arc_header **items;
    size_t count;
    size_t capacity;
    bool failed; /* some did not fit, for want of memory */
} arc_objects;

void arc_objects_add(arc_objects *list, arc_header *object);

/* All zero if there is nothing to protect. */
typedef struct arc_type_owners {
    arc_objects owners; /* in address order */
    arc_objects pinned;
} arc_type_owners;

/* Finds the instances that a region's objects reach, and pins the rest. It frees the list. It
 * faults, having changed nothing, for want of memory or if no order of deaths is safe. */
arc_type_owners arc_type_owners_protect(arc_objects region_objects);

bool arc_type_owners_include(const arc_type_owners *self, const arc_header *object);

/* Releases the pinned objects. */
void arc_type_owners_release(arc_type_owners *self);

#endif
