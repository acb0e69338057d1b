#include "arc/fixtures.h"

static const unsigned both_kinds[] = {0, ARC_REGION_CLOSED};

START_TEST(region_objects_are_zeroed_aligned_and_counted_like_any_other)
{
    for (size_t round = 0; round < 4; round++) {
        arc_region *region = arc_region_begin(both_kinds[round % 2]);
        Pair *list = NULL;
        for (size_t i = 0; i < scaled(50000); i++) {
            Pair *link = arc_region_new(region, Pair);
            require((uintptr_t)link % 16 == 0 && !link->first && !link->second);
            require(arc_count(link) == 1 && arc_is_unique(link) && !arc_is_shared(link));
            arc_store_move(link, first, list);
            link->second = IMMEDIATE(i);
            list = link;
        }
        size_t left = scaled(50000);
        for (const Pair *link = list; link; link = link->first)
            require(link->second == IMMEDIATE(--left));
        ck_assert_uint_eq(left, 0);
        arc_release(list);
        arc_region_end(region);
    }
}
END_TEST

START_TEST(objects_of_any_size_share_a_region_without_overlap)
{
    static const arc_type types[] = {{"Odd", .size = 24},
                                     {"Page", .size = 9000},
                                     {"Huge", .size = 100001},
                                     {"Bare", .size = 16}};
    arc_region *region = arc_region_begin(0);
    Bytes *made[40];
    for (size_t i = 0; i < COUNT_OF(made); i++) {
        const arc_type *type = &types[i * i / 3 % COUNT_OF(types)];
        made[i] = arc_region_alloc(region, type);
        ck_assert(all_bytes_are(made[i]->data, type->size - sizeof(Bytes), 0));
        memset(made[i]->data, (int)i, type->size - sizeof(Bytes));
    }
    for (size_t i = 0; i < COUNT_OF(made); i++) {
        ck_assert(all_bytes_are(made[i]->data, arc_type_of(made[i])->size - sizeof(Bytes), i));
        arc_release(made[i]);
    }
    arc_region_end(region);
}
END_TEST

START_TEST(cycles_die_with_the_region_and_only_then_do_observers_expire)
{
    for (size_t kind = 0; kind < 2; kind++) {
        arc_region *region = arc_region_begin(both_kinds[kind]);
        Pair *ring = arc_region_new(region, Pair);
        Pair *loose = arc_region_new(region, Pair);
        arc_store_move(ring, first, ring);
        arc_weak observers[] = {arc_weak_make(ring), arc_weak_make(loose)};
        arc_release(loose);
        ck_assert(!arc_weak_expired(&observers[0]) && !arc_weak_expired(&observers[1]));
        arc_region_end(region);
        ck_assert(!arc_weak_load(&observers[0]) && !arc_weak_load(&observers[1]));
    }
}
END_TEST

static void note_whether_parent_lives(Node *self) {
    note(arc_weak_expired(&self->parent) ? '-' : '+');
}

START_TEST(the_end_invalidates_all_observers_then_releases_every_edge_that_leaves)
{
    arc_region *region = arc_region_begin(0);
    Class *owner = class_named('d');
    Pair *fields = arc_region_new(region, Pair);
    List *buffer = append(arc_region_new(region, List), leaf('b'));
    Box *hooked = arc_region_new(region, Box);
    Pair *instance = arc_region_alloc(region, &owner->instances);
    Node *outside = fields->first = acting('a', note_whether_parent_lives, NULL);
    arc_weak_store(outside, parent, instance);
    hooked->items[0] = leaf('c');
    arc_release(pair(pair(fields, buffer), pair(hooked, pair(instance, owner))));
    ck_assert_journal("");
    arc_region_end(region);
    ck_assert_journal("a-bcd");
}
END_TEST

START_TEST(a_cycle_through_the_heap_that_only_the_region_holds_dies_too)
{
    for (int deferred = 0; deferred < 2; deferred++) {
        arc_defer_scope scope = deferred ? arc_defer_begin() : (arc_defer_scope){0};
        arc_region *region = arc_region_begin(0);
        Pair *inside = arc_region_new(region, Pair);
        inside->first = branch('a', inside, NULL);
        arc_region_end(region);
        ck_assert_journal("a");
        if (deferred)
            arc_defer_end(scope);
    }
}
END_TEST

