#include "weak/collector/schedule.h"

#include "arc/heap/usage.h"

enum {
    LEAST_NURSERY = 1792,
    GREATEST_NURSERY = 16 << 10,
    GREATEST_INCREMENTAL_NURSERY = 4 << 10,
    FIRST_NURSERY = 16, /* until something is known of what a candidate weighs */
    MOST_SKIPS = 7,
    WORK_PER_CANDIDATE = 16,
    BYTES_PER_CANDIDATE = 512,
    BYTES_PER_WORK = 8,
    LEAST_FULL_GROWTH = 2 << 20,
    LEAST_PROMOTED = 256,
    MOST_REPEATS = 16,
    PASS_HURRY = 128, /* about 8 of work for each candidate, within a sixteenth of the room */
    /* Even if nothing grows, a full collection is due after this many candidates for each unit of
     * its work. So what it last saw cannot govern for ever. */
    CANDIDATES_PER_FULL_WORK = 8,
    UPDATE_BYTES = 64 << 10
};

void arc_schedule_init(arc_schedule *self, bool incremental) {
    size_t live = arc_usage_charged();
    *self = (arc_schedule){.nursery = LEAST_NURSERY,
                           .incremental = incremental,
                           .young_candidates = FIRST_NURSERY,
                           .young_bytes = (size_t)LEAST_NURSERY * BYTES_PER_CANDIDATE,
                           .young_floor = live,
                           .full_floor = live,
                           .repeats = 1,
                           .refusals = arc_usage_refusals()};
}

/* The bytes that the limit left after the last full collection. */
static size_t room_under_limit(const arc_schedule *self) {
    return arc_max(arc_excess(arc_usage_ceiling(), self->full_floor), (size_t)2 * ARC_CREDIT);
}

size_t arc_schedule_update(arc_schedule *self, size_t live) {
    self->young_floor = arc_min(self->young_floor, live);
    self->full_floor = arc_min(self->full_floor, live);
    return live + arc_min(UPDATE_BYTES, arc_excess(arc_usage_ceiling(), live) / 16);
}

bool arc_young_bytes_are_due(const arc_schedule *self, size_t live) {
    size_t grown = live - self->young_floor;
    return grown + self->young_outside >= self->young_bytes || grown >= room_under_limit(self) / 8;
}

bool arc_full_is_urgent(const arc_schedule *self, size_t live) {
    return arc_excess(live, self->full_floor) >= room_under_limit(self) / 3 ||
           self->refusals != arc_usage_refusals();
}

/* Under a limit it must end before it becomes urgent. */
size_t arc_pass_work_for(const arc_schedule *self, size_t grown, size_t candidates) {
    uint64_t hurried = (uint64_t)grown * candidates / (room_under_limit(self) / PASS_HURRY);
    return grown / BYTES_PER_WORK + (size_t)(hurried < SIZE_MAX / 4 ? hurried : SIZE_MAX / 4);
}

/* A full collection waits for the heap to double. A pass starts sooner, since it takes time and
 * memory. Either waits half as long again while no collection of any kind finds much. */
static size_t allowed_growth(const arc_schedule *self) {
    size_t growth = self->full_floor + self->full_outside;
    growth -= self->incremental ? growth / 4 : 0;
    growth += self->full_was_fruitless && self->backoff ? growth / 2 : 0;
    return arc_max(growth, LEAST_FULL_GROWTH);
}

bool arc_full_is_due(const arc_schedule *self, size_t live) {
    size_t grown = arc_excess(live, self->full_floor);
    return grown + self->old_outside / self->repeats >= allowed_growth(self) ||
           self->promoted / 2 >= arc_max(self->full_work, LEAST_PROMOTED) ||
           self->added / CANDIDATES_PER_FULL_WORK >= arc_max(self->full_work, GREATEST_NURSERY) ||
           grown >= room_under_limit(self) / 4 || self->refusals != arc_usage_refusals();
}

/* Candidates that own much outside the heap are always looked at. */
bool arc_schedule_skips(arc_schedule *self, size_t candidates) {
    if (!self->skips || candidates < self->nursery / 2 ||
        arc_is_heavy(self->young_outside, candidates))
        return false;
    self->skips--;
    self->promoted += candidates;
    self->old_outside += self->young_outside;
    return true;
}

/* The nursery grows while much of it survives. `unpaid` is work beyond what was allocated, as when
 * new candidates refer to one huge object; the next collection waits until it has been paid for. */
void arc_schedule_young(arc_schedule *self, const arc_findings *seen, size_t live_before) {
    size_t unpaid = 0;
    size_t most = 4 * self->young_candidates;
    if (seen) {
        if (seen->survivors > seen->candidates / 4)
            self->nursery =
                arc_min(2 * self->nursery,
                        self->incremental ? GREATEST_INCREMENTAL_NURSERY : GREATEST_NURSERY);
        else if (seen->survivors < seen->candidates / 32)
            self->nursery = arc_max(self->nursery / 2, LEAST_NURSERY);
        bool fruitless = seen->candidates - seen->survivors < seen->candidates / 16 &&
                         seen->candidates >= LEAST_NURSERY &&
                         seen->outside < seen->candidates * BYTES_PER_CANDIDATE;
        self->skips = self->backoff = fruitless ? (2 * self->backoff + 1) & MOST_SKIPS : 0;
        size_t allocated = arc_excess(live_before, self->young_floor) + seen->dead_outside;
        unpaid = arc_excess(seen->work, (seen->candidates + LEAST_NURSERY) * WORK_PER_CANDIDATE +
                                            allocated / sizeof(void *));
        self->old_outside += arc_excess(seen->outside, seen->dead_outside);
        most = arc_max(most, unpaid);
    }
    size_t candidates = arc_max(self->nursery, unpaid / WORK_PER_CANDIDATE);
    self->young_bytes = arc_max(self->nursery * BYTES_PER_CANDIDATE, unpaid * BYTES_PER_WORK);
    if (seen && self->young_bytes && seen->dead_outside > self->young_bytes)
        most = arc_min(most, seen->candidates / (seen->dead_outside / self->young_bytes) + 1);
    self->young_candidates = arc_min(candidates, most);
    self->young_floor = arc_usage_charged();
    self->young_outside = 0;
}

void arc_schedule_full(arc_schedule *self, const arc_findings *seen, size_t floor) {
    size_t outside_grown = arc_excess(seen->outside, self->full_outside) + ARC_MUCH_OUTSIDE;
    self->repeats = arc_min(arc_max(self->old_outside / outside_grown, 1), MOST_REPEATS);
    self->full_outside = arc_excess(seen->outside, seen->dead_outside);
    self->full_floor = arc_min(floor, arc_usage_charged());
    size_t live_share = seen->candidates / (seen->survivors + 1) + 1;
    self->full_work = arc_max(seen->survivors, seen->work / live_share / 2);
    self->full_was_fruitless =
        arc_excess(seen->candidates, seen->survivors) < seen->candidates / 16;
    self->old_outside = self->promoted = self->added = 0;
    self->refusals = arc_usage_refusals();
    self->young_candidates = arc_min(self->young_candidates, self->nursery);
    self->young_bytes = self->nursery * BYTES_PER_CANDIDATE;
    self->young_floor = arc_usage_charged();
    self->young_outside = 0;
}
