#include "things.h"

START_TEST(a_root_covers_what_the_slot_holds_at_the_time_of_the_check)
{
    ARC_AUTO Node *slot = NULL;
    arc_diag_root(&slot);
    ARC_AUTO Node *node = arc_new(Node);
    node->left = arc_new(Leaf);
    assert_classes(0, .outstanding = 2);
    slot = arc_take(&node);
    assert_classes(0, .rooted = 2);
    arc_diag_unroot(&slot);
}

START_TEST(one_unroot_undoes_any_number_of_roots)
{
    ARC_AUTO Leaf *slot = arc_new(Leaf);
    arc_diag_root(&slot);
    arc_diag_root(&slot);
    assert_classes(0, .rooted = 1);
    arc_diag_unroot(&slot);
    assert_classes(0, .outstanding = 1);
    arc_diag_unroot(&slot);
}

START_TEST(an_atomic_slot_can_be_a_root)
{
    static arc_atomic slot;
    arc_diag_root(&slot);
    Leaf *leaf = arc_new(Leaf);
    arc_atomic_store(&slot, leaf);
    arc_release(leaf);
    assert_classes(0, .rooted = 1);
    arc_atomic_store(&slot, NULL);
}

START_TEST(a_root_may_hold_an_immediate_or_a_dead_object)
{
    static void *slots[2] = {(void *)7};
    arc_release(slots[1] = arc_new(Leaf));
    arc_diag_root(&slots[0]);
    arc_diag_root(&slots[1]);
    arc_diag_root(NULL);
    assert_classes(0, .live = 0);
}

START_TEST(many_roots_come_and_go)
{
    static Leaf *slots[1000];
    for (size_t i = 0; i < 1000; i++) {
        slots[i] = arc_new(Leaf);
        arc_diag_root(&slots[i]);
    }
    for (size_t i = 0; i < 1000; i += 4)
        arc_diag_unroot(&slots[i]);
    assert_classes(0, .rooted = 750, .outstanding = 250);
    for (size_t i = 0; i < 1000; i++)
        arc_release(arc_take(&slots[i]));
}

SUITE("roots", a_root_covers_what_the_slot_holds_at_the_time_of_the_check,
      one_unroot_undoes_any_number_of_roots, an_atomic_slot_can_be_a_root,
      a_root_may_hold_an_immediate_or_a_dead_object, many_roots_come_and_go)
