/* Weak maps and collections as Debug sees them. */
#include "things.h"

START_TEST(a_value_that_holds_its_key_is_a_named_cycle)
{
    ARC_AUTO arc_weak_map *map = arc_weak_map_new();
    Node *key = arc_new(Node);
    Box *value = arc_new(Box);
    value->item = arc_retain(key);
    arc_weak_map_set(map, key, value);
    arc_release(value);
    assert_classes(0, .outstanding = 3);
    arc_release(key);
    assert_classes(0, .outstanding = 1, .cycle = 2);
    ck_assert_contains(report(), "Box.item,Node.(arc_weak_map.value)");
}
END_TEST

START_TEST(a_value_that_holds_its_map_is_a_named_cycle)
{
    arc_weak_map *map = arc_weak_map_new();
    ARC_AUTO Node *key = arc_new(Node);
    Box *value = arc_new(Box);
    value->item = map;
    arc_weak_map_set(map, key, value);
    arc_release(value);
    assert_classes(0, .outstanding = 1, .cycle = 2);
    ck_assert_contains(report(), "Box.item,arc_weak_map.value");
}
END_TEST

START_TEST(a_value_has_the_class_of_the_less_live_of_its_key_and_map)
{
    static arc_weak_map *map;
    static Node *rooted;
    arc_diag_root(&map);
    arc_diag_root(&rooted);
    map = arc_publish(arc_weak_map_new());
    rooted = arc_new(Node);
    ARC_AUTO Node *outstanding = arc_new(Node);
    const void *keys[] = {rooted, outstanding, abandon(make_ring(1))};
    for (size_t i = 0; i < 3; i++) {
        ARC_AUTO Leaf *value = arc_new(Leaf);
        ARC_AUTO Leaf *next = arc_new(Leaf);
        arc_weak_map_set(map, value, next);
        arc_weak_map_set(map, keys[i], value);
    }
    assert_classes(0, .rooted = 4, .outstanding = 3, .cycle = 1, .held_by_cycle = 2);
}
END_TEST

START_TEST(a_candidate_is_reported_like_any_object)
{
    ARC_AUTO arc_collector *collector = arc_collector_new(0);
    Node *ring = make_ring(2);
    arc_collector_add(collector, ring);
    arc_release(ring);
    assert_classes(0, .outstanding = 1, .collectable = 2);
    ck_assert_uint_eq(arc_collect(collector), 2);
    assert_classes(0, .outstanding = 1);
}
END_TEST

START_TEST(shared_garbage_waits_for_a_collector_that_may_free_it)
{
    ARC_AUTO arc_collector *collector = arc_collector_new(ARC_COLLECTOR_THREADS_STOPPED);
    Node *ring = make_ring(2);
    arc_collector_add(collector, ring);
    arc_release(ring);
    arc_publish(ring);
    ck_assert_contains(report(), "2 objects are garbage that a collector will free");
    ck_assert_uint_eq(arc_collect(collector), 2);
}
END_TEST

typedef struct Instance {
    arc_header arc;
    const char *class;
    void **items;
    size_t length;
} Instance;

static void name_class(const void *self, char *buffer, size_t size) {
    (void)snprintf(buffer, size, "%s", ((const Instance *)self)->class);
}

static ARC_TYPE(Instance, ARC_FIELDS(ARC_STRONG_BUFFER(Instance, items, length)),
                .class_name = name_class);

START_TEST(a_report_groups_by_class_name_and_counts_buffers)
{
    ARC_AUTO arc_collector *collector = arc_collector_new(0);
    Instance *instances[4];
    const char *const classes[] = {"Point", "Point", "Li\"ne", ""};
    for (size_t i = 0; i < 4; i++) {
        Instance *made = arc_new(Instance);
        made->class = classes[i];
        made->items = arc_buffer_alloc(1 << 20);
        instances[i] = made->items[made->length++] = made;
    }
    const char *text = report();
    ck_assert_contains(text, "2 times, keeping 2 objects (20"); /* 2048 KiB, and some slack */
    ck_assert_contains(text, "signature: Point.items");
    ck_assert_contains(text, "signature: Instance.items");
    ck_assert_contains(report_since(0, ARC_FORMAT_JSON), "\"type\": \"Li\\\"ne\"");
    for (size_t i = 0; i < 4; i++)
        arc_collector_add(collector, instances[i]);
    ck_assert_uint_eq(arc_collect(collector), 4);
}
END_TEST

static void report_item(const void *self, arc_visitor *visitor) {
    arc_visit(visitor, ((const Box *)self)->item, "item");
}

static void report_item_twice(const void *self, arc_visitor *visitor) {
    report_item(self, visitor);
    report_item(self, visitor);
}

static void forget_item(void *self) {
    ((Box *)self)->item = NULL;
}

typedef Box Repeating, Forgetting;
static ARC_TYPE(Repeating, .traverse = report_item_twice, .clear = forget_item);
static ARC_TYPE(Forgetting, .traverse = report_item, .clear = forget_item);

static void collect_loop(Box *box) {
    arc_collector *collector = arc_collector_new(0);
    box->item = box;
    arc_collector_add(collector, box);
    arc_collect(collector);
}

static void collect_repeating(void) {
    collect_loop(arc_new(Repeating));
}

static void collect_forgetting(void) {
    collect_loop(arc_new(Forgetting));
}

START_TEST(a_collection_checks_the_hooks_that_it_relies_on)
{
    expect_fault(collect_repeating, ARC_FAULT_BAD_HOOK, "more edges to a Repeating");
    expect_fault(collect_forgetting, ARC_FAULT_BAD_HOOK, "clear did not release a reported edge");
}
END_TEST

SUITE("maps", a_value_that_holds_its_key_is_a_named_cycle,
      a_value_that_holds_its_map_is_a_named_cycle,
      a_value_has_the_class_of_the_less_live_of_its_key_and_map,
      shared_garbage_waits_for_a_collector_that_may_free_it,
      a_report_groups_by_class_name_and_counts_buffers, a_candidate_is_reported_like_any_object,
      a_collection_checks_the_hooks_that_it_relies_on)
