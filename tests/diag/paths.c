#include "things.h"

static Node *nth(Node *node, size_t steps) {
    while (steps--)
        node = node->left;
    return node;
}

START_TEST(the_path_is_a_shortest_cycle_through_the_oldest_object)
{
    Node *ring = abandon(make_ring(9));
    ring->label = "oldest";
    ring->right = arc_retain(nth(ring, 8));
    nth(ring, 8)->label = "shortcut";
    nth(ring, 1)->label = "detour";
    const char *text = report();
    ck_assert_contains(text, "┌─▶ Node \"oldest\"");
    ck_assert_contains(text, "│     .right\n   │   Node \"shortcut\"");
    ck_assert_lacks(text, "detour");
}

START_TEST(the_hint_is_the_edge_back_to_the_oldest_object)
{
    Node *parent = arc_new(Node);
    Box *child = parent->left = arc_new(Box);
    child->item = arc_retain(parent);
    abandon(parent);
    const char *text = report();
    ck_assert_contains(text, "└──── .item              hint: points back to an older object");
    ck_assert_uint_eq(occurrences(text, "hint:"), 1);
}

START_TEST(a_cycle_that_the_hint_leaves_whole_gets_a_further_hint)
{
    Node *ring = abandon(make_ring(2));
    Box *box = nth(ring, 1)->right = arc_new(Box);
    box->item = arc_retain(nth(ring, 1));
    abandon(arc_retain(box));
    ck_assert_contains(report(), "other cycles among these objects close through Box.item\n");
}

START_TEST(an_object_that_holds_itself_is_a_cycle_of_one)
{
    abandon(make_ring(1));
    ck_assert_contains(report(), "hint: points back to its own object");
}

START_TEST(repeats_are_collapsed)
{
    abandon(make_ring(1000));
    const char *text = report();
    ck_assert_contains(text, ".left (1000 times)");
    ck_assert_uint_eq(occurrences(text, "made in"), 1);
}

static void abandon_winding_ring(size_t length, bool (*goes_right)(size_t step)) {
    Node *first = arc_new(Node);
    Node *last = first;
    for (size_t i = 0; i < length; i++) {
        Node *next = i + 1 < length ? arc_new(Node) : arc_retain(first);
        *(goes_right(i) ? &last->right : &last->left) = next;
        last = next;
    }
    abandon(first);
}

static bool alternately(size_t step) {
    return step % 2;
}

static bool irregularly(size_t step) {
    uint64_t seed = step;
    return next_random(&seed) % 2;
}

START_TEST(a_repeat_of_several_steps_is_collapsed)
{
    abandon_winding_ring(100, alternately);
    ck_assert_contains(report(), ".right (these 2 steps, 50 times)");
}

START_TEST(a_path_has_at_most_32_steps_and_keeps_its_hint)
{
    abandon_winding_ring(1000, irregularly);
    const char *text = report();
    ck_assert_contains(text, "... (1000 steps in all)");
    ck_assert_contains(text, "hint: points back");
    size_t steps = occurrences(text, "made in");
    ck_assert(steps > 24 && steps <= 32);
}

static void *report_on_a_long_ring(void *unused) {
    size_t length = scaled(300000) + 1;
    Node *ring = make_ring(length);
    arc_release(ring);
    assert_classes(0, .cycle = length);
    const char *text = report();
    ck_assert_contains(text, "made in make_ring, " AT_LINE("things.c:"));
    ck_assert_uint_lt(strlen(text), 1000);
    arc_teardown(ring);
    return unused;
}

START_TEST(a_long_ring_is_reported_briefly_on_a_small_stack)
{ run_on_small_stack(report_on_a_long_ring, NULL); }

SUITE("paths", the_path_is_a_shortest_cycle_through_the_oldest_object,
      the_hint_is_the_edge_back_to_the_oldest_object,
      a_cycle_that_the_hint_leaves_whole_gets_a_further_hint,
      an_object_that_holds_itself_is_a_cycle_of_one, repeats_are_collapsed,
      a_repeat_of_several_steps_is_collapsed, a_path_has_at_most_32_steps_and_keeps_its_hint,
      a_long_ring_is_reported_briefly_on_a_small_stack)