START_TEST(the_end_drains_waiting_deaths_only_if_one_may_hold_a_region_object)
{
    for (size_t round = 0; round < 4; round++) {
        bool held = round >= 2;
        arc_defer_scope scope = arc_defer_begin();
        arc_region *region = arc_region_begin(both_kinds[round % 2]);
        Pair *inside = arc_region_new(region, Pair);
        inside->first = arc_region_new(region, Pair);
        arc_release(branch('a', held ? arc_retain(inside) : NULL, NULL));
        arc_release(inside);
        arc_region_end(region);
        note('|');
        arc_defer_end(scope);
        ck_assert_journal(held ? "a|" : "|a");
    }
}
END_TEST

START_TEST(ending_a_region_ends_those_inside_it_innermost_first)
{
    arc_region *regions[4];
    Pair *previous = NULL;
    for (size_t i = 0; i < COUNT_OF(regions); i++)
        regions[i] = arc_region_begin(0);
    for (size_t i = 0; i < COUNT_OF(regions); i++) {
        Pair *inside = arc_region_new(regions[i], Pair);
        inside->first = leaf((char)('a' + i));
        inside->second = previous;
        previous = inside;
    }
    arc_release(previous);
    arc_region_end(regions[1]);
    ck_assert_journal("dcb");
    arc_region_end(regions[0]);
    ck_assert_journal("a");
}
END_TEST

START_TEST(a_closed_region_may_point_to_immortals)
{
    static const Pair constant = {.arc = ARC_STATIC(Pair)};
    arc_region *region = arc_region_begin(ARC_REGION_CLOSED);
    Pair *inside = arc_region_new(region, Pair);
    Node *pinned = arc_make_immortal(leaf('a'));
    arc_store(inside, first, (void *)&constant);
    arc_store(inside, second, pinned);
    arc_release(inside);
    arc_region_end(region);
    ck_assert_uint_eq(arc_count(pinned), SIZE_MAX);
}
END_TEST

static unsigned flags;
static const arc_type *refused;

static void make_the_refused_type(void) {
    arc_region_alloc(arc_region_begin(flags), refused);
}

static void make_a_finalized_type_inline(void) {
    arc_region *region = arc_region_begin(0);
    arc_region_new(region, Pair);
    arc_region_new(region, Node);
}

static void expect_refusal(const arc_type *type, const char *reason) {
    refused = type;
    const char *message = expect_fault(make_the_refused_type, ARC_FAULT_BAD_TYPE, reason);
    ck_assert_contains(message, type->name);
}

START_TEST(types_that_a_region_cannot_end_are_refused_with_the_reason)
{
    ARC_AUTO Class *owner = class_named(0);
    expect_refusal(&Class_arc_type, "finalize");
    expect_refusal(&(arc_type){"Pooled", 16, .reclaim = arc_free}, "reclaim");
    expect_refusal(&SharedPair_arc_type, "shared");
    expect_fault(make_a_finalized_type_inline, ARC_FAULT_BAD_TYPE, "Node");
    flags = ARC_REGION_CLOSED;
    expect_refusal(&List_arc_type, "buffer");
    expect_refusal(&Box_arc_type, "clear");
    expect_refusal(&owner->instances, "owner");
    refused = &(arc_type){"Endless", .size = SIZE_MAX};
    expect_fault(make_the_refused_type, ARC_FAULT_SIZE_OVERFLOW, "Endless");
}
END_TEST

static void keep_a_reference_past_the_end(void) {
    arc_region *region = arc_region_begin(flags);
    pair(arc_region_new(region, Pair), NULL);
    arc_region_end(region);
}

static void break_the_promise(void) {
    arc_region *region = arc_region_begin(ARC_REGION_CLOSED);
    Pair *inside = arc_region_new(region, Pair);
    inside->second = leaf(0);
    arc_release(inside);
    arc_region_end(region);
}

