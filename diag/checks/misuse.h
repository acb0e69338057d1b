/* Checks on each use of an object, and the messages of their faults. */
#ifndef ARC_DBG_MISUSE_H
#define ARC_DBG_MISUSE_H

#include "diag/track/live.h"

/* The record of a live object that this thread may use; NULL for a static one; else a fault. */
arc_dbg_record *arc_dbg_require_live(const arc_header *object, const char *action);

/* Faults unless `value`, a live or static object, may be in that field of `owner`. */
void arc_dbg_require_target(const arc_header *owner, const arc_field *field,
                            const arc_header *value);

/* Under the mutex: remembers an object that is going, for the sake of a later message. */
void arc_dbg_bury(const arc_header *object, const arc_dbg_record *record);

/* Takes the mutex. An observed object is about to die: lets its observers' faults name it. */
void arc_dbg_bury_observed(const arc_header *object, const arc_dbg_record *record);

#endif
