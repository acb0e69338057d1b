/* A context gives a fiber its own defer scopes and regions. */
#include "yielding.h"

#include <semaphore.h>
#include <unistd.h>

enum {
    FIBERS = 16
};

typedef struct Cell {
    arc_header arc;
    Yielder *held;
} Cell;
static ARC_TYPE(Cell, ARC_FIELDS(ARC_STRONG(Cell, held)));

static void yield_inside_a_scope(void *argument) {
    uint64_t seed = (uintptr_t)argument;
    for (int round = 0; round < 5; round++) {
        size_t tally = 0;
        arc_defer_scope scope = arc_defer_begin();
        arc_release(new_random_tree(&tally, 100, &seed));
        size_t waiting = tally;
        fiber_yield();
        REQUIRE(tally == waiting && waiting >= 100);
        while (round % 2 && arc_defer_drain(7))
            fiber_yield();
        arc_defer_end(scope);
        REQUIRE(tally == 0);
    }
}

/* Returns an observer of the region's object, which owns one that the tally counts. */
static arc_weak fill(arc_region *region, size_t *tally) {
    ARC_AUTO Cell *cell = arc_region_new(region, Cell);
    cell->held = new_yielder(tally, IN_EVERY_HOOK);
    return arc_weak_make(cell);
}

static void yield_inside_a_region(void *unused) {
    (void)unused;
    for (int round = 0; round < 100; round++) {
        size_t tally = 0;
        arc_region *region = arc_region_begin(0);
        fiber_yield();
        arc_weak observer = fill(region, &tally);
        fiber_yield();
        REQUIRE(tally == 1 && !arc_weak_expired(&observer));
        arc_region_end(region);
        REQUIRE(tally == 0 && arc_weak_expired(&observer));
    }
}

START_TEST(scopes_and_regions_belong_to_their_fiber)
{
    void (*const bodies[])(void *) = {yield_inside_a_scope, yield_inside_a_region,
                                      release_random_trees};
    size_t tally = 0;
    arc_defer_scope scope = arc_defer_begin();
    arc_release(new_yielder(&tally, 0));
    fiber *fibers[FIBERS];
    for (size_t i = 0; i < FIBERS; i++)
        fibers[i] = fiber_new(bodies[i % 3], (void *)(i + 1), true);
    fibers_finish(fibers, FIBERS, 3);
    ck_assert_uint_eq(tally, 1);
    arc_defer_end(scope);
    ck_assert_uint_eq(tally, 0);
}
END_TEST

START_TEST(freeing_a_context_ends_what_it_has_open)
{
    size_t tally = 0;
    arc_context *context = arc_context_new();
    ck_assert_ptr_null(arc_context_switch(context));
    ck_assert_ptr_eq(arc_context_switch(context), context);
    (void)arc_defer_begin();
    arc_release(new_yielder(&tally, 0));
    arc_weak observer = fill(arc_region_begin(0), &tally);
    ck_assert_ptr_eq(arc_context_switch(NULL), context);
    ck_assert_uint_eq(tally, 2);
    arc_context_free(context);
    arc_context_free(NULL);
    ck_assert(tally == 0 && arc_weak_expired(&observer));
}
END_TEST

static void free_the_current_context(void) {
    arc_context *context = arc_context_new();
    arc_context_switch(context);
    arc_context_free(context);
}

static sem_t entered;

static void *stay_in(void *context) {
    arc_context_switch(context);
    sem_post(&entered);
    pause();
    return NULL;
}

static arc_context *context_of_another_thread(void) {
    arc_context *context = arc_context_new();
    sem_init(&entered, 0, 0);
    start_thread(stay_in, context);
    sem_wait(&entered);
    return context;
}

static void free_another_threads_context(void) {
    arc_context_free(context_of_another_thread());
}

static void enter_another_threads_context(void) {
    arc_context_switch(context_of_another_thread());
}

static void release(void *object) {
    arc_release(object);
}

static void free_a_context_inside_clear(void) {
    static size_t tally;
    fiber *parked = fiber_new(release, arc_publish(new_yielder(&tally, IN_CLEAR)), true);
    fiber_resume(parked);
    arc_context_free(fiber_context(parked));
}

static void end_a_scope_of_another_context(void) {
    arc_defer_scope scope = arc_defer_begin();
    arc_context_switch(arc_context_new());
    arc_defer_end(scope);
}

static void end_a_region_of_another_context(void) {
    arc_region *region = arc_region_begin(0);
    arc_context_switch(arc_context_new());
    arc_region_end(region);
}

static void give_a_stack_of_no_size(void) {
    arc_context_set_stack(arc_context_new(), &entered, 0);
}

static void give_another_threads_context_a_stack(void) {
    arc_context_set_stack(context_of_another_thread(), &entered, 4096);
}

START_TEST(misuse_of_a_context_is_a_fault)
{
    expect_fault(give_a_stack_of_no_size, ARC_FAULT_BAD_ARGUMENT, "lowest address and its size");
    expect_fault(give_another_threads_context_a_stack, ARC_FAULT_BAD_ARGUMENT, "another thread");
    expect_fault(free_the_current_context, ARC_FAULT_BAD_ARGUMENT, "current on this thread");
    expect_fault(free_another_threads_context, ARC_FAULT_BAD_ARGUMENT, "current on another thread");
    expect_fault(enter_another_threads_context, ARC_FAULT_BAD_ARGUMENT, "arc_context_switch");
    expect_fault(free_a_context_inside_clear, ARC_FAULT_BAD_ARGUMENT, "inside a hook");
    expect_fault(end_a_scope_of_another_context, ARC_FAULT_BAD_ARGUMENT, "scope");
    expect_fault(end_a_region_of_another_context, ARC_FAULT_BAD_ARGUMENT, "region");
}
END_TEST

SUITE("fibers: contexts", scopes_and_regions_belong_to_their_fiber,
      freeing_a_context_ends_what_it_has_open, misuse_of_a_context_is_a_fault)
