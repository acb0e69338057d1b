/* Hooks that yield, while other fibers of the thread use the runtime. */
#include "yielding.h"

enum {
    FIBERS = 24,
    PARKED = 300
};

static void interleave(bool own_contexts) {
    for (uint64_t seed = 1; seed <= 1 + scaled(5); seed++) {
        fiber *fibers[FIBERS];
        for (size_t i = 0; i < FIBERS; i++)
            fibers[i] = fiber_new(release_random_trees, (void *)(uintptr_t)(seed * FIBERS + i),
                                  own_contexts && i % 4);
        fibers_finish(fibers, FIBERS, seed);
    }
}

START_TEST(hooks_of_every_kind_may_yield_in_any_order)
{ interleave(false); }
END_TEST

START_TEST(fibers_with_and_without_contexts_may_share_a_thread)
{ interleave(true); }
END_TEST

static void release_chain(void *length) {
    size_t tally = 0;
    arc_release(new_clear_chain(&tally, (uintptr_t)length, IN_CLEAR));
    REQUIRE(tally == 0);
}

static void release_without_yielding(void *unused) {
    (void)unused;
    for (size_t length = 1; length < 5000; length *= 4) {
        size_t tally = 0;
        arc_release(new_clear_chain(&tally, length, 0));
        REQUIRE(tally == 0);
    }
}

START_TEST(releases_complete_at_once_while_hundreds_of_fibers_are_parked_in_clear)
{
    fiber *parked[PARKED];
    for (size_t i = 0; i < PARKED; i++) {
        parked[i] = fiber_new(release_chain, (void *)100, false);
        for (size_t links = 1 + i % 90; links > 0; links--)
            REQUIRE(fiber_resume(parked[i]));
        if (i % 20 == 0 || i == PARKED - 1) {
            release_without_yielding(NULL);
            REQUIRE(!fiber_resume(fiber_new(release_without_yielding, NULL, false)));
        }
    }
    fibers_finish(parked, PARKED, 1);
}
END_TEST

/* A frame for each link would take many times the stack. */
START_TEST(long_clear_chains_that_yield_at_each_link_fit_small_stacks)
{
    fiber *fibers[4];
    for (size_t i = 0; i < 4; i++)
        fibers[i] = fiber_new(release_chain, (void *)(10000 + scaled(30000)), i == 0);
    fibers_finish(fibers, 4, 2);
}
END_TEST

SUITE("fibers: hooks", hooks_of_every_kind_may_yield_in_any_order,
      fibers_with_and_without_contexts_may_share_a_thread,
      releases_complete_at_once_while_hundreds_of_fibers_are_parked_in_clear,
      long_clear_chains_that_yield_at_each_link_fit_small_stacks)
