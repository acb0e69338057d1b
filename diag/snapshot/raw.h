/* A snapshot's *raw* form: its summary, and then each table as a count and the rows' bytes. Only
 * the build that wrote it can read it. Neither function allocates, except from the snapshot's
 * arena. */
#ifndef ARC_DBG_SNAPSHOT_RAW_H
#define ARC_DBG_SNAPSHOT_RAW_H

#include "diag/snapshot/snapshot.h"

/* `move` moves all of the bytes through the descriptor, or returns false. */
bool arc_dbg_write_raw(const arc_dbg_snapshot *self, int descriptor,
                       bool (*move)(int descriptor, const void *bytes, size_t size));

/* Fills an empty snapshot, to which details can then be added. False if the bytes end early, or
 * for want of memory, which sets `failed`. */
bool arc_dbg_read_raw(arc_dbg_snapshot *self, int descriptor,
                      bool (*move)(int descriptor, void *bytes, size_t size));

#endif
