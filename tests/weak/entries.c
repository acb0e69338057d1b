/* Entries are used again, by any thread, and no observer may ever notice. */
#include "arc/fixtures.h"

typedef struct crowd {
    size_t count;
    Pair **targets;
    arc_weak *observers, *earlier;
} crowd;

static crowd new_crowd(size_t count) {
    return (crowd){count, calloc(count, sizeof(void *)), calloc(count, sizeof(arc_weak)),
                   calloc(count, sizeof(arc_weak))};
}

static void free_crowd(crowd *self) {
    free(self->targets);
    free(self->observers);
    free(self->earlier);
}

static void *observe_all(void *argument) {
    crowd *self = argument;
    memcpy(self->earlier, self->observers, self->count * sizeof(arc_weak));
    for (size_t i = 0; i < self->count; i++) {
        self->targets[i] = arc_new(SharedPair);
        self->observers[i] = arc_weak_make(self->targets[i]);
    }
    return NULL;
}

static void *check_and_release_all(void *argument) {
    crowd *self = argument;
    for (size_t i = 0; i < self->count; i++) {
        ARC_AUTO Pair *loaded = arc_weak_load(&self->observers[i]);
        require(loaded == self->targets[i] && !arc_weak_load(&self->earlier[i]));
    }
    for (size_t i = 0; i < self->count; i++) {
        arc_release(self->targets[i]);
        require(arc_weak_expired(&self->observers[i]));
    }
    return NULL;
}

START_TEST(a_dead_observer_never_loads_a_later_user_of_its_entry)
{
    Pair *first = pair(NULL, NULL);
    arc_weak stale = arc_weak_make(first);
    arc_release(first);
    for (size_t i = scaled(200000); i > 0; i--) {
        ARC_AUTO Pair *next = i % 2 ? arc_new(SharedPair) : arc_new(Pair);
        require(!arc_weak_equal(arc_weak_make(next), stale) && !arc_weak_load(&stale));
    }
}
END_TEST

START_TEST(observers_stay_distinct_while_the_registry_grows)
{
    crowd all = new_crowd(70000 + scaled(130000));
    for (int round = 0; round < 2; round++) {
        observe_all(&all);
        check_and_release_all(&all);
    }
    free_crowd(&all);
}
END_TEST

START_TEST(entries_pass_between_threads_that_end_with_any_number_in_hand)
{
    const size_t counts[] = {1, 254, 255, 256, 257, 511, 512, 513, 1000};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        crowd all = new_crowd(counts[i]);
        for (int round = 0; round < 4; round++) {
            if (round == 1)
                observe_all(&all);
            else
                run_threads(1, observe_all, &all);
            if (round == 2)
                check_and_release_all(&all);
            else
                run_threads(1, check_and_release_all, &all);
        }
        free_crowd(&all);
    }
}
END_TEST

SUITE("entries", a_dead_observer_never_loads_a_later_user_of_its_entry,
      observers_stay_distinct_while_the_registry_grows,
      entries_pass_between_threads_that_end_with_any_number_in_hand)
