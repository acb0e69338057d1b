/* Reading the live set into a snapshot. All of it is under Debug's mutex, so that no object is born
 * or freed meanwhile. */
#ifndef ARC_DBG_CAPTURE_CAPTURE_H
#define ARC_DBG_CAPTURE_CAPTURE_H

#include "diag/snapshot/snapshot.h"
#include "diag/track/probe.h"
#include "diag/track/symbols.h"

typedef struct arc_dbg_capture_options {
    bool quiescent;  /* the program's word that no other thread is changing anything, or was at a
                        fork */
    bool others_run; /* other threads may be changing their own and the shared objects */
    bool mid_change; /* this thread may be changing an object, so no hook or buffer is safe */
    const arc_header *held; /* or NULL: an object of which the caller's one reference is left out */
} arc_dbg_capture_options;

/* A snapshot, with the way back to the live objects that makes it a source of details. The way
 * back is good until the mutex is given up. All zero but for the options is ready for use. */
typedef struct arc_dbg_captured {
    arc_dbg_source source; /* first, so that its functions can find the rest */
    arc_dbg_capture_options options;
    arc_dbg_snapshot snapshot;
    arc_header **addresses; /* of each object */
    arc_dbg_map site_rows;  /* by tracking's number: the row's index, plus 1 */
    arc_dbg_symbols symbols;
    arc_os_probe probe;
} arc_dbg_captured;

/* Takes the snapshot, in place of any earlier one. False for want of memory. */
bool arc_dbg_take_snapshot(arc_dbg_captured *self);
void arc_dbg_captured_free(arc_dbg_captured *self);

/* The index of the object at this address, or ARC_DBG_NONE. */
uint32_t arc_dbg_index_of(const void *address);

/* For capture.c: the row for the site that tracking knows by `number`, and the functions that add
 * details. */
uint32_t arc_dbg_add_site(arc_dbg_captured *self, uint32_t number);
ARC_HIDDEN const arc_dbg_source arc_dbg_live_source;

#endif
