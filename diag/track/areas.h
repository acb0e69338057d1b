/* The runtime's own memory: the heap's areas, the registry of observers, and Debug's tables. The
 * pointers there are stale or own nothing, so the scan for lost objects leaves that memory out. */
#ifndef ARC_DBG_TRACK_AREAS_H
#define ARC_DBG_TRACK_AREAS_H

#include "arc/base/core.h"
#include "diag/os/inspect.h"

/* Further areas are scanned, which can only make more objects reachable. */
enum {
    ARC_DBG_MOST_AREAS = 1 << 15
};

/* Atomic. An unused entry has no start, and one that is being filled has no size. */
typedef struct arc_dbg_area {
    arc_atomic_u64 hidden_start;
    size_t size;
} arc_dbg_area;

ARC_HIDDEN arc_dbg_area arc_dbg_areas[ARC_DBG_MOST_AREAS];

/* In frozen memory. Fills in the areas, in no order, and returns how many there are. */
size_t arc_dbg_list_areas(arc_os_bounds areas[ARC_DBG_MOST_AREAS]);

#endif
