#include "arc/fixtures.h"

START_TEST(publication_reaches_every_kind_of_strong_edge_and_changes_no_count)
{
    Node *ends[] = {leaf(0), leaf(0), leaf(0), leaf(0)};
    Vector *vector = vector_of("a");
    arc_store_at_move(vector, &vector->items[0], pair(IMMEDIATE(1), ends[0]));
    List *list = append(append(arc_new(List), IMMEDIATE(2)), ends[1]);
    ARC_AUTO Node *root = branch(0, pair(vector, list), box(ends[2], branch(0, NULL, ends[3])));
    ARC_AUTO Pair *above = pair(arc_retain(root), NULL);
    ck_assert_ptr_eq(arc_publish(root), root);
    for (size_t i = 0; i < COUNT_OF(ends); i++)
        ck_assert(arc_is_shared(ends[i]) && arc_count(ends[i]) == 1);
    ck_assert_uint_eq(arc_count(root), 2);
    ck_assert(!arc_is_shared(above));
}
END_TEST

typedef struct Watcher {
    arc_header arc;
    arc_weak weak, dead;
    arc_unowned unowned;
} Watcher;

static ARC_TYPE(Watcher, ARC_FIELDS(ARC_WEAK(Watcher, weak), ARC_WEAK(Watcher, dead),
                                    ARC_UNOWNED(Watcher, unowned)));

START_TEST(publication_follows_observers_in_tables_and_hooks_but_not_dead_ones)
{
    ARC_AUTO Vector *targets = vector_of("abcd");
    ARC_AUTO Watcher *watcher = arc_new(Watcher);
    ARC_AUTO Box *hooked = box(NULL, NULL);
    Node *gone = leaf(0);
    arc_weak_store(watcher, dead, gone);
    arc_release(gone);
    ARC_AUTO Node *heir_to_the_entry = leaf(0);
    (void)arc_weak_make(heir_to_the_entry);
    arc_weak_store(watcher, weak, targets->items[0]);
    arc_unowned_store(watcher, unowned, targets->items[1]);
    arc_weak_store(hooked, watched, targets->items[2]);
    arc_unowned_store(hooked, relied_on, targets->items[3]);
    arc_publish(watcher);
    arc_publish(hooked);
    for (size_t i = 0; i < targets->length; i++)
        ck_assert(arc_is_shared(targets->items[i]));
    ck_assert(!arc_is_shared(targets) && !arc_is_shared(heir_to_the_entry));
}
END_TEST

START_TEST(publication_goes_through_an_observed_object_to_its_fields)
{
    ARC_AUTO Pair *parent = pair(leaf(0), leaf(0));
    arc_weak_store((Node *)parent->first, parent, parent);
    arc_publish(parent->first);
    ck_assert(arc_is_shared(parent) && arc_is_shared(parent->second));
}
END_TEST

static size_t traversals;

static void count_traversal(const void *self, arc_visitor *visitor) {
    traversals++;
    box_traverse(self, visitor);
    arc_visit_weak(visitor, NULL, "none");
    arc_visit_unowned(visitor, NULL, "none");
}

typedef Box Counted;
static ARC_TYPE(Counted, .traverse = count_traversal, .clear = box_clear);

START_TEST(publication_visits_a_cycle_once_and_stops_at_what_is_shared)
{
    Counted *first = arc_new(Counted);
    Counted *second = first->items[0] = arc_new(Counted);
    second->items[0] = arc_retain(first);
    second->items[1] = arc_retain(second);
    arc_publish(first);
    ck_assert_uint_eq(traversals, 2);
    Pair *above = arc_publish(pair(arc_publish(first), NULL));
    ck_assert_uint_eq(traversals, 2);
    arc_teardown(second);
    arc_release(above);
}
END_TEST

