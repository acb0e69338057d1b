/* A snapshot as bytes, which docs/snapshots.md specifies. Writing needs nothing but the C library,
 * and neither allocates nor takes a lock. */
#ifndef ARC_DBG_SNAPSHOT_FILE_H
#define ARC_DBG_SNAPSHOT_FILE_H

#include "diag/snapshot/snapshot.h"

/* `move` moves all of the bytes through the descriptor, or returns false. */
bool arc_dbg_encode(const arc_dbg_snapshot *self, int descriptor,
                    bool (*move)(int descriptor, const void *bytes, size_t size));

/* Writes a file of mode 0600, which replaces `path` only once it is whole; or writes to the stream
 * that `path` names. False, with errno set, on failure. The file gets only the details that the
 * snapshot has. */
bool arc_dbg_save(const arc_dbg_snapshot *self, const char *path);

/* Sets the summary's time, and its resident memory from the process's `statm` file in /proc. */
void arc_dbg_note_process(arc_dbg_snapshot *self, const char *statm);

/* The two readers fill an empty snapshot, to which details can then be added. Each returns NULL, or
 * a phrase that says why the bytes were refused. Want of memory also sets `failed`.
 *
 * arc_dbg_decode trusts the rows, and reads no more than `most` bytes. arc_dbg_load checks every
 * row, so that the analysis is safe with any snapshot that it accepts. */
const char *arc_dbg_decode(arc_dbg_snapshot *self, int descriptor,
                           bool (*move)(int descriptor, void *bytes, size_t size), uint64_t most);
const char *arc_dbg_load(arc_dbg_snapshot *self, int descriptor);

/* NULL if every index and value is in range; or else a phrase that names the table at fault. */
const char *arc_dbg_find_damage(const arc_dbg_snapshot *self);

#endif
