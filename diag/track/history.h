/* history=: for each object of the chosen types, its retains and releases, counted by call site. */
#ifndef ARC_DBG_HISTORY_H
#define ARC_DBG_HISTORY_H

#include "arc/base/debug_seam.h"
#include "diag/snapshot/terms.h"
#include "diag/track/live.h"

/* Further sites of one object share an entry, which bounds its memory at 4 KiB. */
enum {
    ARC_DBG_HISTORY_SITES = 64
};

/* Inside a gate, as the object is born. False for want of memory. */
bool arc_dbg_history_begin(const arc_dbg_record *record);

void arc_dbg_history_note(const arc_dbg_record *record, int change, arc_holder holder);

/* Inside a gate, as the object goes. */
void arc_dbg_history_forget(const arc_dbg_record *record);

/* The same for an object that has died. The histories of the latest few are kept for faults. */
void arc_dbg_history_bury(const arc_header *object, const arc_dbg_record *record);

typedef struct arc_dbg_history_entry {
    arc_atomic_i64 times; /* negative for releases */
    arc_dbg_change what;
    uint32_t site; /* 0 for the sites that did not fit */
} arc_dbg_history_entry;

/* Under arc_dbg_lock. Calls `action` for each entry of an object's history, starting with its
 * birth. */
void arc_dbg_history_each(const arc_dbg_record *record,
                          void (*action)(arc_dbg_history_entry entry, void *context),
                          void *context);

/* Copies the history of the latest object that died at this address and was made at this site, less
 * its birth. Returns how many entries that is: 0 if the history is not kept. */
size_t arc_dbg_history_of_dead(const arc_header *object, uint32_t site,
                               arc_dbg_history_entry entries[ARC_DBG_HISTORY_SITES + 1]);

#endif
