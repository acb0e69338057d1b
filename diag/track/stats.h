/* The tier summary and the event counters of stats=1. All under Debug's mutex. */
#ifndef ARC_DBG_STATS_H
#define ARC_DBG_STATS_H

#include "arc/base/debug_seam.h"

typedef struct arc_dbg_tally {
    size_t objects;
    size_t sites;
} arc_dbg_tally;

typedef struct arc_dbg_stats {
    arc_dbg_tally tiers[ARC_TIERS];
    arc_dbg_tally total;
    size_t events[ARC_EVENTS];
} arc_dbg_stats;

ARC_HIDDEN const char *const arc_dbg_tier_names[ARC_TIERS];
ARC_HIDDEN const char *const arc_dbg_event_names[ARC_EVENTS];

/* Counts an object made by the call that returns to `caller`. False for want of memory. */
bool arc_dbg_stats_count_birth(arc_tier tier, const void *caller);
arc_dbg_stats arc_dbg_stats_now(void);
void arc_dbg_stats_reset(void);

#endif
