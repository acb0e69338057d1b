/* history=: for each object of the chosen types, its retains and releases, counted by call site. */
#ifndef ARC_DBG_HISTORY_H
#define ARC_DBG_HISTORY_H

#include "arc/base/debug_seam.h"
#include "diag/track/live.h"
#include "diag/track/symbols.h"

/* Further sites of one object share an entry, which bounds its memory at about 1.5 KiB. */
enum {
    ARC_DBG_HISTORY_SITES = 64
};

/* Takes the mutex. */
void arc_dbg_history_note(const arc_dbg_record *record, int change, arc_holder holder);

/* The rest are under the mutex. */
void arc_dbg_history_forget(const arc_dbg_record *record);

typedef struct arc_dbg_balance {
    const char *what;  /* "made", "retained", "stored", "released" or "released by a field" */
    int64_t times;     /* negative for releases */
    int64_t left;      /* how many of those found no partner, with the same sign */
    arc_dbg_frames at; /* empty for the sites that did not fit */
} arc_dbg_balance;

typedef ARC_DBG_VECTOR(arc_dbg_balance) arc_dbg_ledger;

/* Pairs off the history of an object that `edges` fields point to. False for want of memory. */
bool arc_dbg_history_balance(arc_dbg_symbols *symbols, const arc_dbg_record *record, size_t edges,
                             arc_dbg_ledger *ledger);

#endif
