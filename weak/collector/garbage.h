/* The death of a collection's garbage: the steps of arc/death/death.h, each for all of its objects
 * before the next. Each object has one more reference meanwhile, the runtime's, so none dies of an
 * edge's release. Once all are empty, any other reference is a resurrection. */
#ifndef WEAK_COLLECTOR_GARBAGE_H
#define WEAK_COLLECTOR_GARBAGE_H

#include "arc/death/death.h"
#include "arc/death/hooks.h"
#include "weak/collector/trial_deletion.h"

#include <arcrt/inline/cxx.h>

typedef struct arc_garbage {
    arc_roll first;  /* those that were candidates; the survey's rolls follow */
    uint32_t shapes; /* of all of it, or-ed together */
} arc_garbage;

/* Takes step 1 for the objects that still have tallies after a sweep. Only traverse hooks run. The
 * candidates that are left move to the front of their list, which lends the room behind them.
 *
 * If no code of the program can run, the order of the steps cannot be seen. This then takes all of
 * them, and the result is empty. */
arc_garbage arc_garbage_begin(arc_survey *survey, arc_candidates *candidates);

/* The other steps, after the ties have fired, for garbage in which no object owns another's type.
 */
void arc_garbage_end(const arc_garbage *garbage);

/* Faults unless the runtime's is the last reference. What hooks released may be waiting with one.
 */
void arc_garbage_require_unreferenced(const arc_header *object);

ARC_INLINE void arc_garbage_finalize(arc_header *object) {
    ARC_DEBUG_CALL(disturbed(object));
    arc_set_info(object, arc_info(object) | ARC_IMPL_COLLECTED);
    arc_call_hooks(ARC_HOOK_FINALIZE, object);
}

/* ---- Garbage that has owners, in owners.c ---- */

/* After a sweep: the garbage in the order that it must die in, or NULL if no owner is garbage. With
 * no memory, it abandons the survey. */
struct arc_doomed *arc_garbage_order(arc_survey *survey);

/* In place of arc_garbage_end. It frees the order. */
void arc_garbage_end_in_order(struct arc_doomed *all, size_t count);

#endif
