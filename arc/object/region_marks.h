/* What the rest of the runtime notes for the sake of a region's end (see arc/region/region.c). */
#ifndef ARC_OBJECT_REGION_MARKS_H
#define ARC_OBJECT_REGION_MARKS_H

#include "arc/object/storage.h"

/* Whether a region puts an object of this size in a page, or in storage of its own. */
ARC_INLINE bool arc_region_uses_page(size_t size) {
    return !ARC_DEBUG && size <= ARC_PAGE_SIZE - ARC_PAGE_HEADER && !arc_heap_is_watched();
}

/* A closed region ends without a look at the objects in a page that has no observed one. */
ARC_INLINE void arc_region_note_observed(const arc_header *object) {
    if (arc_region_uses_page(object->type->size))
        arc_page_of(object)->marked = true;
}

/* Atomic. Whether a type whose owner is in a region has ever been prepared or had an instance. */
ARC_HIDDEN bool arc_regions_own_types;

#endif
