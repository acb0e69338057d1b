/* Weak maps in a snapshot. A value is live only while both its map and its key are, which an edge
 * cannot say. So each value's edge is given to whichever of the two is less live, and the analysis
 * then needs to know nothing of maps. */
#ifndef ARC_DBG_CAPTURE_PAIRS_H
#define ARC_DBG_CAPTURE_PAIRS_H

#include "diag/capture/capture.h"

/* The field of the edge from a key to its value. */
#define ARC_DBG_KEYED_FIELD "(arc_weak_map.value)"

/* An edge from a map to a value, and the key. */
typedef struct arc_dbg_keyed_edge {
    uint32_t edge;
    uint32_t ends[2]; /* the map and the key */
    uint32_t key_step;

    /* Working state. */
    uint32_t value;
    uint32_t next[2]; /* for each end, the next link of the same object's list */
    uint8_t live_ends;
    bool key_is_later;
} arc_dbg_keyed_edge;

/* Sets the snapshot's `failed` for want of memory. */
void arc_dbg_assign_pairs(arc_dbg_captured *captured, arc_dbg_keyed_edge *pairs, size_t count);

#endif
