/* Checkpoints, for checks and for the census. */
#include "things.h"

START_TEST(older_leaks_are_left_out)
{
    abandon(make_ring(2));
    uint64_t start = arc_diag_checkpoint();
    assert_classes(start, .live = 0);
    ck_assert_str_eq(report_since(start, ARC_FORMAT_TEXT), "");
    abandon(make_ring(3));
    assert_classes(start, .cycle = 3);
    assert_classes(0, .cycle = 5);
    ck_assert_contains(report_since(start, ARC_FORMAT_TEXT), "1 time, keeping 3 objects");
}

START_TEST(an_old_cycle_that_holds_a_young_object_is_a_finding)
{
    Node *ring = abandon(make_ring(2));
    uint64_t start = arc_diag_checkpoint();
    ring->right = arc_new(Leaf);
    assert_classes(start, .held_by_cycle = 1);
    ck_assert_contains(report_since(start, ARC_FORMAT_TEXT), "also holds 1 Leaf");
}

START_TEST(older_objects_still_decide_the_class_of_younger_ones)
{
    ARC_LOCAL(Node, root);
    uint64_t start = arc_diag_checkpoint();
    root->left = arc_new(Leaf);
    assert_classes(start, .rooted = 1);
}

START_TEST(the_census_shows_growth_by_type_with_most_bytes_first)
{
    ARC_LOCAL(List, cache);
    list_add_move(cache, arc_new(Node));
    uint64_t start = arc_diag_checkpoint();
    list_add_move(cache, arc_new(Node));
    list_add_move(cache, arc_alloc(&Leaf_arc_type, 1000));
    list_add_move(cache, arc_new(Leaf));
    arc_release(arc_new(Box));
    arc_diag_usage rows[3];
    ck_assert_int_eq(arc_diag_census(start, rows, 3), 2);
    ck_assert_str_eq(rows[0].type, "Leaf");
    ck_assert(rows[0].objects == 2 && rows[0].bytes == 1000 + sizeof(Leaf));
    ck_assert_str_eq(rows[1].type, "Node");
    ck_assert(rows[1].objects == 1 && rows[1].bytes == sizeof(Node));
}

START_TEST(the_census_fills_no_more_rows_than_there_are)
{
    ARC_AUTO Node *node = arc_new(Node);
    node->left = arc_new(Leaf);
    arc_diag_usage rows[2] = {{0}};
    ck_assert_int_eq(arc_diag_census(0, NULL, 0), 2);
    ck_assert_int_eq(arc_diag_census(0, rows, 1), 2);
    ck_assert_str_eq(rows[0].type, "Node");
    ck_assert_ptr_null(rows[1].type);
}

SUITE("since", older_leaks_are_left_out, an_old_cycle_that_holds_a_young_object_is_a_finding,
      older_objects_still_decide_the_class_of_younger_ones,
      the_census_shows_growth_by_type_with_most_bytes_first,
      the_census_fills_no_more_rows_than_there_are)
