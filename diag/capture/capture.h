/* Reading the live set into a snapshot: in a frozen copy of the process, or else in place, under
 * arc_dbg_lock, so that no object is born or freed meanwhile. Release does it in a copy only. */
#ifndef ARC_DBG_CAPTURE_CAPTURE_H
#define ARC_DBG_CAPTURE_CAPTURE_H

#include "diag/capture/directory.h"
#include "diag/os/freeze.h"
#include "diag/snapshot/snapshot.h"
#include "diag/track/probe.h"
#include "diag/track/symbols.h"

enum {
    ARC_DBG_LABEL_SIZE = 128,
    ARC_DBG_MOST_SHUNNED = 16
};

typedef struct arc_dbg_capture_options {
    bool quiescent;   /* the program's word that no other thread is changing anything, or was at a
                         fork */
    bool has_threads; /* the process has others */
    bool others_run;  /* other threads may be changing their own and the shared objects */
    bool mid_change;  /* this thread may be changing an object, so no hook or buffer is safe */
    bool interrupted; /* a signal has caught this thread at work */
    bool any_instant; /* any thread may be in a change, and no other look will confirm this one */
    bool copy;        /* use a frozen copy, if one can be had */
    bool scan;        /* scan the copy for pointers, and take the histories from it */
    uint64_t fork_serial; /* as in the snapshot */
    const arc_os_thread *caller;
    const arc_header *held; /* or NULL: an object of which the caller's one reference is left out */

    /* For each object whose hook has ended a copy: its serial number, plus 1. */
    uint64_t shunned[ARC_DBG_MOST_SHUNNED];
    size_t shunned_count;
} arc_dbg_capture_options;

/* A snapshot, with the way back to the live objects or to their copy, which makes it a source of
 * details. All zero but for the options is ready for use. */
typedef struct arc_dbg_captured {
    arc_dbg_source source; /* first, so that its functions can find the rest */
    arc_dbg_capture_options options;
    arc_dbg_snapshot snapshot;
    arc_dbg_directory directory;
    struct arc_dbg_release_set *census; /* in Release */
    arc_dbg_map site_rows;              /* by tracking's number: the row's index, plus 1 */
    arc_dbg_symbols symbols;
    arc_os_probe probe;
    arc_os_copy copy;
    bool in_copy; /* this is the copy's side */
    bool will_scan;
    bool partial; /* a change that a thread was making has hidden some objects */
    bool locked;  /* the look is in place, and holds arc_dbg_lock */
} arc_dbg_captured;

/* Fills an empty snapshot. False for want of memory. */
bool arc_dbg_read_live_set(arc_dbg_captured *self);

/* For Debug: the row for the site that tracking knows by `number`, and the functions that add
 * details from the live set. */
uint32_t arc_dbg_add_site(arc_dbg_captured *self, uint32_t number);
ARC_HIDDEN const arc_dbg_source arc_dbg_live_source;

/* Writes the label of an object that is describable. */
void arc_dbg_describe(const arc_dbg_captured *self, uint32_t index, char label[ARC_DBG_LABEL_SIZE]);

#endif
