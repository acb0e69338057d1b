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
    arc_seat_list blocks; /* that have garbage and nothing else, with their nodes */
    arc_seat_list leaves; /* that a hook might keep */
    uint32_t order;
    bool has_later_cycles;
    bool has_owners;
    bool threads_stopped;
    bool failed;  /* for want of memory, so the garbage is left for another time */
    size_t count; /* of its objects */
} arc_garbage;

/* Takes a block of a graph that was ordered in one go. Its live candidates move to `to`. */
void arc_garbage_add_block(arc_garbage *garbage, arc_seat_block *block, arc_seat_list *to);

/* Once it has all such blocks that have garbage: takes step 1 for the first set. No hook but
 * traverse runs. Returns the garbage's outside bytes if it is to `weigh` them. */
size_t arc_garbage_begin(arc_garbage *garbage, const arc_graph *graph, bool weigh);

/* Runs the deaths, after the graph has been freed. Returns how many objects died. */
size_t arc_garbage_kill(arc_garbage *garbage);

/* Leaves the candidates that were kept in `blocks`. */
void arc_garbage_end(arc_garbage *garbage);

/* Whether shared objects are the collector's to judge now. */
ARC_INLINE bool arc_may_collect_shared(bool threads_stopped) {
    return threads_stopped || arc_impl_is_single_threaded();
}

#endif
