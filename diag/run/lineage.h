/* Which process answers for an object. A forked child answers for those that it made. If its parent
 * has ended without a report, as a daemon's does, it answers for the parent's too, and so on up. */
#ifndef ARC_DBG_RUN_LINEAGE_H
#define ARC_DBG_RUN_LINEAGE_H

#include <stdbool.h>
#include <stdint.h>

/* Once, in a process that uses arcrt. */
void arc_dbg_follow_lineage(void);

bool arc_dbg_answers_for_parent(void);

/* The serial number up to which objects are an ancestor's. Calls `inherit`, unless NULL, for each
 * ancestor that this process answers for. */
uint64_t arc_dbg_ancestors_serial(void (*inherit)(int process));

void arc_dbg_note_reported(void);

#endif
