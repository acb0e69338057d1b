/* The inside of a collector.
 *
 *   seats.h           where the candidates are
 *   trial_deletion.h  finding garbage among some of them
 *   garbage.h         its death
 *   collection.c      young and full collections, at once or in slices
 *   schedule.h        when they are due */
#ifndef WEAK_COLLECTOR_COLLECTOR_H
#define WEAK_COLLECTOR_COLLECTOR_H

#include "arc/os/lock.h"
#include "weak/collector/schedule.h"
#include "weak/collector/trial_deletion.h"

/* A *pass* is a full collection in slices. */
typedef struct arc_pass {
    arc_graph *graph; /* NULL if there is none */
    arc_findings findings;
    size_t floor; /* the heap's bytes at its start, less what it has freed */
    size_t paid;  /* the heap's bytes at the last call */
    size_t debt;  /* of work */
} arc_pass;

struct arc_collector {
    arc_header arc;
    /* arc_collect_if_due has nothing to do until this many more candidates have been added, or the
     * heap has that many bytes. */
    ptrdiff_t countdown; /* atomic where other threads may be adding */
    size_t due_bytes;
    arc_seat_list nursery;

    arc_seat_list aged; /* the survivors of one young collection */
    arc_seat_list old;
    arc_seats seats;
    size_t sift_at; /* the nursery's length at which adding first drops its dead */
    arc_spin lock;  /* taken only if the collector is shared */
    bool threads_stopped;
    bool incremental;

    arc_schedule schedule;
    size_t stride; /* what the countdown started from */
    arc_pass pass;
    struct arc_runner *runners; /* the contexts that are in a collection */
    uint64_t collections, full_collections, freed, scanned;
};

/* Threads may add to a shared collector at any time, also while a collection's hooks run. */
void arc_collector_lock(arc_collector *collector);
void arc_collector_unlock(arc_collector *collector);

/* Each returns the number of objects that it freed. The first ends any pass. */
size_t arc_collect_fully(arc_collector *collector);
size_t arc_collect_young(arc_collector *collector);

void arc_pass_begin(arc_collector *collector);
size_t arc_pass_slice(arc_collector *collector, size_t budget);
void arc_pass_abandon(arc_collector *collector);

#endif
