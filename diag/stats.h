/* The tier summary and the event counters of stats=1. All under Debug's mutex. */
#ifndef DIAG_STATS_H
#define DIAG_STATS_H

#include "arc/debug.h"

typedef struct diag_tally {
    size_t objects;
    size_t sites;
} diag_tally;

typedef struct diag_stats {
    diag_tally tiers[ARC_TIERS];
    diag_tally total;
    size_t events[ARC_EVENTS];
} diag_stats;

ARC_HIDDEN const char *const diag_tier_names[ARC_TIERS];
ARC_HIDDEN const char *const diag_event_names[ARC_EVENTS];

/* Counts an object made by the call that returns to `caller`. False for want of memory. */
bool diag_stats_count_birth(arc_tier tier, const void *caller);
diag_stats diag_stats_now(void);
void diag_stats_reset(void);

#endif