START_TEST(a_wide_graph_is_published_whole)
{
    ARC_AUTO Vector *wide = arc_new_flex(Vector, items, 5000);
    while (wide->length < 5000)
        wide->items[wide->length++] = pair(NULL, leaf(0));
    arc_publish(wide);
    for (size_t i = 0; i < wide->length; i++)
        require(arc_is_shared(((Pair *)wide->items[i])->second));
}
END_TEST

static void publish_a_stack_object(void) {
    ARC_LOCAL(Pair, local);
    arc_publish(local);
}

static void reach_a_stack_object(void) {
    ARC_LOCAL(Pair, local);
    arc_publish(box(arc_retain(local), NULL));
}

static void observe_a_stack_object_from_a_global(void) {
    static arc_weak global;
    ARC_LOCAL(Pair, local);
    arc_weak_store_at(NULL, &global, local);
}

static void store_a_region_object_in_a_shared_one(void) {
    arc_store_move(arc_new(SharedPair), first, arc_region_new(arc_region_begin(0), Pair));
}

static void pin_a_region_object(void) {
    arc_make_immortal(arc_region_new(arc_region_begin(ARC_REGION_CLOSED), Pair));
}

START_TEST(publishing_a_stack_or_region_object_is_a_fault_by_any_route)
{
    expect_fault(publish_a_stack_object, ARC_FAULT_ESCAPE, "Pair on the stack");
    expect_fault(reach_a_stack_object, ARC_FAULT_ESCAPE, "item");
    expect_fault(observe_a_stack_object_from_a_global, ARC_FAULT_ESCAPE, "Pair on the stack");
    expect_fault(store_a_region_object_in_a_shared_one, ARC_FAULT_ESCAPE, "Pair in a region");
    expect_fault(pin_a_region_object, ARC_FAULT_ESCAPE, "Pair in a region");
}
END_TEST

static void *make_family(void *unused) {
    (void)unused;
    Node *parent = branch('a', leaf('b'), box(leaf('c'), NULL));
    arc_weak_store((Node *)parent->left, parent, parent);
    return parent;
}

static void use_family(Node *parent) {
    ARC_AUTO Node *child = arc_retain(parent->left);
    ARC_AUTO Node *loaded = arc_weak_load(&child->parent);
    ck_assert(loaded == parent && arc_count(parent) == 2);
    ck_assert(!arc_is_shared(parent) && !arc_is_shared(child));
    arc_release(arc_retain(((Box *)parent->right)->items[0]));
}

static void *adopt_and_release(void *parent) {
    arc_adopt(parent);
    use_family(parent);
    arc_release(parent);
    return NULL;
}

START_TEST(an_adopted_graph_stays_private_and_keeps_its_observers)
{
    join_thread(start_thread(adopt_and_release, make_family(NULL)));
    ck_assert_journal("abc");
}
END_TEST

START_TEST(the_graph_of_a_thread_that_has_ended_needs_no_adoption)
{
    Node *parent = join_thread(start_thread(make_family, NULL));
    use_family(parent);
    arc_release(parent);
    ck_assert_journal("abc");
}
END_TEST

START_TEST(adoption_leaves_shared_objects_shared)
{
    ARC_AUTO Pair *holder = pair(arc_new(SharedPair), NULL);
    arc_adopt(holder);
    arc_adopt(holder->first);
    ck_assert(!arc_is_shared(holder) && arc_is_shared(holder->first));
}
END_TEST

SUITE("publish", publication_reaches_every_kind_of_strong_edge_and_changes_no_count,
      publication_follows_observers_in_tables_and_hooks_but_not_dead_ones,
      publication_goes_through_an_observed_object_to_its_fields,
      publication_visits_a_cycle_once_and_stops_at_what_is_shared, a_wide_graph_is_published_whole,
      publishing_a_stack_or_region_object_is_a_fault_by_any_route,
      an_adopted_graph_stays_private_and_keeps_its_observers,
      the_graph_of_a_thread_that_has_ended_needs_no_adoption, adoption_leaves_shared_objects_shared)
