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
        require(turn - freed < (list_of_candidates ? 20000 : 2000)); /* the nursery's size */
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

enum {
    HEAVY = 256 << 10
};

typedef struct Image {
    arc_header arc;
    void *on_load;
} Image;

static size_t heavy_alive;

static void heavy_gone(void *self) {
    (void)self;
    heavy_alive--;
}

static size_t image_size(const void *self) {
    (void)self;
    return HEAVY;
}

typedef List HeavyList;
static ARC_TYPE(HeavyList, ARC_FIELDS(ARC_STRONG_BUFFER(List, items, length)),
                .finalize = heavy_gone);
static ARC_TYPE(Image, ARC_FIELDS(ARC_STRONG(Image, on_load)), .finalize = heavy_gone,
                .extra_size = image_size);

static void *heavy_holder_of(void *held, int kind) {
    heavy_alive++;
    if (kind == 0) {
        Image *image = arc_new(Image);
        image->on_load = arc_retain(held);
        return image;
    }
    List *list = arc_new(HeavyList);
    list->items = kind == 1 ? malloc(HEAVY) : arc_buffer_alloc(HEAVY);
    list->items[list->length++] = arc_retain(held);
    return list;
}

/* Light cycles come first, so that the heavy ones are a surprise. Each stays open for a while. */
START_TEST(garbage_is_bounded_wherever_its_bytes_are)
{
    for (int kind = 0; kind < 12; kind++) {
        ARC_AUTO arc_collector *collector =
            arc_collector_new(kind % 2 ? ARC_COLLECTOR_INCREMENTAL : 0);
        void *open[20] = {0};
        size_t window = kind % 4 < 2 ? 1 : COUNT_OF(open);
        for (size_t i = 0; i < 4000; i++) {
            arc_collect_if_due(collector);
            Pair *closure = pair(NULL, NULL);
            arc_collector_add(collector, closure);
            closure->first = i < 3000 ? arc_retain(closure) : heavy_holder_of(closure, kind / 4);
            arc_store_private_move(&open[i % window], closure);
            require(heavy_alive < 200);
        }
        for (size_t i = 0; i < window; i++)
            arc_release(open[i]);
        arc_collect(collector);
    }
}
END_TEST

START_TEST(garbage_goes_before_the_limit_refuses_anything)
{
    for (int incremental = 0; incremental < 2; incremental++) {
        ARC_AUTO arc_collector *collector =
            arc_collector_new(incremental ? ARC_COLLECTOR_INCREMENTAL : 0);
        ARC_AUTO void *loaded = arc_alloc(&Bytes_arc_type, 6 << 20);
        void *open[100] = {0};
        arc_heap_set_limit(arc_heap_stats().live + (2 << 20));
        for (size_t i = 0; i < 3000; i++) {
            arc_collect_if_due(collector);
            Pair *request = arc_try_alloc(&Pair_arc_type, 8 << 10);
            require(request);
            arc_collector_add(collector, request->first = arc_retain(request));
            arc_store_private_move(&open[i % COUNT_OF(open)], request);
        }
        for (size_t i = 0; i < COUNT_OF(open); i++)
            arc_release(open[i]);
        arc_collect(collector);
        arc_heap_set_limit(0);
    }
}
END_TEST

START_TEST(a_huge_object_that_is_gone_leaves_no_threshold_raised)
{
    ARC_AUTO arc_collector *collector = arc_collector_new(0);
    List *input = arc_new(List);
    input->items = calloc(input->length = 400000, sizeof(void *));
    arc_collector_add(collector, input);
    size_t freed = 0;
    for (size_t i = 0; i < 100000; i++) {
        Pair *request = pair(NULL, NULL);
        arc_collector_add(collector, request->first = request);
        freed += arc_collect_if_due(collector);
        if (i == 100)
            arc_release(input);
        require(i < 60000 || i < freed + 2000);
    }
    arc_collect(collector);
}
END_TEST

START_TEST(a_refusal_makes_a_full_collection_due)
{
    ARC_AUTO arc_collector *collector = arc_collector_new(0);
    Pair *large = arc_alloc(&Pair_arc_type, 5 << 20);
    arc_collector_add(collector, large->first = arc_retain(large));
    arc_heap_set_limit(arc_heap_stats().live + (3 << 20));
    arc_collect(collector);
    ck_assert_uint_eq(arc_collect_if_due(collector), 0);
    arc_release(large);
    ck_assert_ptr_null(arc_try_alloc(&Bytes_arc_type, 4 << 20));
    ck_assert_uint_eq(arc_collect_if_due(collector), 1);
    ARC_AUTO void *wanted = arc_try_alloc(&Bytes_arc_type, 4 << 20);
    ck_assert_ptr_nonnull(wanted);
    arc_heap_set_limit(0);
}
END_TEST

static void ignore_death(void *context) {
    (void)context;
}

START_TEST(notices_and_a_maps_entries_stop_at_the_limit)
{
    enum {
        KEYS = 3000,
        ROOM = 32 << 10
    };
    static Pair *keys[KEYS];
    ARC_AUTO arc_weak_map *map = arc_weak_map_new();
    for (size_t i = 0; i < KEYS; i++)
        keys[i] = pair(NULL, NULL);
    /* The table then has room for them all. */
    for (size_t i = 0; i < KEYS * 5 / 6; i++)
        arc_weak_map_set(map, keys[i], (void *)1);
    arc_heap_trim();
    arc_heap_set_limit(1);
    ck_assert(!arc_weak_map_try_set(map, keys[KEYS - 1], (void *)1));
    arc_heap_set_limit(arc_heap_stats().live + ROOM);
    size_t notices = 0;
    for (arc_notice notice;
         notices < KEYS && arc_try_on_death(keys[0], ignore_death, NULL, &notice);)
        notices++;
    ck_assert(notices > 0 && notices < ROOM / 16);
    arc_heap_set_limit(0);
    for (size_t i = 0; i < KEYS; i++)
        arc_release(keys[i]);
}
END_TEST

SUITE("collector_pace", a_refusal_makes_a_full_collection_due,
      notices_and_a_maps_entries_stop_at_the_limit, garbage_is_bounded_wherever_its_bytes_are,
      garbage_goes_before_the_limit_refuses_anything,
      a_huge_object_that_is_gone_leaves_no_threshold_raised,
      young_garbage_goes_promptly_and_old_candidates_cost_linear_work,
      a_large_heap_of_other_objects_costs_linear_work_too,
      old_garbage_goes_as_the_heap_doubles_even_with_no_new_candidate,
      an_object_with_very_many_references_is_judged_exactly)
