/* A snapshot as bytes, which docs/formats.md specifies. Writing needs nothing but the C library,
 * and neither allocates nor takes a lock. */
#ifndef ARC_DBG_SNAPSHOT_FILE_H
#define ARC_DBG_SNAPSHOT_FILE_H

#include "diag/snapshot/snapshot.h"

/* Moves all of the bytes through the descriptor, or returns false. */
typedef bool arc_dbg_mover(int descriptor, const void *bytes, size_t size);

bool arc_dbg_encode(const arc_dbg_snapshot *self, int descriptor, arc_dbg_mover *move);

/* The same, but `supply` writes the rows of each table that has a count and no items. */
bool arc_dbg_encode_with(const arc_dbg_snapshot *self, int descriptor, arc_dbg_mover *move,
                         bool (*supply)(const void *table, int descriptor, void *context),
                         void *context);

/* Each writes a file of mode 0600, which replaces `path` only once it is whole; or writes to the
 * stream that `path` names. False, with errno set, on failure. The second passes on a snapshot as
 * `receive` reads it from `source`, a piece at a time, and sets errno to 0 if that fails. */
bool arc_dbg_save(const arc_dbg_snapshot *self, const char *path);
bool arc_dbg_save_stream(int source, bool (*receive)(int source, void *bytes, size_t size),
                         const char *path);

/* Sets the time, and the resident memory from the process's `statm` file in /proc. */
void arc_dbg_note_process(arc_dbg_summary *summary, const char *statm);

/* The two readers fill an empty snapshot, to which names can then be added. Each returns NULL, or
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
