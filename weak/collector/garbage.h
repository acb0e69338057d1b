/* The death of a graph's garbage.
 *
 * The cycles that no other garbage owns die first, as one set (arc/death/set.h). What hangs from
 * them dies by counting, and their hooks may keep it or change it. So each later cycle is examined
 * again when its turn comes, and dies as a set only if nothing else refers to it then. */
#ifndef WEAK_COLLECTOR_GARBAGE_H
#define WEAK_COLLECTOR_GARBAGE_H

#include "arc/death/set.h"
#include "weak/collector/trial_deletion.h"

typedef struct arc_garbage {
    arc_seats *seats;
    arc_set set;
    /* The rest of the garbage, in order. Each node's tally numbers its cycle, or is 0 for none. */
    arc_seat_list owned;
    bool has_later_cycles;
    bool has_owners;
    bool threads_stopped;
    size_t freed; /* objects that are sure to die, and have no seat in `owned` */
} arc_garbage;

/* Takes the garbage out of a graph that was ordered in one go, and takes step 1 for the first set.
 * No hook but traverse runs. With no memory, the garbage is left for another time. */
void arc_garbage_take(arc_garbage *garbage, arc_graph *graph);

/* Runs the deaths, after the graph has been freed. Returns how many objects died. */
size_t arc_garbage_kill(arc_garbage *garbage);

/* Leaves the candidates that were kept in `owned`. */
void arc_garbage_end(arc_garbage *garbage);

/* Whether shared objects are the collector's to judge now. */
ARC_INLINE bool arc_may_collect_shared(bool threads_stopped) {
    return threads_stopped || arc_impl_is_single_threaded();
}

#endif
