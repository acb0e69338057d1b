#include "arc/fixtures.h"

static Pair *owner_that_is(bool shared) {
    return shared ? arc_new(SharedPair) : arc_new(Pair);
}

START_TEST(a_store_retains_a_move_consumes_and_both_release_the_old_value)
{
    for (int shared = 0; shared < 2; shared++) {
        ARC_AUTO Pair *owner = owner_that_is(shared);
        Node *value = leaf('a');
        arc_store(owner, first, value);
        ck_assert_uint_eq(arc_count(value), 2);
        arc_store_move(owner, second, value);
        ck_assert_uint_eq(arc_count(value), 2);
        arc_store(owner, first, IMMEDIATE(1));
        arc_store_move(owner, second, IMMEDIATE(2));
        ck_assert_journal("a");
        arc_store(owner, first, NULL);
        ck_assert(!owner->first && owner->second == IMMEDIATE(2));
    }
}
END_TEST

START_TEST(a_store_publishes_unless_the_owner_is_private)
{
    for (int shared = 0; shared < 2; shared++) {
        ARC_AUTO Pair *owner = owner_that_is(shared);
        ARC_AUTO Node *value = branch(0, leaf(0), NULL);
        arc_store(owner, first, value);
        arc_store_at_move(owner, &owner->second, leaf(0));
        ck_assert(arc_is_shared(value->left) == shared && arc_is_shared(owner->second) == shared);
    }
    Node *global = NULL;
    arc_store_at_move(NULL, &global, leaf('a'));
    ck_assert(arc_is_shared(global));
    arc_store_at(NULL, &global, NULL);
    ck_assert_journal("a");
}
END_TEST

static void note_what_the_field_holds(Node *self) {
    note(((Node *)((Pair *)self->context)->first)->name);
}

START_TEST(the_old_values_finalizer_sees_the_new_value)
{
    for (int shared = 0; shared < 2; shared++) {
        Pair *owner = owner_that_is(shared);
        arc_store_move(owner, first, acting('a', note_what_the_field_holds, owner));
        arc_store_move(owner, first, leaf('b'));
        ck_assert_journal("ab");
        arc_release(owner);
        ck_assert_journal("b");
    }
}
END_TEST

START_TEST(a_field_may_be_assigned_to_itself_or_to_its_own_successor)
{
    for (int shared = 0; shared < 2; shared++) {
        Pair *owner = owner_that_is(shared);
        arc_store_move(owner, first, branch('a', leaf('b'), NULL));
        arc_store(owner, first, owner->first);
        ck_assert_journal("");
        arc_store(owner, first, ((Node *)owner->first)->left);
        ck_assert_journal("a");
        ck_assert_uint_eq(arc_count(owner->first), 1);
        arc_release(owner);
        ck_assert_journal("b");
    }
}
END_TEST

START_TEST(a_store_may_release_the_last_reference_to_its_own_owner)
{
    for (int shared = 0; shared < 2; shared++) {
        Pair *owner = owner_that_is(shared);
        arc_store_move(owner, first, branch('a', owner, NULL));
        arc_store_move(owner, first, leaf('b'));
        ck_assert_journal("ab");
    }
}
END_TEST

static void *grow_and_make(List *list) {
    for (int i = 0; i < 100; i++)
        append(list, NULL);
    return leaf('a');
}

START_TEST(evaluating_the_value_may_move_the_buffer_that_the_slot_is_in)
{
    List *list = append(arc_new(List), NULL);
    arc_store_at_move(list, &list->items[0], grow_and_make(list));
    ck_assert_ptr_nonnull(list->items[0]);
    arc_release(list);
    ck_assert_journal("a");
}
END_TEST

START_TEST(an_atomic_slot_publishes_retains_and_hands_out_owned_references)
{
    arc_atomic slot = {0};
    ck_assert_ptr_null(arc_atomic_load(&slot));
    Node *value = branch('a', leaf('b'), NULL);
    arc_atomic_store(&slot, value);
    ck_assert(arc_is_shared(value->left));
    ck_assert_ptr_eq(arc_atomic_load(&slot), value);
    ck_assert_ptr_eq(arc_atomic_exchange(&slot, IMMEDIATE(1)), value);
    ck_assert_ptr_eq(arc_atomic_load(&slot), IMMEDIATE(1));
    ck_assert_uint_eq(arc_count(value), 3);
    arc_atomic_store(&slot, value);
    arc_release(pair(value, pair(value, value)));
    arc_atomic_store(&slot, value);
    ck_assert_journal("");
    arc_atomic_store(&slot, NULL);
    ck_assert_journal("ab");
}
END_TEST

