/* The types that tracking, snapshots and reports all speak in. */
#ifndef ARC_DBG_SNAPSHOT_TERMS_H
#define ARC_DBG_SNAPSHOT_TERMS_H

#include "arc/base/debug_seam.h"
#include "diag/support/arena.h"

/* Without debug information, `file` is the executable or library, and `line` is 0. */
typedef struct arc_dbg_frame {
    const char *function; /* "?" if unknown */
    const char *path;
    const char *file; /* the last part of the path */
    int line;
} arc_dbg_frame;

typedef ARC_DBG_VECTOR(arc_dbg_frame) arc_dbg_frames;

/* What happened to an object's count. */
typedef enum arc_dbg_change {
    ARC_DBG_MADE,
    ARC_DBG_RETAINED,
    ARC_DBG_STORED,
    ARC_DBG_RELEASED,
    ARC_DBG_RELEASED_BY_FIELD
} arc_dbg_change;

/* How many objects were made, and by how many call instructions. */
typedef struct arc_dbg_tally {
    size_t objects;
    size_t sites;
} arc_dbg_tally;

typedef struct arc_dbg_stats {
    arc_dbg_tally tiers[ARC_TIERS];
    arc_dbg_tally total;
    size_t events[ARC_EVENTS];
} arc_dbg_stats;

#endif
