#include "arc/fixtures.h"

static Node *target_that_is(bool shared) {
    return shared ? arc_publish(leaf('a')) : leaf('a');
}

START_TEST(zero_bits_are_empty_and_so_is_an_observer_of_null)
{
    arc_weak weak = arc_weak_make(NULL);
    arc_unowned unowned = arc_unowned_make(NULL);
    ck_assert(weak.bits == 0 && unowned.bits == 0 && arc_weak_expired(&weak));
    ck_assert_ptr_null(arc_weak_load(&weak));
    ck_assert_ptr_null(arc_unowned_load(&unowned));
}
END_TEST

START_TEST(a_load_is_a_new_reference_until_the_target_dies)
{
    for (int shared = 0; shared < 2; shared++) {
        Node *target = target_that_is(shared);
        arc_weak weak = arc_weak_make(target);
        arc_unowned unowned = arc_unowned_make(target);
        ck_assert(!arc_weak_expired(&weak) && arc_count(target) == 1);
        Pair *loads = pair(arc_weak_load(&weak), arc_unowned_load(&unowned));
        ck_assert(loads->first == target && loads->second == target && arc_count(target) == 3);
        arc_release(target);
        ck_assert_journal("");
        arc_release(loads);
        ck_assert_journal("a");
        ck_assert(arc_weak_expired(&weak) && !arc_weak_load(&weak));
    }
}
END_TEST

START_TEST(an_observer_made_before_publication_follows_its_target)
{
    Node *target = leaf('a');
    arc_weak before = arc_weak_make(target);
    ck_assert(arc_weak_equal(before, arc_weak_make(arc_publish(target))));
    run_threads(1, release_on_thread, arc_weak_load(&before));
    run_threads(1, release_on_thread, target);
    ck_assert_journal("a");
    ck_assert_ptr_null(arc_weak_load(&before));
}
END_TEST

START_TEST(an_observed_object_still_releases_its_fields)
{
    void *owners[] = {pair(leaf('a'), leaf('b')), vector_of("c"), box(leaf('d'), NULL)};
    for (size_t i = 0; i < COUNT_OF(owners); i++) {
        arc_weak observer = arc_weak_make(owners[i]);
        arc_release(owners[i]);
        ck_assert(arc_weak_expired(&observer));
    }
    ck_assert_journal("abcd");
}
END_TEST

START_TEST(observers_may_be_copied_moved_and_dropped_with_no_call)
{
    Node *target = leaf('a');
    arc_weak *table = NULL;
    for (size_t n = 1; n <= 1000; n++) {
        arc_weak *grown = reallocarray(table, n, sizeof *table);
        require(grown);
        table = grown;
        table[n - 1] = n == 1 ? arc_weak_make(target) : table[n - 2];
    }
    ck_assert(!arc_weak_expired(&table[0]) && !arc_weak_expired(&table[999]));
    arc_release(target);
    ck_assert(arc_weak_expired(&table[0]) && arc_weak_expired(&table[999]));
    free(table);
}
END_TEST

START_TEST(equality_and_hash_follow_identity_and_do_not_change_at_death)
{
    Node *target = leaf(0);
    arc_weak first = arc_weak_make(target);
    arc_weak second = arc_weak_make(target);
    size_t hash = arc_weak_hash(first);
    arc_release(target);
    ARC_AUTO Node *successor = leaf(0);
    arc_weak other = arc_weak_make(successor);
    ck_assert(arc_weak_equal(first, second) && arc_weak_hash(second) == hash);
    ck_assert(!arc_weak_equal(first, other) && !arc_weak_equal(first, (arc_weak){0}));
    ck_assert_uint_ne(arc_weak_hash(other), hash);
}
END_TEST

