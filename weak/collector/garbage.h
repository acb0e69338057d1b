/* The death of a collection's garbage, as a set (arc/death/set.h). */
#ifndef WEAK_COLLECTOR_GARBAGE_H
#define WEAK_COLLECTOR_GARBAGE_H

#include "arc/death/set.h"
#include "weak/collector/trial_deletion.h"

typedef struct arc_garbage {
    arc_set set;
    arc_survey *survey;
    arc_roll first; /* after step 1, those that were candidates; the survey's rolls follow */
} arc_garbage;

/* After a sweep: the objects that still have tallies. With no memory, it abandons the survey. */
arc_garbage arc_garbage_of(arc_survey *survey);

/* Takes step 1 for them. Only traverse hooks run. The candidates that are left move to the front of
 * their list, which lends the room behind them. arc_set_kill takes the other steps.
 *
 * If no code of the program can run, the order of the steps cannot be seen. This then takes all of
 * them, and leaves the set empty. */
void arc_garbage_begin(arc_garbage *garbage, arc_candidates *candidates);

#endif
