/* What hooks and classes may do to a region while it ends. */
#include "arc/fixtures.h"

static void end_the_region(Node *self) {
    arc_region_end(self->context);
}

static Pair *holding(arc_region *region, void *child) {
    Pair *holder = arc_region_new(region, Pair);
    holder->first = child;
    arc_release(holder);
    return holder;
}

START_TEST(a_finalizer_may_end_a_region_outside_the_one_that_is_ending)
{
    arc_region *outermost = arc_region_begin(0);
    holding(outermost, leaf('z'));
    arc_region *outer = arc_region_begin(0);
    holding(outer, leaf('c'));
    arc_region *between = arc_region_begin(0);
    holding(between, leaf('b'));
    arc_region *inner = arc_region_begin(0);
    holding(inner, acting('a', end_the_region, outer));
    holding(inner, leaf('d'));
    arc_region_end(inner);
    ck_assert_journal("abcd");
    arc_region_end(outermost);
    ck_assert_journal("z");
}
END_TEST

static arc_region *begun;

static void begin_a_region(Node *self) {
    (void)self;
    holding(begun = arc_region_begin(0), leaf('n'));
}

START_TEST(a_region_that_a_finalizer_begins_stays_open)
{
    arc_region *outer = arc_region_begin(0);
    holding(outer, leaf('b'));
    holding(arc_region_begin(0), acting('a', begin_a_region, NULL));
    arc_region_end(outer);
    ck_assert_journal("ab");
    arc_region_end(begun);
    ck_assert_journal("n");
}
END_TEST

static unsigned flags;

static void end_an_outer_region_that_the_inner_still_holds(void) {
    arc_region *outer = arc_region_begin(flags);
    Pair *held = arc_region_new(outer, Pair);
    arc_region *inner = arc_region_begin(0);
    holding(inner, acting(0, end_the_region, outer))->second = held;
    arc_region_end(inner);
}

START_TEST(ending_it_while_the_inner_one_still_refers_to_it_is_a_fault)
{
    for (flags = 0; flags <= ARC_REGION_CLOSED; flags++)
        expect_fault(end_an_outer_region_that_the_inner_still_holds, ARC_FAULT_ESCAPE, "Pair");
}
END_TEST

/* Its descriptor's base is freed by the finalizer of `base`, and its table by its own clear. */
typedef struct Heir {
    arc_header arc;
    void *before, *base, *after;
    arc_type instances;
} Heir;

static void heir_clear(void *self) {
    Heir *heir = self;
    heir->instances.field_count = 0;
    free((void *)arc_take(&heir->instances.fields));
    note('h');
}

static ARC_TYPE(Heir,
                ARC_FIELDS(ARC_STRONG(Heir, before), ARC_STRONG(Heir, base),
                           ARC_STRONG(Heir, after)),
                .clear = heir_clear);

static void instance_finalize(void *self) {
    (void)self;
    note('i');
}

static void free_the_descriptor(Node *self) {
    explicit_bzero(self->context, sizeof(arc_type));
    free(self->context);
}

static Heir *heir_in(arc_region *region) {
    arc_type *base = malloc(sizeof *base);
    arc_field *field = malloc(sizeof *field);
    require(base && field);
    Heir *heir = arc_region_new(region, Heir);
    heir->base = acting('b', free_the_descriptor, base);
    *base = (arc_type){"Base", sizeof(Pair), .owner = heir->base, .finalize = instance_finalize};
    *field = (arc_field)ARC_STRONG(Pair, first);
    heir->instances = (arc_type){"Instance", sizeof(Pair), base, field, 1, .owner = heir};
    arc_release(heir);
    return heir;
}

static Pair *instance_with_child(const Heir *heir) {
    Pair *instance = arc_alloc(&heir->instances, sizeof(Pair));
    instance->first = leaf(0);
    return instance;
}