START_TEST(observer_stores_publish_unless_the_owner_is_private)
{
    for (int shared = 0; shared < 2; shared++) {
        ARC_AUTO Box *owner = shared ? arc_publish(box(NULL, NULL)) : box(NULL, NULL);
        ARC_AUTO Pair *targets = pair(leaf(0), leaf(0));
        arc_weak_store(owner, watched, targets->first);
        arc_unowned_store(owner, relied_on, targets->second);
        ck_assert(arc_is_shared(targets->first) == shared && arc_count(targets->first) == 1);
        ck_assert(arc_is_shared(targets->second) == shared);
        arc_weak_store(owner, watched, NULL);
        arc_unowned_store(owner, relied_on, NULL);
        ck_assert(arc_weak_expired(&owner->watched) && !arc_unowned_load(&owner->relied_on));

        Box global = {0};
        arc_weak_store_at(NULL, &global.watched, targets->first);
        arc_unowned_store_at(NULL, &global.relied_on, targets->second);
        ck_assert(arc_is_shared(targets->first) && arc_is_shared(targets->second));
    }
}
END_TEST

static void load_parent(Node *self) {
    ARC_AUTO void *parent = arc_weak_load(&self->parent);
    note(parent ? '+' : '-');
}

START_TEST(a_childs_finalizer_loads_null_from_its_link_to_the_dying_parent)
{
    for (int round = 0; round < 6; round++) {
        Node *child = acting('c', load_parent, NULL);
        void *parent = round % 3 == 0   ? (void *)pair(child, NULL)
                       : round % 3 == 1 ? (void *)box(child, NULL)
                                        : (void *)branch(0, NULL, child);
        arc_weak_store(child, parent, parent);
        arc_release(round >= 3 ? arc_publish(parent) : parent);
        ck_assert_journal("c-");
    }
}
END_TEST

START_TEST(a_finalizer_can_still_load_a_sibling_that_is_yet_to_be_released)
{
    Node *earlier = acting('a', load_parent, NULL);
    Node *later = acting('b', load_parent, NULL);
    arc_weak_store(earlier, parent, later);
    arc_weak_store(later, parent, earlier);
    arc_release(pair(earlier, later));
    ck_assert_journal("a+b-");
}
END_TEST

/* The stranger takes over the dying object's entry, if it had one. */
static void observe_self(Node *self) {
    ARC_AUTO Node *stranger = leaf(0);
    arc_weak global = arc_weak_make(stranger);
    arc_weak_store_at(NULL, &global, self);
    bool empty = !arc_weak_make(self).bits && !arc_unowned_make(self).bits && !global.bits;
    note(empty && !arc_weak_load(&self->parent) ? '-' : '?');
}

START_TEST(an_observer_of_a_dying_object_is_empty)
{
    for (int round = 0; round < 4; round++) {
        Node *node = acting('a', observe_self, NULL);
        arc_weak_store(node, parent, round % 2 ? node : NULL);
        arc_release(round >= 2 ? arc_publish(node) : node);
        ck_assert_journal("a-");
    }
}
END_TEST

static arc_unowned dead;

/* The line of the read, two below. */
static const int line_of_the_read = __LINE__ + 2;
static void read_by_macro(void) {
    arc_unowned_load(&dead);
}

static void read_by_function(void) {
    (arc_unowned_load)(&dead);
}

START_TEST(a_dead_unowned_read_is_a_fault_that_names_its_file_and_line)
{
    char place[sizeof __FILE__ + 16];
    snprintf(place, sizeof place, "%s:%d", __FILE__, line_of_the_read);
    for (int shared = 0; shared < 2; shared++) {
        Node *target = target_that_is(shared);
        dead = arc_unowned_make(target);
        arc_release(target);
        expect_fault(read_by_macro, ARC_FAULT_DEAD_UNOWNED, place);
        expect_fault(read_by_function, ARC_FAULT_DEAD_UNOWNED, "dead");
    }
}
END_TEST

SUITE("registry", zero_bits_are_empty_and_so_is_an_observer_of_null,
      a_load_is_a_new_reference_until_the_target_dies,
      an_observer_made_before_publication_follows_its_target,
      an_observed_object_still_releases_its_fields,
      observers_may_be_copied_moved_and_dropped_with_no_call,
      equality_and_hash_follow_identity_and_do_not_change_at_death,
      observer_stores_publish_unless_the_owner_is_private,
      a_childs_finalizer_loads_null_from_its_link_to_the_dying_parent,
      a_finalizer_can_still_load_a_sibling_that_is_yet_to_be_released,
      an_observer_of_a_dying_object_is_empty,
      a_dead_unowned_read_is_a_fault_that_names_its_file_and_line)
