/* The registry's first chunk is found by a shortcut, and the others through a table. */
#include "arc/fixtures.h"

enum {
    TARGETS = (1 << ARC_IMPL_CHUNK_BITS) + 1000
};

static Pair *targets[TARGETS];
static arc_weak observers[TARGETS];

START_TEST(observers_past_the_first_chunk_load_their_targets_and_expire)
{
    for (size_t i = 0; i < TARGETS; i++) {
        targets[i] = arc_new(Pair);
        observers[i] = arc_weak_make(targets[i]);
        if (i % 3 == 0)
            arc_publish(targets[i]);
    }
    for (size_t i = 0; i < TARGETS; i++) {
        Pair *loaded = arc_weak_load(&observers[i]);
        require(loaded == targets[i]);
        arc_release(loaded);
        arc_release(arc_take(&targets[i]));
        require(arc_weak_expired(&observers[i]));
    }
}
END_TEST

SUITE("chunks", observers_past_the_first_chunk_load_their_targets_and_expire)
