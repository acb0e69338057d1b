/* The runtime's own memory: the heap's areas, the registry of observers, and Debug's tables. The
 * pointers there are stale or own nothing, so the scan for lost objects leaves that memory out. */
#ifndef ARC_DBG_TRACK_AREAS_H
#define ARC_DBG_TRACK_AREAS_H

#include "diag/os/inspect.h"

/* Further areas are scanned, which can only make more objects reachable. */
enum {
    ARC_DBG_MOST_AREAS = 1 << 15
};

/* In a frozen copy. Fills in the areas, in no order, and returns how many there are. */
size_t arc_dbg_list_areas(arc_os_bounds areas[ARC_DBG_MOST_AREAS]);

#endif
