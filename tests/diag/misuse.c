#include "things.h"

static KEEP_FRAME Node *maker(void) {
    return arc_new(Node);
}

static KEEP_FRAME Node *killer(Node *node) {
    arc_release(node);
    return node;
}

static void retain_after_death(void) {
    (void)arc_retain(killer(maker()));
}

static void release_after_death(void) {
    arc_release(killer(maker()));
}

static void store_after_death(void) {
    arc_store(maker(), left, killer(maker()));
}

START_TEST(a_use_after_death_says_where_the_object_was_made_and_died)
{
    void (*const uses[])(void) = {retain_after_death, release_after_death, store_after_death};
    for (size_t i = 0; i < 3; i++) {
        const char *message = expect_fault(uses[i], ARC_FAULT_USE_AFTER_DEATH, "of a dead Node");
        ck_assert_contains(message, "made in maker, " AT_LINE("misuse.c:4\n"));
        ck_assert_contains(message, "died in killer, " AT_LINE("misuse.c:8\n"));
    }
}

static void release_what_a_field_owns(void) {
    Node *parent = arc_new(Node);
    parent->left = killer(maker());
    arc_release(parent);
}

START_TEST(one_release_too_many_is_named_when_the_owner_lets_go)
{
    ck_assert_contains(
        expect_fault(release_what_a_field_owns, ARC_FAULT_USE_AFTER_DEATH, "too many releases"),
        "died in killer");
}

static void retain_a_stranger(void) {
    static _Alignas(16) void *zeroes[4];
    (void)arc_retain(zeroes);
}

static void store_a_pointer_into_an_object(void) {
    Node *node = maker();
    arc_store(node, left, (void *)&node->peer);
}

START_TEST(a_pointer_that_is_not_an_object_is_a_fault)
{
    expect_fault(retain_a_stranger, ARC_FAULT_NOT_AN_OBJECT, "in retain_a_stranger");
    expect_fault(store_a_pointer_into_an_object, ARC_FAULT_NOT_AN_OBJECT, "is not an object");
}

static void *retain_and_release(void *object) {
    arc_release(arc_retain(object));
    return object;
}

static void touch_from_another_thread(void) {
    join_thread(start_thread(retain_and_release, maker()));
}

START_TEST(the_first_foreign_touch_of_a_private_object_names_both_threads)
{
    const char *message = expect_fault(touch_from_another_thread, ARC_FAULT_WRONG_THREAD,
                                       "retain of a private Node by thread 2 (tid ");
    ck_assert_contains(message, "belongs to thread 1 (tid ");
    ck_assert_contains(message, "made in maker");
}

static void *make_on_a_thread(void *unused) {
    (void)unused;
    return maker();
}

static void *adopt_and_release(void *object) {
    arc_adopt(object);
    arc_release(object);
    return NULL;
}

START_TEST(adoption_and_the_end_of_the_old_thread_are_no_misuse)
{
    arc_release(join_thread(start_thread(make_on_a_thread, NULL)));
    Node *parent = maker();
    parent->left = maker();
    join_thread(start_thread(adopt_and_release, parent));
    assert_classes(0, .live = 0);
}

static Node *shared_with_a_private_child(void) {
    Node *parent = arc_publish(maker());
    parent->right = arc_new(Leaf);
    return parent;
}

static void touch_the_private_child(void) {
    join_thread(start_thread(retain_and_release, shared_with_a_private_child()->right));
}

START_TEST(a_private_child_of_a_shared_parent_is_named_by_its_field)
{
    expect_fault(touch_the_private_child, ARC_FAULT_PRIVATE_EDGE, "in Node.right of a shared");
    ARC_AUTO Node *parent = shared_with_a_private_child();
    ck_assert_contains(report(), "misuse: Node.right of a shared object was assigned");
}

START_TEST(a_weak_edge_from_shared_to_private_is_named_in_the_report)
{
    ARC_AUTO Node *parent = arc_publish(maker());
    ARC_AUTO Leaf *leaf = arc_new(Leaf);
    parent->peer = arc_weak_make(leaf);
    ck_assert_contains(report(), "misuse: Node.peer of a shared object");
}

typedef struct Typed {
    arc_header arc;
    void *node;
} Typed;
static ARC_TYPE(Typed, ARC_FIELDS(ARC_STRONG_OF(Typed, node, Node)));

static void store_the_wrong_type(void) {
    arc_store_move(arc_new(Typed), node, arc_new(Leaf));
}

static void assign_the_wrong_type(void) {
    ARC_AUTO Typed *typed = arc_new(Typed);
    typed->node = arc_new(Leaf);
}

