/* When arc_collect_if_due collects. Work is measured in calls of a traverse hook. */
#include "arc/fixtures.h"

static size_t traversals;

static void count_traversal(const void *self, arc_visitor *visitor) {
    traversals++;
    box_traverse(self, visitor);
}

typedef Box Counted;
static ARC_TYPE(Counted, .traverse = count_traversal, .clear = box_clear);

static Box *counted(void *first) {
    Box *made = arc_new(Counted);
    made->items[0] = first;
    return made;
}

/* Each turn adds to a live list, and drops a cycle that refers to the list. */
static void run_growing_program(bool list_of_candidates) {
    ARC_AUTO arc_collector *collector = arc_collector_new(0);
    size_t turns = 20000 + scaled(130000);
    size_t freed = 0;
    Box *list = NULL;
    for (size_t turn = 1; turn <= turns; turn++) {
        list = counted(list);
        if (list_of_candidates)
            arc_collector_add(collector, list);
        Box *loop = counted(arc_retain(list));
        loop->items[1] = loop;
        arc_collector_add(collector, loop);
        freed += arc_collect_if_due(collector);
        require(turn - freed < 2000);
    }
    ck_assert_uint_lt(traversals, (list_of_candidates ? 25 : 50) * turns);
    arc_collect(collector);
    arc_release(list);
}

START_TEST(young_garbage_goes_promptly_and_old_candidates_cost_linear_work)
{ run_growing_program(true); }
END_TEST

START_TEST(a_large_heap_of_other_objects_costs_linear_work_too)
{ run_growing_program(false); }
END_TEST

START_TEST(old_garbage_goes_as_the_heap_doubles_even_with_no_new_candidate)
{
    ARC_AUTO arc_collector *collector = arc_collector_new(0);
    Node *loop = leaf('a');
    arc_collector_add(collector, loop);
    ck_assert_uint_eq(arc_collect(collector), 0);
    loop->left = loop;
    ck_assert_uint_eq(arc_collect_if_due(collector), 0);
    ARC_AUTO void *large = arc_alloc(&Bytes_arc_type, 8 << 20);
    ck_assert_uint_eq(arc_collect_if_due(collector), 1);
}
END_TEST

START_TEST(an_object_with_very_many_references_is_judged_exactly)
{
    ARC_AUTO arc_collector *collector = arc_collector_new(0);
    Vector *hub = arc_new_flex(Vector, items, 10000);
    while (hub->length < 10000)
        hub->items[hub->length++] = pair(arc_retain(hub), NULL);
    arc_collector_add(collector, hub->items[0]);
    ck_assert_uint_eq(arc_collect(collector), 0);
    ck_assert_uint_eq(arc_count(hub), 10001);
    arc_release(hub);
    ck_assert_uint_eq(arc_collect(collector), 10001);
}
END_TEST

SUITE("collector_pace", young_garbage_goes_promptly_and_old_candidates_cost_linear_work,
      a_large_heap_of_other_objects_costs_linear_work_too,
      old_garbage_goes_as_the_heap_doubles_even_with_no_new_candidate,
      an_object_with_very_many_references_is_judged_exactly)
