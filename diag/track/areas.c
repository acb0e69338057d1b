#include "diag/track/areas.h"

#include "arc/base/debug_seam.h"
#include "diag/support/map.h"

arc_dbg_area arc_dbg_areas[ARC_DBG_MOST_AREAS];

void arc_debug_area_taken(const void *start, size_t size) {
    for (size_t i = 0; start && i < ARC_DBG_MOST_AREAS; i++) {
        uint64_t unused = __atomic_load_n(&arc_dbg_areas[i].hidden_start, __ATOMIC_RELAXED);
        if (!unused && __atomic_compare_exchange_n(&arc_dbg_areas[i].hidden_start, &unused,
                                                   arc_dbg_hide(start), false, __ATOMIC_ACQUIRE,
                                                   __ATOMIC_RELAXED)) {
            __atomic_store_n(&arc_dbg_areas[i].size, size, __ATOMIC_RELAXED);
            return;
        }
    }
}

void arc_debug_area_given_back(const void *start) {
    for (size_t i = 0; i < ARC_DBG_MOST_AREAS; i++) {
        if (__atomic_load_n(&arc_dbg_areas[i].hidden_start, __ATOMIC_RELAXED) ==
            arc_dbg_hide(start)) {
            __atomic_store_n(&arc_dbg_areas[i].size, 0, __ATOMIC_RELAXED);
            __atomic_store_n(&arc_dbg_areas[i].hidden_start, 0, __ATOMIC_RELEASE);
            return;
        }
    }
}

size_t arc_dbg_list_areas(arc_os_bounds areas[ARC_DBG_MOST_AREAS]) {
    size_t count = 0;
    for (size_t i = 0; i < ARC_DBG_MOST_AREAS; i++) {
        uintptr_t start = (uintptr_t)arc_dbg_unhide(arc_dbg_areas[i].hidden_start);
        if (arc_dbg_areas[i].size)
            areas[count++] = (arc_os_bounds){start, start + arc_dbg_areas[i].size};
    }
    return count;
}
