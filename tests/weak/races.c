/* Decisions that two threads could each make half of. */
#include "arc/fixtures.h"

static pthread_barrier_t barrier;
static size_t next_role;
static size_t progress;
static size_t rounds;
static arc_weak slot;
static Node *target;

static void mark_dead(Node *self) {
    self->context = NULL;
}

static Node *living_target(void) {
    return arc_publish(acting(0, mark_dead, &target));
}

static void run_rounds(unsigned threads, void *(*body)(void *), size_t count) {
    rounds = count;
    pthread_barrier_init(&barrier, NULL, threads);
    run_threads(threads, body, NULL);
    pthread_barrier_destroy(&barrier);
}

static void load_until_null(void) {
    for (size_t loads = 1;; loads++) {
        Node *loaded = arc_weak_load(&slot);
        if (!loaded)
            break;
        require(loaded->context == &target);
        arc_release(loaded);
        bump(&progress);
        if (loads % 64 == 0)
            sched_yield();
    }
    for (int i = 0; i < 8; i++)
        require(!arc_weak_load(&slot) && arc_weak_expired(&slot));
}

static void *load_or_drop(void *unused) {
    bool drops = bump(&next_role) == 1;
    for (size_t round = 0; round < rounds; round++) {
        Node *owned = drops ? living_target() : NULL;
        if (drops)
            arc_weak_store_at(NULL, &slot, owned);
        size_t before = peek(&progress);
        pthread_barrier_wait(&barrier);
        if (drops) {
            wait_for(&progress, before + 1 + round % 16);
            arc_release(owned);
        }
        load_until_null();
        pthread_barrier_wait(&barrier);
        require(!drops || peek(&finalized) == round + 1);
    }
    return unused;
}

START_TEST(loads_that_race_the_last_release_give_a_live_object_then_null_for_good)
{
    run_rounds(4, load_or_drop, scaled(2000));
    ck_assert_uint_eq(finalized, rounds);
}
END_TEST

static void *trade_weak_for_strong(void *unused) {
    arc_weak weak = slot;
    for (size_t i = 0; i < rounds; i++) {
        ARC_AUTO Node *strong = arc_weak_load(&weak);
        weak = arc_weak_make(strong);
        require(strong == target);
    }
    bump(&progress);
    return unused;
}

START_TEST(an_object_that_another_thread_observes_is_never_unique)
{
    rounds = scaled(300000);
    target = living_target();
    slot = arc_weak_make(target);
    pthread_t trader = start_thread(trade_weak_for_strong, NULL);
    for (size_t asked = 1; !peek(&progress); asked++) {
        require(!arc_is_unique(target));
        if (asked % 1024 == 0)
            sched_yield();
    }
    join_thread(trader);
    arc_release(target);
}
END_TEST

/* Two threads go through the same fresh objects in step, each with a reference of its own. */
static Node **crowd;
static arc_weak *observers[2];

static void make_crowd(size_t count) {
    rounds = count;
    crowd = calloc(count, sizeof(void *));
    for (size_t i = 0; i < count; i++)
        crowd[i] = arc_retain(living_target());
    observers[0] = calloc(2 * count, sizeof(arc_weak));
    observers[1] = observers[0] + count;
}

static void expect_crowd_gone(void) {
    ck_assert_uint_eq(finalized, rounds);
    for (size_t i = 0; i < rounds; i++)
        require(arc_weak_expired(&observers[0][i]) && arc_weak_expired(&observers[1][i]));
    free(crowd);
    free(observers[0]);
}

static void keep_in_step(size_t i) {
    if (i % 64 == 0) {
        bump(&progress);
        wait_for(&progress, 2 * (i / 64 + 1));
    }
}

static void *observe_then_release(void *unused) {
    arc_weak *mine = observers[bump(&next_role) - 1];
    for (size_t i = 0; i < rounds; i++) {
        keep_in_step(i);
        mine[i] = arc_weak_make(crowd[i]);
        arc_release(crowd[i]);
    }
    return unused;
}

START_TEST(two_first_observers_get_the_same_entry_and_both_expire)
{
    make_crowd(scaled(100000));
    run_threads(2, observe_then_release, NULL);
    for (size_t i = 0; i < rounds; i++)
        require(observers[0][i].bits && arc_weak_equal(observers[0][i], observers[1][i]));
    expect_crowd_gone();
}
END_TEST

static void *observe_or_ask(void *unused) {
    bool observes = bump(&next_role) == 1;
    for (size_t i = 0; i < rounds; i++) {
        keep_in_step(i);
        if (observes)
            observers[0][i] = arc_weak_make(crowd[i]);
        else
            require(!arc_is_unique(crowd[i]));
        arc_release(pair(crowd[i], NULL));
        ARC_AUTO Node *loaded = observes ? arc_weak_load(&observers[0][i]) : NULL;
        require(!loaded || loaded->context == &target);
    }
    return unused;
}

START_TEST(a_first_observer_that_then_lets_go_is_seen_by_the_other_owner)
{
    make_crowd(scaled(100000));
    run_threads(2, observe_or_ask, NULL);
    expect_crowd_gone();
}
END_TEST

static void *store_and_load(void *unused) {
    for (size_t i = 0; i < rounds; i++) {
        ARC_AUTO Node *mine = acting(0, mark_dead, &target);
        mine->left = leaf(0);
        arc_weak_store_at(NULL, &slot, mine);
        ARC_AUTO Node *loaded = arc_weak_load(&slot);
        require(!loaded || (loaded->context == &target && arc_is_shared(loaded->left)));
    }
    return unused;
}

START_TEST(threads_may_store_to_and_load_from_one_slot_at_once)
{
    run_rounds(3, store_and_load, scaled(50000));
    ck_assert_uint_eq(finalized, rounds * 3 * 2);
}
END_TEST

SUITE("races", loads_that_race_the_last_release_give_a_live_object_then_null_for_good,
      an_object_that_another_thread_observes_is_never_unique,
      two_first_observers_get_the_same_entry_and_both_expire,
      a_first_observer_that_then_lets_go_is_seen_by_the_other_owner,
      threads_may_store_to_and_load_from_one_slot_at_once)
