#include "arc/heap/retention.h"

#include "arc/os/memory.h"

enum {
    SOON = 60000,         /* milliseconds */
    LEAST_PATIENCE = 3000 /* the same */
};

bool arc_memory_is_kept __attribute__((aligned(64)));

#define GET(member) __atomic_load_n(&self->member, __ATOMIC_RELAXED)
#define SET(member, value) __atomic_store_n(&self->member, value, __ATOMIC_RELAXED)

static size_t returned_of_late(const arc_retention *self) {
    size_t returned = GET(returned);
    return returned && arc_os_milliseconds() <= GET(returned_at) + SOON ? returned : 0;
}

void arc_retention_returned(arc_retention *self, size_t bytes) {
    SET(returned, returned_of_late(self) + bytes);
    SET(returned_at, arc_os_milliseconds());
    SET(overflow, GET(overflow) + bytes);
    if (GET(overflow) > GET(allowance) / 4)
        SET(allowance, 0);
}

/* Growth past the peak is new memory, whatever was returned meanwhile. */
void arc_retention_needed(arc_retention *self, size_t bytes, size_t in_use) {
    size_t peak = GET(peak);
    size_t returned = returned_of_late(self);
    size_t again = arc_min(arc_min(bytes, returned), arc_excess(peak, in_use));
    SET(peak, arc_max(peak, in_use + bytes));
    bool first = GET(overflow) > 0;
    SET(overflow, 0);
    if (again) {
        SET(returned, returned - again);
        SET(allowance, GET(allowance) + again);
        uint64_t now = arc_os_milliseconds();
        SET(drawn_on_at, now);
        uint64_t returned_at = GET(returned_at);
        if (first)
            SET(pause, now > returned_at ? now - returned_at : 0);
    }
}

/* What is kept must not raise the peak by much, as it would if it fitted none of the requests. */
size_t arc_retention_allows(arc_retention *self, size_t kept, size_t in_use) {
    size_t allowance = GET(allowance);
    if (ARC_LIKELY(!allowance))
        return 0;
    uint64_t now = arc_os_milliseconds();
    uint64_t drawn_on_at = GET(drawn_on_at);
    if (kept <= allowance / 2 && now != drawn_on_at) {
        SET(drawn_on_at, now);
    } else if (now > drawn_on_at + LEAST_PATIENCE + 2 * GET(pause)) {
        arc_retention_forget(self, in_use);
        return 0;
    }
    arc_note_memory_kept(true);
    size_t peak = GET(peak);
    return arc_min(allowance, arc_excess(peak + peak / 8, in_use));
}

void arc_retention_forget(arc_retention *self, size_t in_use) {
    SET(allowance, 0);
    SET(returned, 0);
    SET(pause, 0);
    SET(peak, in_use);
}
