/* When arc_collect_if_due collects.
 *
 * New candidates are in the *nursery*. A *young* collection looks at those and at the survivors of
 * the one before, and stops at *old* candidates, which have survived twice. A *full* one looks at
 * all. Allocation pays for both: its measures are candidates, the heap's bytes, and *outside*
 * bytes, which are those of malloc's buffers and of extra_size. The last are known only from
 * looking.
 *
 * Every threshold is worked out afresh from the last collection of its kind. */
#ifndef WEAK_COLLECTOR_SCHEDULE_H
#define WEAK_COLLECTOR_SCHEDULE_H

#include "arc/base/core.h"

/* What a collection saw. */
typedef struct arc_findings {
    size_t candidates; /* seats, at its start */
    size_t survivors;
    size_t work;
    size_t outside;
    size_t dead_outside; /* the garbage's part of that, if the whole is worth knowing about */
} arc_findings;

#define ARC_MUCH_OUTSIDE ((size_t)64 << 10)

/* Whether these outside bytes matter beside the heap's own, for that many candidates. */
ARC_INLINE bool arc_is_heavy(size_t outside, size_t candidates) {
    return outside >= ARC_MUCH_OUTSIDE + candidates * 64;
}

typedef struct arc_schedule {
    bool incremental;

    size_t nursery;          /* in candidates, as survival alone would have it */
    size_t young_candidates; /* at which a young collection is due */
    size_t young_bytes;      /* likewise */
    size_t young_floor;      /* the fewest heap bytes since the last */
    size_t young_outside;    /* an estimate of the outside bytes since */
    unsigned skips, backoff; /* young collections to leave out, after fruitless ones */

    size_t full_floor;
    size_t full_outside; /* live at the last full collection */
    size_t full_work;
    bool full_was_fruitless;
    size_t old_outside; /* that young collections have found live since, perhaps repeatedly */
    size_t repeats;     /* how many times over they did so before */
    size_t promoted;
    size_t added;
    size_t refusals; /* the heap's count of them */
} arc_schedule;

void arc_schedule_init(arc_schedule *self, bool incremental);

/* Takes note of the heap's bytes, and returns the number at which to ask again. */
size_t arc_schedule_update(arc_schedule *self, size_t live);

bool arc_young_bytes_are_due(const arc_schedule *self, size_t live);
bool arc_full_is_due(const arc_schedule *self, size_t live);

/* Whether the heap's limit is too near to wait for slices. */
bool arc_full_is_urgent(const arc_schedule *self, size_t live);

/* The work that a pass over that many candidates owes for the heap's growth. */
size_t arc_pass_work_for(const arc_schedule *self, size_t grown, size_t candidates);

/* Whether a young collection of that many candidates is left out, and they become old at once. */
bool arc_schedule_skips(arc_schedule *self, size_t candidates);

/* Call these afterwards. The young collection was left out if `seen` is NULL. `floor` is the bytes
 * that the full one left of those that it began with. */
void arc_schedule_young(arc_schedule *self, const arc_findings *seen, size_t live_before);
void arc_schedule_full(arc_schedule *self, const arc_findings *seen, size_t floor);

#endif