START_TEST(a_wrong_type_is_caught_at_the_store_at_death_or_in_the_report)
{
    const char *const text = "Typed.node is declared to own a Node, but was given a Leaf";
    expect_fault(store_the_wrong_type, ARC_FAULT_WRONG_TYPE, text);
    expect_fault(assign_the_wrong_type, ARC_FAULT_WRONG_TYPE, text);
    ARC_AUTO Typed *typed = arc_new(Typed);
    typed->node = arc_new(Leaf);
    ck_assert_contains(report(), "misuse: Typed.node is declared to own another type");
    arc_store_move(typed, node, maker());
}

START_TEST(a_dangling_field_is_named_in_the_report_and_not_followed)
{
    ARC_AUTO Node *parent = maker();
    parent->left = (void *)(uintptr_t)0x1000;
    ck_assert_contains(report(), "Node.left holds something that is not a live object");
    parent->left = NULL;
}

static void discard_a_token_twice(void) {
    arc_reuse token = arc_release_for_reuse(maker());
    arc_reuse_discard(token);
    arc_reuse_discard(token);
}

START_TEST(storage_that_is_given_back_twice_is_a_fault)
{ expect_fault(discard_a_token_twice, ARC_FAULT_USE_AFTER_DEATH, "Node was given back twice"); }

static void read_a_dead_unowned(void) {
    Leaf *leaf = arc_new(Leaf);
    arc_unowned reference = arc_unowned_make(leaf);
    arc_release(leaf);
    for (int i = 0; i < 100; i++) {
        ARC_AUTO Node *successor = arc_new(Node);
        (void)arc_weak_make(successor);
    }
    arc_release(arc_unowned_load(&reference));
}

START_TEST(a_dead_unowned_reference_names_its_target)
{
    ck_assert_contains(
        expect_fault(read_a_dead_unowned, ARC_FAULT_DEAD_UNOWNED, "the target was a Leaf"),
        "died in read_a_dead_unowned");
}

/* As in a buffer that came from malloc and was not zeroed. */
static void release_a_field_that_leads_nowhere(void) {
    Node *node = maker();
    memset(&node->left, 0xF0, sizeof node->left);
    arc_release(node);
}

START_TEST(a_field_that_points_to_no_memory_is_a_fault)
{ expect_fault(release_a_field_that_leads_nowhere, ARC_FAULT_NOT_AN_OBJECT, "is not an object"); }

static void release_a_tuple_of_two(size_t length) {
    Tuple *tuple = arc_new_flex(Tuple, items, 2);
    tuple->length = length;
    arc_release(tuple);
}

static void release_a_tuple_that_is_too_long(void) {
    release_a_tuple_of_two(3);
}

START_TEST(an_array_that_is_longer_than_its_object_is_a_fault)
{
    release_a_tuple_of_two(2);
    ck_assert_contains(expect_fault(release_a_tuple_that_is_too_long, ARC_FAULT_BAD_ARGUMENT,
                                    "Tuple.items has the length 3, but the object has room for 2"),
                       "made in release_a_tuple_of_two");
}

static void swap_a_collector_and_its_candidate(void) {
    arc_collector_add((void *)maker(), arc_collector_new(0));
}

static void swap_a_weak_map_and_its_key(void) {
    arc_weak_map_set((void *)maker(), arc_weak_map_new(), maker());
}

static void count_the_keys_of_a_node(void) {
    (void)arc_weak_map_count((void *)maker());
}

START_TEST(another_object_in_place_of_a_collector_or_a_weak_map_is_a_fault)
{
    expect_fault(swap_a_collector_and_its_candidate, ARC_FAULT_BAD_ARGUMENT,
                 "arc_collector_add was given a Node in place of an arc_collector");
    expect_fault(swap_a_weak_map_and_its_key, ARC_FAULT_BAD_ARGUMENT,
                 "arc_weak_map_set was given a Node in place of an arc_weak_map");
    expect_fault(count_the_keys_of_a_node, ARC_FAULT_BAD_ARGUMENT, "in place of an arc_weak_map");
}

SUITE("misuse", a_field_that_points_to_no_memory_is_a_fault,
      an_array_that_is_longer_than_its_object_is_a_fault,
      another_object_in_place_of_a_collector_or_a_weak_map_is_a_fault,
      a_dead_unowned_reference_names_its_target,
      a_use_after_death_says_where_the_object_was_made_and_died,
      one_release_too_many_is_named_when_the_owner_lets_go,
      a_pointer_that_is_not_an_object_is_a_fault,
      the_first_foreign_touch_of_a_private_object_names_both_threads,
      adoption_and_the_end_of_the_old_thread_are_no_misuse,
      a_private_child_of_a_shared_parent_is_named_by_its_field,
      a_weak_edge_from_shared_to_private_is_named_in_the_report,
      a_wrong_type_is_caught_at_the_store_at_death_or_in_the_report,
      a_dangling_field_is_named_in_the_report_and_not_followed,
      storage_that_is_given_back_twice_is_a_fault)
