#include "arc/fixtures.h"

START_TEST(a_last_reference_dies_in_full_and_its_storage_is_born_again)
{
    for (int shared = 0; shared < 2; shared++) {
        Node *old = branch('a', leaf('b'), box(leaf('c'), NULL));
        arc_weak observer = arc_weak_make(shared ? arc_publish(old) : old);
        arc_reuse token = arc_release_for_reuse(old);
        ck_assert_journal("abc");
        ARC_AUTO Node *fresh = arc_new_reusing(Node, token);
        ck_assert_ptr_eq(fresh, old);
        ck_assert(all_bytes_are(&fresh->left, sizeof *fresh - sizeof fresh->arc, 0));
        ck_assert(arc_is_unique(fresh) && !arc_is_shared(fresh) && arc_weak_expired(&observer));
    }
}
END_TEST

START_TEST(storage_may_pass_to_another_type_of_the_same_size)
{
    Pair *old = pair(leaf('a'), IMMEDIATE(1));
    List *list = arc_new_reusing(List, arc_release_for_reuse(old));
    ck_assert((void *)list == old && !list->items && !list->length);
    ck_assert_ptr_eq(arc_type_of(list), &List_arc_type);
    ARC_AUTO Pair *shared =
        arc_new_reusing(SharedPair, arc_release_for_reuse(append(list, leaf('b'))));
    ck_assert(shared == old && arc_is_shared(shared));
    ck_assert_journal("ab");
}
END_TEST

START_TEST(an_empty_or_ill_fitting_token_allocates_afresh)
{
    ARC_AUTO Node *from_nothing = arc_new_reusing(Node, arc_release_for_reuse(NULL));
    ARC_AUTO Node *from_small = arc_new_reusing(Node, arc_release_for_reuse(pair(NULL, NULL)));
    ARC_AUTO Pair *neighbour = pair(IMMEDIATE(1), NULL);
    Node *large = leaf(0);
    ARC_AUTO Pair *from_large = arc_new_reusing(Pair, arc_release_for_reuse(large));
    ck_assert_ptr_ne(from_large, large);
    ck_assert(arc_is_unique(from_nothing) && arc_is_unique(from_small) &&
              arc_is_unique(from_large));
    ck_assert_ptr_eq(neighbour->first, IMMEDIATE(1));
    arc_reuse_discard((arc_reuse){0});
    arc_reuse_discard(arc_release_for_reuse(arc_new_flex(Bytes, data, 5000)));
}
END_TEST

START_TEST(only_the_last_reference_to_heap_storage_outside_a_scope_gives_a_token)
{
    Node *twice = arc_retain(leaf('a'));
    ck_assert_ptr_null(arc_release_for_reuse(twice).storage);
    ck_assert_uint_eq(arc_count(twice), 1);

    arc_defer_scope scope = arc_defer_begin();
    ck_assert_ptr_null(arc_release_for_reuse(pair(twice, NULL)).storage);
    ck_assert_journal("");
    arc_defer_end(scope);
    ck_assert_journal("a");

    static const arc_type pooled = {"Pooled", sizeof(Node), &Node_arc_type, .reclaim = arc_free};
    Node frame;
    ck_assert_ptr_null(arc_release_for_reuse(arc_alloc(&pooled, sizeof(Node))).storage);
    ck_assert_ptr_null(arc_release_for_reuse(arc_init(&frame, &Node_arc_type)).storage);
    ck_assert_uint_eq(finalized, 3);

    arc_region *region = arc_region_begin(0);
    ck_assert_ptr_null(arc_release_for_reuse(arc_region_new(region, Pair)).storage);
    arc_region_end(region);
}
END_TEST

START_TEST(a_token_outlives_the_descriptor_of_the_object_that_it_was)
{
    Class *owner = class_named('c');
    Pair *instance = instance_of(owner);
    arc_release(owner);
    arc_reuse token = arc_release_for_reuse(instance);
    ck_assert_journal("c");
    ARC_AUTO Pair *fresh = arc_new_reusing(Pair, token);
    ck_assert_ptr_eq(fresh, instance);
}
END_TEST

START_TEST(an_array_grown_in_reused_storage_is_zero)
{
    for (size_t n = 1; n < 600; n += 13) {
        Bytes *old = arc_new_flex(Bytes, data, n);
        memset(old->data, 0xFF, n);
        ARC_AUTO Bytes *fresh = arc_new_reusing(Bytes, arc_release_for_reuse(old));
        fresh = arc_resize_move(fresh, data, n);
        require(all_bytes_are(fresh->data, n, 0));
    }
}
END_TEST