START_TEST(compare_exchange_changes_counts_only_when_it_stores)
{
    arc_atomic slot = {0};
    ARC_AUTO Node *first = leaf('a');
    ARC_AUTO Node *second = leaf('b');
    ck_assert(arc_atomic_compare_exchange(&slot, NULL, first));
    ck_assert(!arc_atomic_compare_exchange(&slot, NULL, second));
    ck_assert(arc_count(first) == 2 && arc_count(second) == 1 && arc_is_shared(second));
    ck_assert(arc_atomic_compare_exchange(&slot, first, second));
    ck_assert(arc_count(first) == 1 && arc_count(second) == 2);
    ck_assert(arc_atomic_compare_exchange(&slot, second, NULL));
    ck_assert_uint_eq(arc_count(second), 1);
}
END_TEST

static void use_the_slot(Node *self) {
    note(arc_atomic_compare_exchange(self->context, IMMEDIATE(1), NULL) ? '.' : '?');
}

START_TEST(the_old_values_finalizer_may_use_the_same_atomic_slot)
{
    arc_atomic slot = {0};
    Node *value = acting('a', use_the_slot, &slot);
    arc_atomic_store(&slot, value);
    arc_release(value);
    arc_atomic_store(&slot, IMMEDIATE(1));
    ck_assert_journal("a.");
}
END_TEST

typedef struct Cell {
    arc_header arc;
    arc_atomic current;
} Cell;

static ARC_TYPE(Cell, ARC_FIELDS(ARC_ATOMIC(Cell, current)));

START_TEST(an_atomic_member_is_a_strong_edge_for_teardown_and_death)
{
    Cell *cell = arc_new(Cell);
    ARC_AUTO Node *value = leaf('a');
    arc_atomic_store(&cell->current, value);
    arc_teardown(cell);
    ck_assert_uint_eq(arc_count(value), 1);
    arc_atomic_store(&cell->current, IMMEDIATE(1));
    arc_teardown(cell);
    ck_assert_ptr_eq(arc_atomic_exchange(&cell->current, value), IMMEDIATE(1));
    arc_release(cell);
    ck_assert_uint_eq(arc_count(value), 1);
}
END_TEST

static size_t versions_made;

/* Each version holds its number, so a lost or doubled update shows in the last one. */
static void *increment(void *slot) {
    for (size_t left = scaled(30000); left > 0;) {
        ARC_AUTO Node *seen = arc_atomic_load(slot);
        ARC_AUTO Node *next = leaf(0);
        bump(&versions_made);
        next->context = (void *)((seen ? (uintptr_t)seen->context : 0) + 1);
        left -= arc_atomic_compare_exchange(slot, seen, next);
    }
    return NULL;
}

START_TEST(threads_that_replace_one_atomic_slot_lose_no_update_and_no_object)
{
    arc_atomic slot = {0};
    run_threads(4, increment, &slot);
    Node *last = arc_atomic_exchange(&slot, NULL);
    ck_assert_uint_eq((uintptr_t)last->context, 4 * scaled(30000));
    arc_release(last);
    ck_assert_uint_eq(finalized, versions_made);
}
END_TEST

SUITE("store", a_store_retains_a_move_consumes_and_both_release_the_old_value,
      a_store_publishes_unless_the_owner_is_private, the_old_values_finalizer_sees_the_new_value,
      a_field_may_be_assigned_to_itself_or_to_its_own_successor,
      a_store_may_release_the_last_reference_to_its_own_owner,
      evaluating_the_value_may_move_the_buffer_that_the_slot_is_in,
      an_atomic_slot_publishes_retains_and_hands_out_owned_references,
      compare_exchange_changes_counts_only_when_it_stores,
      the_old_values_finalizer_may_use_the_same_atomic_slot,
      an_atomic_member_is_a_strong_edge_for_teardown_and_death,
      threads_that_replace_one_atomic_slot_lose_no_update_and_no_object)
