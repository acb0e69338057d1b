/* No chain overflows the stack, whichever hook links it. */
#include "arc/chains.h"

#include "arc/fixtures.h"

static void drop_each_kind(void) {
    for (link_kind kind = 0; kind < LINK_KINDS; kind++)
        drop_chain(kind, 5000 + scaled(100000), 0);
}

START_TEST(a_chain_through_any_hook_dies_in_order_on_the_first_stack)
{ drop_each_kind(); }
END_TEST

static void *drop_each_kind_on_a_thread(void *unused) {
    drop_each_kind();
    return unused;
}

START_TEST(a_chain_through_any_hook_dies_in_order_on_a_small_thread)
{ run_on_small_stack(drop_each_kind_on_a_thread, NULL); }
END_TEST

START_TEST(a_short_chain_dies_inside_its_hooks)
{
    for (link_kind kind = 0; kind <= BY_NOTICE; kind++)
        ck_assert_uint_eq(drop_chain(kind, 6, 0), 6);
}
END_TEST

static void release_and_drain_in_a_scope(void *whole) {
    arc_release(((chain *)whole)->head);
    arc_defer_scope scope = arc_defer_begin();
    ck_assert(!arc_defer_drain(SIZE_MAX));
    arc_defer_end(scope);
}

START_TEST(an_owner_waits_for_its_child_when_a_scope_drains_a_short_stack)
{
    chain whole;
    arc_context *before = enter_short_stack();
    build_chain(&whole, BY_FINALIZE, 20, 0);
    void *trigger = arc_new(ChainHolder);
    arc_on_death(trigger, release_and_drain_in_a_scope, &whole);
    arc_release(trigger);
    ck_assert_uint_eq(whole.ended, 20);
    arc_context_free(arc_context_switch(before));
}
END_TEST

static void hold_two_locals_and_end_one_in_the_other(void *unused) {
    (void)unused;
    ChainHolder inner;
    ChainHolder outer;
    release_a_holder_of(arc_local_begin(&inner, &ChainHolder_arc_type));
    arc_on_death(arc_local_begin(&outer, &ChainHolder_arc_type), arc_local_end, &inner);
    arc_local_end(&outer);
}

START_TEST(a_local_that_ends_inside_anothers_end_finds_its_waiting_holder)
{
    arc_context *before = enter_short_stack();
    ChainHolder *trigger = arc_new(ChainHolder);
    arc_weak observer = arc_weak_make(trigger);
    arc_on_death(trigger, hold_two_locals_and_end_one_in_the_other, NULL);
    arc_release(trigger);
    ck_assert(arc_weak_expired(&observer));
    arc_context_free(arc_context_switch(before));
}
END_TEST

SUITE("chains", a_local_that_ends_inside_anothers_end_finds_its_waiting_holder,
      an_owner_waits_for_its_child_when_a_scope_drains_a_short_stack,
      a_chain_through_any_hook_dies_in_order_on_the_first_stack,
      a_chain_through_any_hook_dies_in_order_on_a_small_thread, a_short_chain_dies_inside_its_hooks)
