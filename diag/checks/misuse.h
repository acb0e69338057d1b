/* Checks on each use of an object, and the messages of their faults. */
#ifndef ARC_DBG_MISUSE_H
#define ARC_DBG_MISUSE_H

#include "diag/track/live.h"
#include "diag/track/threads.h"

arc_dbg_record *arc_dbg_require_live_slowly(const arc_header *object, const char *action);

/* Whether it is a live heap object that the current call may use. False may also mean "unknown". */
ARC_INLINE bool arc_dbg_is_usable(const arc_header *object) {
    return ARC_LIKELY(arc_dbg_is_marked(object)) &&
           (arc_shared(object) ||
            ARC_LIKELY(__atomic_load_n(&arc_dbg_record_before(object)->thread, __ATOMIC_RELAXED) ==
                       arc_dbg_entered.number));
}

/* The record of a live object that this thread may use; NULL for a static one; else a fault. */
ARC_INLINE arc_dbg_record *arc_dbg_require_live(const arc_header *object, const char *action) {
    if (ARC_LIKELY(arc_dbg_is_usable(object)))
        return arc_dbg_record_before(object);
    return arc_dbg_require_live_slowly(object, action);
}

/* Faults unless `value`, a live or static object, may be in that field of `owner`. */
void arc_dbg_require_target(const arc_header *owner, const arc_field *field,
                            const arc_header *value);

#endif
