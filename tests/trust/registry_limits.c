/* The registry, built with few entries and few generations (see CMakeLists.txt). */
#include "counted.h"

#include "support/support.h"

enum {
    USES_PER_ENTRY = ARC_LAST_GENERATION / 2,
    ALL_USES = ARC_LAST_INDEX * USES_PER_ENTRY
};

static Node *held[ARC_LAST_INDEX];

static void observe_one_more(void) {
    ARC_AUTO Node *node = new_list(1, false);
    (void)arc_weak_make(node);
}

static void *fill_the_registry(void *unused) {
    for (size_t i = 0; i < ARC_LAST_INDEX; i++)
        (void)arc_weak_make(held[i] = new_list(1, false));
    return unused;
}

static void *empty_the_registry(void *unused) {
    for (size_t i = 0; i < ARC_LAST_INDEX; i++)
        arc_release(arc_take(&held[i]));
    return unused;
}

START_TEST(one_observed_object_past_the_limit_is_a_fault_that_names_both)
{
    fill_the_registry(NULL);
    const char *message = expect_fault(observe_one_more, ARC_FAULT_LIMIT, "Node");
    ck_assert_contains(message, "600 observed objects");
    empty_the_registry(NULL);
}
END_TEST

START_TEST(a_full_registry_still_serves_observed_objects_and_reuses_a_freed_entry)
{
    fill_the_registry(NULL);
    arc_weak again = arc_weak_make(held[0]);
    ck_assert(!arc_weak_expired(&again));
    arc_release(held[0]);
    arc_weak successor = arc_weak_make(held[0] = new_list(1, false));
    ck_assert(arc_weak_expired(&again) && !arc_weak_expired(&successor));
    empty_the_registry(NULL);
}
END_TEST

START_TEST(threads_that_end_give_back_every_entry)
{
    for (int round = 0; round < USES_PER_ENTRY; round++) {
        join_thread(start_thread(fill_the_registry, NULL));
        join_thread(start_thread(empty_the_registry, NULL));
    }
    ck_assert_int_eq(live_nodes(), 0);
}
END_TEST

static void use_up_every_generation(bool shared) {
    static arc_weak old[ALL_USES];
    for (size_t use = 0; use < ALL_USES; use++) {
        ARC_AUTO Node *node = new_list(1, false);
        old[use] = arc_weak_make(shared ? arc_publish(node) : node);
        size_t mistaken = arc_weak_expired(&old[use]);
        for (size_t i = 0; i < use; i++)
            mistaken += !arc_weak_expired(&old[i]) || arc_weak_equal(old[i], old[use]);
        ck_assert_uint_eq(mistaken, 0);
    }
    expect_fault(observe_one_more, ARC_FAULT_LIMIT, "Node");
}

START_TEST(an_entry_of_private_targets_retires_before_an_old_observer_could_match)
{ use_up_every_generation(false); }
END_TEST

START_TEST(an_entry_of_shared_targets_retires_before_an_old_observer_could_match)
{ use_up_every_generation(true); }
END_TEST

SUITE("registry limits", one_observed_object_past_the_limit_is_a_fault_that_names_both,
      a_full_registry_still_serves_observed_objects_and_reuses_a_freed_entry,
      threads_that_end_give_back_every_entry,
      an_entry_of_private_targets_retires_before_an_old_observer_could_match,
      an_entry_of_shared_targets_retires_before_an_old_observer_could_match)