START_TEST(a_heap_instance_that_only_the_region_holds_dies_before_its_descriptor)
{
    for (int way = 0; way < 8; way++) {
        arc_defer_scope scope = way >= 4 ? arc_defer_begin() : (arc_defer_scope){1};
        arc_region *region = arc_region_begin(0);
        Heir *heir = heir_in(region);
        if (way % 4 == 0)
            holding(region, instance_with_child(heir));
        else if (way % 4 == 1)
            holding(region, box(NULL, pair(instance_with_child(heir), NULL)));
        else if (way % 4 == 2)
            heir->after = instance_with_child(heir);
        else
            heir->base = pair(heir->base, instance_with_child(heir));
        arc_region_end(region);
        if (scope.depth == 0)
            arc_defer_end(scope);
        ck_assert_journal("ihb");
        ck_assert_uint_eq(finalized, 2 * ((size_t)way + 1));
    }
}
END_TEST

static void let_the_base_hold_the_instance(void) {
    arc_region *region = arc_region_begin(0);
    Heir *heir = heir_in(region);
    ((Node *)heir->base)->left = instance_with_child(heir);
    arc_region_end(region);
}

START_TEST(an_instance_that_would_outlive_the_owner_of_its_base_is_a_fault)
{ expect_fault(let_the_base_hold_the_instance, ARC_FAULT_BAD_TYPE, "Instance would outlive"); }
END_TEST

static void *observe_in_a_region(void *unused) {
    arc_region *region = arc_region_begin(0);
    Pair *inside = arc_region_new(region, Pair);
    (void)arc_weak_make(inside);
    arc_release(inside);
    bump(&finalized);
    wait_for(&finalized, 2);
    arc_region_end(region);
    return unused;
}

START_TEST(a_closed_region_ends_without_a_look_at_its_objects_whatever_others_observe)
{
    pthread_t other = start_thread(observe_in_a_region, NULL);
    wait_for(&finalized, 1);
    arc_region *region = arc_region_begin(ARC_REGION_CLOSED);
    Pair *first = arc_region_new(region, Pair);
    Pair *second = arc_region_new(region, Pair);
    const arc_impl_bump *room = (const void *)region;
    bool in_a_page = room->cursor < room->limit;
    arc_release(first);
    arc_release(second);
    /* Any pass over the page would follow this pointer. */
    if (in_a_page)
        second->arc.type = NULL;
    arc_region_end(region);
    bump(&finalized);
    join_thread(other);
    ck_assert(!in_a_page || !arc_diag_enabled());
}
END_TEST

START_TEST(a_closed_region_expires_the_observers_of_an_object_of_any_size)
{
    for (size_t size = 16; size < 100000; size += size / 3) {
        arc_type type = {"Sized", .size = size};
        arc_region *region = arc_region_begin(ARC_REGION_CLOSED);
        arc_release(arc_region_new(region, Pair));
        void *object = arc_region_alloc(region, &type);
        arc_weak observer = arc_weak_make(object);
        arc_release(object);
        arc_region_end(region);
        ck_assert(arc_weak_expired(&observer));
    }
}
END_TEST

START_TEST(an_instance_of_a_heap_class_dies_before_the_base_that_is_in_the_region)
{
    arc_region *region = arc_region_begin(0);
    Heir *middle = heir_in(region);
    Class *last = class_named(0);
    last->node.left = arc_retain(middle);
    last->instances = (arc_type){"Last", sizeof(Pair), &middle->instances, .owner = last};
    holding(region, instance_of(last));
    arc_release(last);
    arc_region_end(region);
    ck_assert_journal("ihb");
}
END_TEST

SUITE("region hooks", a_finalizer_may_end_a_region_outside_the_one_that_is_ending,
      a_region_that_a_finalizer_begins_stays_open,
      ending_it_while_the_inner_one_still_refers_to_it_is_a_fault,
      a_heap_instance_that_only_the_region_holds_dies_before_its_descriptor,
      an_instance_that_would_outlive_the_owner_of_its_base_is_a_fault,
      a_closed_region_ends_without_a_look_at_its_objects_whatever_others_observe,
      a_closed_region_expires_the_observers_of_an_object_of_any_size,
      an_instance_of_a_heap_class_dies_before_the_base_that_is_in_the_region)
