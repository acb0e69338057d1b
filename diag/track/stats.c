#include "diag/track/stats.h"

#include "diag/support/map.h"
#include "diag/track/stacks.h"
#include "diag/track/state.h"

static arc_dbg_tally tiers[ARC_TIERS];
static size_t events[ARC_EVENTS]; /* atomic, and not under the mutex */
static arc_dbg_map sites;         /* a call that makes objects on two tiers is a site of each */

void arc_debug_count_event(arc_event event) {
    if (arc_dbg_settings.stats && !arc_dbg_entered.unrecorded)
        __atomic_fetch_add(&events[event], 1, __ATOMIC_RELAXED);
}

bool arc_dbg_stats_count_birth(arc_tier tier, const void *caller) {
    size_t before = sites.count;
    if (!arc_dbg_map_put(&arc_dbg_lasting, &sites, (uintptr_t)caller * ARC_TIERS + tier, &sites))
        return false;
    tiers[tier].sites += sites.count - before;
    tiers[tier].objects++;
    return true;
}

arc_dbg_stats arc_dbg_stats_now(void) {
    arc_dbg_stats stats = {.total = {arc_dbg_last_serial - arc_dbg_fork_serial, sites.count}};
    for (size_t tier = 0; tier < ARC_TIERS; tier++)
        stats.tiers[tier] = tiers[tier];
    for (size_t event = 0; event < ARC_EVENTS; event++)
        stats.events[event] = __atomic_load_n(&events[event], __ATOMIC_RELAXED);
    return stats;
}

void arc_dbg_stats_reset(void) {
    for (size_t tier = 0; tier < ARC_TIERS; tier++)
        tiers[tier] = (arc_dbg_tally){0};
    for (size_t event = 0; event < ARC_EVENTS; event++)
        __atomic_store_n(&events[event], 0, __ATOMIC_RELAXED);
    arc_dbg_arena_free(&arc_dbg_lasting, sites.pairs);
    sites = (arc_dbg_map){0};
}
