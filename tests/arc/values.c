/* Copying, overwriting and dropping embedded values. */
#include "arc/values.h"

START_TEST(a_copy_owns_its_references_and_a_drop_gives_them_up)
{
    Slot first = {7, leaf('k'), holding(leaf('v'))};
    Slot second;
    arc_value_copy(Slot, &second, &first);
    ck_assert(second.hash == 7 && arc_count(second.key) == 2 && !arc_is_shared(second.key));
    Value third;
    arc_value_copy(Value, &third, &first.value);
    arc_value_drop(Slot, NULL, &first);
    ck_assert(all_bytes_are(&first, sizeof first, 0));
    ck_assert_journal("");
    arc_value_drop(Slot, NULL, &second);
    ck_assert_journal("k");
    arc_value_drop(Value, NULL, &third);
    arc_value_drop(Value, NULL, &third);
    ck_assert_journal("v");
}
END_TEST

START_TEST(only_the_words_that_their_tags_call_strong_are_counted)
{
    ARC_AUTO Map *map = filled(arc_new(Map));
    arc_value_store(Value, map, &map->slots[0].value, &map->slots[2].value);
    arc_value_store(Value, map, &map->slots[3].value, &map->slots[5].value);
    ck_assert_journal("b");
    ck_assert(map->slots[0].value.as.object == WILD &&
              arc_count(map->slots[3].value.as.object) == 2);
    Word word = boxed(0xFFFD, leaf('w'));
    const Word number = boxed(0x4000, WILD);
    arc_value_store(Word, NULL, &word, &number);
    ck_assert_journal("w");
    ck_assert(word == number);
}
END_TEST

START_TEST(a_value_may_be_stored_over_itself_or_over_its_own_holder)
{
    ARC_AUTO Map *outer = with_slots(arc_new(Map), 1);
    Map *inner = filled(arc_new(Map));
    outer->slots->value = holding(inner);
    arc_value_store(Slot, outer, outer->slots, outer->slots);
    arc_value_store_move(Slot, outer, outer->slots, outer->slots);
    ck_assert_journal("");
    arc_value_store(Slot, outer, outer->slots, &inner->slots[0]);
    ck_assert_journal("cd");
    ck_assert(arc_count(outer->slots->key) == 1 && arc_count(outer->slots->value.as.object) == 1);
}
END_TEST

static void check_and_free_the_slots(Node *self) {
    Map *map = self->context;
    require(map->slots->hash == 9 && !map->slots->key && map->slots->value.tag == NIL);
    free(arc_take(&map->slots));
}

START_TEST(the_new_value_is_in_place_before_a_finalizer_runs)
{
    ARC_AUTO Map *map = with_slots(arc_new(Map), 1);
    *map->slots = (Slot){0, acting('k', check_and_free_the_slots, map), holding(leaf('v'))};
    arc_value_store(Slot, map, map->slots, &(Slot){.hash = 9, .key = NULL});
    ck_assert_journal("kv");
}
END_TEST

START_TEST(a_store_publishes_unless_the_owner_is_private)
{
    ARC_AUTO Map *private = with_slots(arc_new(Map), 1);
    ARC_AUTO Map *shared = arc_publish(with_slots(arc_new(Map), 1));
    Node *far = leaf('f');
    Slot slot = {0, leaf('k'), holding(pair(far, NULL))};
    arc_value_store(Slot, private, private->slots, &slot);
    ck_assert(!arc_is_shared(slot.key) && !arc_is_shared(far));
    arc_value_store_move(Slot, shared, shared->slots, &slot);
    ck_assert(all_bytes_are(&slot, sizeof slot, 0));
    ck_assert(arc_is_shared(far) && arc_is_shared(shared->slots->key));
    ck_assert_uint_eq(arc_count(shared->slots->key), 2);

    ARC_AUTO Node *watched = leaf('w');
    Bucket global = {0};
    Bucket bucket = bucket_of("b");
    bucket.watched = arc_weak_make(watched);
    arc_value_store_move(Bucket, NULL, &global, &bucket);
    ck_assert(arc_is_shared(watched) && arc_is_shared(global.slots->key));
    arc_value_drop(Bucket, NULL, &global);
    ck_assert_journal("b");
}
END_TEST

static void note_buffer(void *self, void *buffer) {
    require(arc_count(self) == 1);
    note('#');
    free(buffer);
}

typedef Chains Pooled;
static ARC_SUBTYPE(Pooled, Chains, .free_buffer = note_buffer);

START_TEST(a_dropped_buffer_goes_to_the_owners_hook_even_if_the_value_held_the_owner)
{
    Pooled *table = arc_new_flex(Pooled, buckets, 1);
    table->count = 1;
    table->buckets[0] = bucket_of("a");
    table->buckets[0].slots->value = holding(table);
    arc_weak observer = arc_weak_make(table);
    arc_value_drop(Bucket, table, &table->buckets[0]);
    ck_assert_journal("a#");
    ck_assert(arc_weak_expired(&observer));
}
END_TEST

typedef struct Frame {
    size_t used;
    Value registers[100];
} Frame;

static ARC_LAYOUT(Frame, ARC_EMBEDDED_ARRAY(Frame, registers, used, Value));

START_TEST(a_large_value_is_replaced_as_a_small_one_is)
{
    Frame old = {100, {[0] = holding(leaf('a')), [99] = holding(leaf('b'))}};
    Frame new = {1, {holding(leaf('c')), holding(WILD)}};
    arc_value_store_move(Frame, NULL, &old, &new);
    ck_assert_journal("ab");
    arc_value_drop(Frame, NULL, &old);
    ck_assert_journal("c");
}
END_TEST

static void copy_a_buffer(void) {
    Bucket buckets[2] = {0};
    arc_value_copy(Bucket, &buckets[0], &buckets[1]);
}

static void store_a_buffer(void) {
    Bucket buckets[2] = {0};
    arc_value_store(Bucket, NULL, &buckets[0], &buckets[1]);
}

static void publish_a_local(void) {
    ARC_LOCAL(Pair, local);
    Value values[2] = {{0}, holding(local)};
    arc_value_store(Value, NULL, &values[0], &values[1]);
}

static void give_no_layout(void) {
    arc_layout_drop(NULL, NULL, &(Value){0});
}

static void store_nothing(void) {
    arc_layout_store(&Value_arc_layout, NULL, &(Value){0}, NULL);
}

START_TEST(what_cannot_be_stored_is_a_fault)
{
    expect_fault(copy_a_buffer, ARC_FAULT_BAD_TYPE, "a Bucket has a buffer");
    expect_fault(store_a_buffer, ARC_FAULT_BAD_TYPE, "a Bucket has a buffer");
    expect_fault(publish_a_local, ARC_FAULT_ESCAPE, "a Pair on the stack");
    expect_fault(give_no_layout, ARC_FAULT_BAD_TYPE, "NULL layout");
    expect_fault(store_nothing, ARC_FAULT_BAD_ARGUMENT, "the Value to store is a NULL");
}
END_TEST

SUITE("values", a_copy_owns_its_references_and_a_drop_gives_them_up,
      only_the_words_that_their_tags_call_strong_are_counted,
      a_value_may_be_stored_over_itself_or_over_its_own_holder,
      the_new_value_is_in_place_before_a_finalizer_runs,
      a_store_publishes_unless_the_owner_is_private,
      a_dropped_buffer_goes_to_the_owners_hook_even_if_the_value_held_the_owner,
      a_large_value_is_replaced_as_a_small_one_is, what_cannot_be_stored_is_a_fault)