START_TEST(resizing_keeps_the_common_elements_and_zeroes_new_ones)
{
    uint64_t seed = 2;
    for (int run = 0; run < 300; run++) {
        size_t length = 0;
        ARC_AUTO Bytes *bytes = run % 2 ? arc_publish(arc_new(Bytes)) : arc_new(Bytes);
        for (int step = 0; step < 12; step++) {
            size_t next = next_random(&seed) % ((size_t)8 << next_random(&seed) % 12);
            size_t common = next < length ? next : length;
            bytes = arc_resize_move(bytes, data, next);
            require(bytes && (uintptr_t)bytes % 16 == 0);
            require(all_bytes_are(bytes->data, common, 0xAB));
            require(all_bytes_are(bytes->data + common, next - common, 0));
            require(arc_is_unique(bytes) && arc_is_shared(bytes) == run % 2);
            memset(bytes->data, 0xAB, length = next);
        }
    }
}
END_TEST

typedef struct Tagged {
    arc_header arc;
    void *tag;
    uint8_t length;
    void *items[];
} Tagged;

static ARC_TYPE(Tagged,
                ARC_FIELDS(ARC_STRONG(Tagged, tag), ARC_STRONG_ARRAY(Tagged, items, length)));

START_TEST(shrinking_a_strong_array_releases_the_dropped_elements_and_nothing_else)
{
    Tagged *object = arc_new_flex(Tagged, items, 4);
    object->tag = leaf('t');
    while (object->length < 4) {
        object->items[object->length] = leaf((char)('a' + object->length));
        object->length++;
    }
    object = arc_resize_move(object, items, 200);
    ck_assert(object->length == 4 && !object->items[4] && !object->items[199]);
    ck_assert_journal("");
    object = arc_resize_move(object, items, 2);
    ck_assert_uint_eq(object->length, 2);
    ck_assert_journal("cd");
    arc_release(object);
    ck_assert_journal("tab");
}
END_TEST

static Vector *subject;
static size_t wanted = 1;

static void resize_the_subject(void) {
    arc_resize_move(subject, items, wanted);
}

START_TEST(resizing_anything_but_a_unique_heap_object_is_a_fault)
{
    expect_fault(resize_the_subject, ARC_FAULT_BAD_ARGUMENT, "NULL");
    ARC_AUTO Vector *heap = subject = arc_retain(vector_of(""));
    expect_fault(resize_the_subject, ARC_FAULT_BAD_ARGUMENT, "Vector that is not unique");
    arc_release(heap);
    (void)arc_weak_make(heap);
    expect_fault(resize_the_subject, ARC_FAULT_BAD_ARGUMENT, "observed");
    ARC_LOCAL(Vector, local);
    subject = local;
    expect_fault(resize_the_subject, ARC_FAULT_BAD_ARGUMENT, "heap");
    subject = NULL;
}
END_TEST

START_TEST(resizing_to_a_size_that_overflows_is_a_fault)
{
    wanted = SIZE_MAX / 4;
    for (size_t n = 1; n <= 1000; n *= 1000) {
        subject = arc_new_flex(Vector, items, n);
        expect_fault(resize_the_subject, ARC_FAULT_SIZE_OVERFLOW, "Vector");
        arc_release(subject);
    }
}
END_TEST

typedef struct Wide {
    arc_header arc;
    char fixed[504];
    unsigned char data[];
} Wide;

static ARC_TYPE(Wide);

START_TEST(an_array_grown_in_a_reused_block_that_is_larger_than_its_type_is_zero)
{
    Wide *old = arc_new_flex(Wide, data, 50);
    memset(old->data, 0xFF, 50);
    ARC_AUTO Wide *fresh = arc_new_reusing(Wide, arc_release_for_reuse(old));
    fresh = arc_resize_move(fresh, data, 50);
    ck_assert(all_bytes_are(fresh->data, 50, 0));
}
END_TEST

SUITE("reuse", a_last_reference_dies_in_full_and_its_storage_is_born_again,
      storage_may_pass_to_another_type_of_the_same_size,
      an_empty_or_ill_fitting_token_allocates_afresh,
      only_the_last_reference_to_heap_storage_outside_a_scope_gives_a_token,
      a_token_outlives_the_descriptor_of_the_object_that_it_was,
      an_array_grown_in_reused_storage_is_zero,
      resizing_keeps_the_common_elements_and_zeroes_new_ones,
      shrinking_a_strong_array_releases_the_dropped_elements_and_nothing_else,
      resizing_anything_but_a_unique_heap_object_is_a_fault,
      resizing_to_a_size_that_overflows_is_a_fault,
      an_array_grown_in_a_reused_block_that_is_larger_than_its_type_is_zero)
