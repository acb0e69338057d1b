/* The tier summary and the event counters of stats=1. */
#ifndef ARC_DBG_STATS_H
#define ARC_DBG_STATS_H

#include "diag/snapshot/terms.h"

/* Counts an object made by the current call into the runtime. False for want of memory. */
bool arc_dbg_stats_count_birth(arc_tier tier);
arc_dbg_stats arc_dbg_stats_now(void);
void arc_dbg_stats_reset(void);

/* All atomic. */
typedef struct arc_dbg_running_totals {
    arc_dbg_tally tiers[ARC_TIERS];
    arc_atomic_u64 events[ARC_EVENTS];
} arc_dbg_running_totals;

ARC_HIDDEN arc_dbg_running_totals arc_dbg_totals;

#endif
