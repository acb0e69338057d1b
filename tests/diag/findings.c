#include "things.h"

#if __SIZEOF_POINTER__ == 8
#define RINGS_SIZE "33 KiB"
#define NODE_SIZE "48 bytes"
#else
#define RINGS_SIZE "28 KiB"
#define NODE_SIZE "40 bytes"
#endif

START_TEST(leaks_of_one_shape_are_one_finding_whatever_their_length)
{
    for (size_t i = 0; i < 300; i++)
        ((Node *)abandon(make_ring(1 + i % 3)))->right = arc_new(Leaf);
    const char *text = report();
    ck_assert_contains(text, "arcrt: 900 objects (" RINGS_SIZE ") leaked, 1 finding\n");
    ck_assert_contains(text, "#1 strong cycle, 300 times, keeping 900 objects (" RINGS_SIZE ")\n");
    ck_assert_contains(text, "also holds 300 Leaf\n   signature: Node.left\n");
    ck_assert_contains(text, "to suppress: cycle:Node.left\n");
}

START_TEST(the_largest_finding_comes_first)
{
    abandon(make_ring(1));
    for (int i = 0; i < 4; i++) {
        Box *box = arc_new(Box);
        box->item = arc_retain(box);
        abandon(box);
    }
    const char *text = report();
    ck_assert_contains(text, "#1 strong cycle, 4 times");
    ck_assert_contains(text, "#2 strong cycle, 1 time, keeping 1 object (" NODE_SIZE ")");
}

START_TEST(a_signature_is_the_sorted_distinct_steps_inside_the_component)
{
    Node *ring = abandon(make_ring(3));
    Box *box = ring->right = arc_new(Box);
    box->item = arc_retain(ring->left);
    List *tail = ((Node *)ring->left)->right = arc_new(List);
    list_add_move(tail, arc_new(Leaf));
    ck_assert_contains(report(), "signature: Box.item,Node.left,Node.right\n");
}

START_TEST(a_tail_that_two_cycles_share_is_counted_once)
{
    ARC_AUTO Leaf *tail = arc_new(Leaf);
    for (int i = 0; i < 2; i++)
        ((Node *)abandon(make_ring(1)))->right = arc_retain(tail);
    arc_release(arc_take(&tail));
    ck_assert_contains(report(), "2 times, keeping 3 objects");
}

static inline __attribute__((always_inline)) Leaf *inlined_maker(void) {
    return arc_new(Leaf);
}

START_TEST(an_outstanding_signature_names_the_allocating_function_even_if_inlined)
{
    ARC_AUTO Leaf *one = inlined_maker();
    ARC_AUTO Leaf *other = inlined_maker();
    const char *text = report();
    ck_assert_contains(text, "2 objects (32 bytes) outstanding, 1 finding");
    ck_assert_contains(text, "#1 held from outside, 2 times");
#ifdef ARC_TEST_NO_LINES
    ck_assert_contains(text, "signature: Leaf@an_outstanding_signature_names");
#else
    ck_assert_contains(text, "made in inlined_maker, findings.c:");
    ck_assert_contains(text, "signature: Leaf@inlined_maker\n");
#endif
}

START_TEST(an_outstanding_object_on_a_cycle_is_shown_as_such)
{
    Node *ring = make_ring(2);
    const char *text = report();
    ck_assert_contains(text, "held from outside, and also on a strong cycle");
    ck_assert_contains(text, "signature: Node@make_ring\n");
    abandon(ring);
}

typedef struct Labelled {
    Node node;
} Labelled;
static ARC_SUBTYPE(Labelled, Node);

START_TEST(an_inherited_field_is_named_after_the_objects_own_type)
{
    Labelled *object = arc_new(Labelled);
    object->node.left = arc_retain(object);
    object->node.label = "inherited";
    abandon(object);
    const char *text = report();
    ck_assert_contains(text, "Labelled \"inherited\"");
    ck_assert_contains(text, "signature: Labelled.left\n");
}

START_TEST(the_edge_to_a_types_owner_is_seen_but_never_the_one_to_weaken)
{
    static arc_type instance = {.name = "Instance", .size = sizeof(arc_header)};
    Node *class = instance.owner = arc_new(Node);
    class->left = arc_alloc(&instance, instance.size);
    abandon(class);
    const char *text = report();
    ck_assert_contains(text, "signature: Instance.(owner),Node.left\n");
    ck_assert_contains(text, ".left              hint:");
}

static __attribute__((noinline)) void *by_alloc(void) {
    return arc_alloc(&Leaf_arc_type, sizeof(Leaf));
}

static __attribute__((noinline)) void *by_try_flex(void) {
    return arc_try_alloc_flex(&Leaf_arc_type, sizeof(Leaf), 1, 8);
}

static __attribute__((noinline)) void *by_init(void) {
    static Leaf storage;
    return arc_init(&storage, &Leaf_arc_type);
}

START_TEST(an_outstanding_signature_names_a_function_that_ends_in_the_allocation)
{
    ARC_AUTO void *first = by_alloc();
    ARC_AUTO void *second = by_try_flex();
    ARC_AUTO void *third = by_init();
    const char *text = report();
    ck_assert_contains(text, "signature: Leaf@by_alloc\n");
    ck_assert_contains(text, "signature: Leaf@by_try_flex\n");
    ck_assert_contains(text, "signature: Leaf@by_init\n");
}

SUITE("findings", leaks_of_one_shape_are_one_finding_whatever_their_length,
      the_largest_finding_comes_first,
      a_signature_is_the_sorted_distinct_steps_inside_the_component,
      a_tail_that_two_cycles_share_is_counted_once,
      an_outstanding_signature_names_the_allocating_function_even_if_inlined,
      an_outstanding_object_on_a_cycle_is_shown_as_such,
      an_inherited_field_is_named_after_the_objects_own_type,
      the_edge_to_a_types_owner_is_seen_but_never_the_one_to_weaken,
      an_outstanding_signature_names_a_function_that_ends_in_the_allocation)
