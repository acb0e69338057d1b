/* The *area map* records which addresses are in the pools' areas, so that a snapshot can find them
 * all. It takes no lock. */
#ifndef ARC_HEAP_AREA_MAP_H
#define ARC_HEAP_AREA_MAP_H

#include "arc/heap/source.h"

/* All of the map's state, which arc-leaks reads from outside. */
ARC_HIDDEN struct arc_area_sheet *arc_area_sheets;

/* False for want of memory. */
bool arc_area_map_add(arc_range area, bool has_pages);
void arc_area_map_remove(arc_range area);

/* Whether the address is in an area; and in one that is cut into pages. */
bool arc_area_map_has(const void *address);
bool arc_area_map_has_page(const void *address);

/* Notes that pages are being discarded at this address, which is in a chunk that the caller holds.
 * Returns the area if they are its first, and otherwise nothing. */
arc_range arc_area_map_note_hole(const void *address);

/* In order of address. */
void arc_area_map_each(void (*visit)(arc_range area, bool has_pages, void *context), void *context);

#endif
