#include "diag/track/stats.h"

#include "diag/support/map.h"
#include "diag/track/stacks.h"
#include "diag/track/state.h"

arc_dbg_running_totals arc_dbg_totals;

/* Atomic. */
static arc_dbg_index *sites; /* a call that makes objects on two tiers is a site of each */

void arc_debug_count_event(arc_event event) {
    if (ARC_UNLIKELY(arc_dbg_settings.stats) && !arc_dbg_entered.unrecorded)
        __atomic_fetch_add(&arc_dbg_totals.events[event], 1, __ATOMIC_RELAXED);
}

/* No two keys have the same hash. */
bool arc_dbg_stats_count_birth(arc_tier tier) {
    uint64_t hash = arc_dbg_mix(0, (uint64_t)arc_dbg_current_site(1) * ARC_TIERS + tier);
    arc_dbg_index *index = arc_dbg_keep_in(&sites, sizeof *sites);
    if (!index)
        return false;
    if (!arc_dbg_index_find(index, hash, NULL, NULL, NULL)) {
        arc_dbg_link *added = arc_dbg_keep(sizeof *added);
        if (!added)
            return false;
        if (arc_dbg_index_find(index, hash, NULL, NULL, added) == added)
            __atomic_fetch_add(&arc_dbg_totals.tiers[tier].sites, 1, __ATOMIC_RELAXED);
    }
    __atomic_fetch_add(&arc_dbg_totals.tiers[tier].objects, 1, __ATOMIC_RELAXED);
    return true;
}

arc_dbg_stats arc_dbg_stats_now(void) {
    arc_dbg_stats stats = {0};
    for (size_t tier = 0; tier < ARC_TIERS; tier++) {
        stats.tiers[tier] =
            (arc_dbg_tally){__atomic_load_n(&arc_dbg_totals.tiers[tier].objects, __ATOMIC_RELAXED),
                            __atomic_load_n(&arc_dbg_totals.tiers[tier].sites, __ATOMIC_RELAXED)};
        stats.total.objects += stats.tiers[tier].objects;
        stats.total.sites += stats.tiers[tier].sites;
    }
    for (size_t event = 0; event < ARC_EVENTS; event++)
        stats.events[event] = __atomic_load_n(&arc_dbg_totals.events[event], __ATOMIC_RELAXED);
    return stats;
}

void arc_dbg_stats_reset(void) {
    for (size_t tier = 0; tier < ARC_TIERS; tier++) {
        __atomic_store_n(&arc_dbg_totals.tiers[tier].objects, 0, __ATOMIC_RELAXED);
        __atomic_store_n(&arc_dbg_totals.tiers[tier].sites, 0, __ATOMIC_RELAXED);
    }
    for (size_t event = 0; event < ARC_EVENTS; event++)
        __atomic_store_n(&arc_dbg_totals.events[event], 0, __ATOMIC_RELAXED);
    __atomic_store_n(&sites, NULL, __ATOMIC_RELAXED);
}
