/* The audit: a check that each clear hook releases exactly what its traverse hook reports.
 *
 * A finalizer may free what traverse reads, and so may the clear hook of another level of the type
 * (a level is the type itself, or one of its bases). So every level is traversed once, before the
 * first of those hooks runs, and each clear is later held to that list. A finalizer may also change
 * the edges, so the audit draws no conclusion about an edge that it could have changed. */
#ifndef ARC_DBG_CHECKS_AUDIT_H
#define ARC_DBG_CHECKS_AUDIT_H

#include "arc/base/debug_seam.h"
#include "diag/track/live.h"
#include "diag/track/threads.h"

/* The object's death begins. Faults if a traverse hook reports an edge and has no clear. */
void arc_dbg_audit_dying(const arc_header *object, const arc_dbg_record *record);

/* A count changed, or an object died, during `hook`, which has an audit. */
void arc_dbg_audit_note_count(const arc_dbg_open_hook *hook, const arc_header *object,
                              const arc_dbg_record *record, int change, arc_holder holder);
void arc_dbg_audit_note_death(const arc_dbg_open_hook *hook, const arc_dbg_record *record);

/* Frees what a context that is ending still has. */
void arc_dbg_audits_discard(arc_dbg_audits *audits);

#endif
