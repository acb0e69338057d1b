/* No chain overflows the stack, whichever hook links it. */
#include "arc/chains.h"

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

SUITE("chains", a_chain_through_any_hook_dies_in_order_on_the_first_stack,
      a_chain_through_any_hook_dies_in_order_on_a_small_thread, a_short_chain_dies_inside_its_hooks)