START_TEST(an_escaped_reference_or_in_debug_a_broken_promise_is_a_fault_that_names_it)
{
    expect_fault(keep_a_reference_past_the_end, ARC_FAULT_ESCAPE, "Pair");
    if (arc_diag_enabled()) {
        flags = ARC_REGION_CLOSED;
        expect_fault(keep_a_reference_past_the_end, ARC_FAULT_ESCAPE, "Pair");
        expect_fault(break_the_promise, ARC_FAULT_BROKEN_PROMISE, "Pair.second");
    }
}
END_TEST

static void release_the_regions_own_count(void) {
    Pair *inside = arc_region_new(arc_region_begin(0), Pair);
    arc_release(inside);
    arc_release(inside);
}

static void end_twice(void) {
    arc_region *region = arc_region_begin(0);
    arc_region_end(region);
    arc_region_end(region);
}

static void allocate_in_no_region(void) {
    arc_region_new(NULL, Pair);
}

START_TEST(misusing_a_region_is_a_fault)
{
    expect_fault(release_the_regions_own_count, ARC_FAULT_OVER_RELEASE, "Pair");
    expect_fault(end_twice, ARC_FAULT_BAD_ARGUMENT, "has ended");
    expect_fault(allocate_in_no_region, ARC_FAULT_BAD_ARGUMENT, "NULL");
    flags = 2;
    expect_fault(make_the_refused_type, ARC_FAULT_BAD_ARGUMENT, "flags");
}
END_TEST

/* A class whose descriptor's name lives in one of the class's children. */
typedef struct Shape {
    arc_header arc;
    void *name;
    arc_type instances;
} Shape;

typedef struct Name {
    arc_header arc;
    char text[16];
} Name;

static ARC_TYPE(Shape, ARC_FIELDS(ARC_STRONG(Shape, name)));
static ARC_TYPE(Name);

static Shape *shape_in(arc_region *region) {
    Name *name = arc_new(Name);
    (void)snprintf(name->text, sizeof name->text, "Instance");
    Shape *shape = arc_region_new(region, Shape);
    shape->name = name;
    shape->instances = Pair_arc_type;
    shape->instances.name = name->text;
    shape->instances.owner = shape;
    return shape;
}

START_TEST(a_types_owner_may_be_in_an_outer_region)
{
    arc_region *outer = arc_region_begin(0);
    Shape *shape = shape_in(outer);
    Pair *instance = arc_region_alloc(arc_region_begin(0), &shape->instances);
    instance->first = leaf('a');
    arc_release(instance);
    arc_release(shape);
    arc_region_end(outer);
    ck_assert_journal("a");
}
END_TEST

static void end_a_class_with_its_instance(void) {
    arc_region *region = arc_region_begin(0);
    Shape *shape = shape_in(region);
    arc_release(arc_region_alloc(region, &shape->instances));
    arc_release(shape);
    arc_region_end(region);
}

static void end_an_instance_that_its_class_holds(void) {
    arc_region *region = arc_region_begin(0);
    Class *owner = class_named('c');
    owner->node.left = arc_region_alloc(region, &owner->instances);
    arc_release(owner);
    arc_region_end(region);
}

START_TEST(a_types_owner_must_outlast_the_region_and_let_go_of_it)
{
    expect_fault(end_a_class_with_its_instance, ARC_FAULT_BAD_TYPE,
                 "a Instance is in the same region as its type's owner");
    expect_fault(end_an_instance_that_its_class_holds, ARC_FAULT_ESCAPE, "Instance");
}
END_TEST

SUITE("region", region_objects_are_zeroed_aligned_and_counted_like_any_other,
      objects_of_any_size_share_a_region_without_overlap,
      cycles_die_with_the_region_and_only_then_do_observers_expire,
      the_end_invalidates_all_observers_then_releases_every_edge_that_leaves,
      a_cycle_through_the_heap_that_only_the_region_holds_dies_too,
      the_end_drains_waiting_deaths_only_if_one_may_hold_a_region_object,
      ending_a_region_ends_those_inside_it_innermost_first, a_closed_region_may_point_to_immortals,
      types_that_a_region_cannot_end_are_refused_with_the_reason,
      an_escaped_reference_or_in_debug_a_broken_promise_is_a_fault_that_names_it,
      misusing_a_region_is_a_fault, a_types_owner_may_be_in_an_outer_region,
      a_types_owner_must_outlast_the_region_and_let_go_of_it)
