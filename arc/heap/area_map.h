/* The *atlas* records which addresses are in the pools' areas, so that a census can find them all.
 * It takes no lock. */
#ifndef ARC_HEAP_AREA_MAP_H
#define ARC_HEAP_AREA_MAP_H

#include "arc/heap/source.h"

/* False for want of memory. */
bool arc_atlas_add(arc_range area, bool has_pages);
void arc_atlas_remove(arc_range area);

/* Whether the address is in an area that is cut into pages. */
bool arc_atlas_has_page(const void *address);

/* In order of address. */
void arc_atlas_each(void (*visit)(arc_range area, bool has_pages, void *context), void *context);

#endif
