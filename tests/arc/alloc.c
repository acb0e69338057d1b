#include "arc/fixtures.h"

START_TEST(a_new_object_is_zeroed_private_and_held_once)
{
    for (int round = 0; round < 3; round++) {
        Node *node = arc_new(Node);
        ck_assert(all_bytes_are(&node->left, sizeof *node - sizeof node->arc, 0));
        ck_assert_uint_eq(arc_count(node), 1);
        ck_assert_ptr_eq(arc_type_of(node), &Node_arc_type);
        ck_assert(!arc_is_shared(node));
        node->context = node;
        node->name = 'a';
        arc_release(node);
    }
    ck_assert_journal("aaa");
}
END_TEST

START_TEST(every_size_is_aligned_and_zeroed_also_in_used_storage)
{
    for (size_t n = 0; n < 1100; n++) {
        Bytes *made[] = {arc_new_flex(Bytes, data, n), arc_try_new_flex(Bytes, data, n),
                         arc_alloc(&Bytes_arc_type, sizeof(Bytes) + n),
                         arc_try_alloc_flex(&Bytes_arc_type, sizeof(Bytes), 1, n),
                         arc_alloc_flex(&Bytes_arc_type, sizeof(Bytes), 1, n)};
        for (size_t i = 0; i < COUNT_OF(made); i++) {
            require((uintptr_t)made[i] % 16 == 0 && all_bytes_are(made[i]->data, n, 0));
            memset(made[i]->data, 0xFF, n);
        }
        for (size_t i = 0; i < COUNT_OF(made); i++) {
            require(arc_count(made[i]) == 1);
            arc_release(made[i]);
        }
    }
}
END_TEST

START_TEST(a_flexible_array_starts_with_length_zero)
{
    ARC_AUTO Vector *vector = arc_new_flex(Vector, items, 5);
    ck_assert_uint_eq(vector->length, 0);
}
END_TEST

START_TEST(the_try_forms_return_null_for_a_size_that_overflows)
{
    ck_assert_ptr_null(arc_try_new_flex(Vector, items, SIZE_MAX / 8 + 1));
    ck_assert_ptr_null(arc_try_new_flex(Bytes, data, SIZE_MAX - 3));
    ck_assert_ptr_null(arc_try_alloc(&Bytes_arc_type, (size_t)PTRDIFF_MAX + 1));
    ck_assert_ptr_null(arc_try_alloc_flex(&Bytes_arc_type, 16, SIZE_MAX / 2, 3));
    ARC_AUTO Pair *ordinary = arc_try_new(Pair);
    ck_assert_uint_eq(arc_count(ordinary), 1);
}
END_TEST

static void overflow_the_product(void) {
    arc_new_flex(Vector, items, SIZE_MAX / 8 + 1);
}

static void overflow_the_sum(void) {
    arc_alloc_flex(&Bytes_arc_type, sizeof(Bytes), 1, SIZE_MAX - 3);
}

static void ask_for_too_little(void) {
    arc_alloc(&Node_arc_type, sizeof(Node) - 1);
}

static void ask_for_no_type(void) {
    arc_alloc_flex(NULL, 16, 1, 1);
}

START_TEST(an_impossible_request_is_a_fault_that_names_the_type)
{
    expect_fault(overflow_the_product, ARC_FAULT_SIZE_OVERFLOW, "Vector");
    expect_fault(overflow_the_sum, ARC_FAULT_SIZE_OVERFLOW, "Bytes");
    expect_fault(ask_for_too_little, ARC_FAULT_BAD_ARGUMENT, "Node");
    expect_fault(ask_for_no_type, ARC_FAULT_BAD_TYPE, "NULL type");
}
END_TEST

START_TEST(callers_storage_is_zeroed_and_is_left_alone_at_death)
{
    struct {
        uint64_t before;
        Node node;
        uint64_t after;
    } __attribute__((aligned(16))) frame;
    for (int round = 0; round < 2; round++) {
        memset(&frame, 0xFF, sizeof frame);
        Node *node = arc_init(&frame.node, &Node_arc_type);
        ck_assert_ptr_eq(node, &frame.node);
        ck_assert(all_bytes_are(&node->left, sizeof *node - sizeof node->arc, 0));
        node->name = 'a';
        node->left = leaf('b');
        arc_release(node);
        ck_assert_journal("ab");
        ck_assert(frame.before == UINT64_MAX && frame.after == UINT64_MAX);
    }
}
END_TEST

static void init_at_null(void) {
    arc_init(NULL, &Pair_arc_type);
}

static void init_misaligned(void) {
    uint64_t words[8];
    arc_init((char *)words + 4, &Pair_arc_type);
}

START_TEST(null_or_misaligned_storage_is_a_fault)
{
    expect_fault(init_at_null, ARC_FAULT_BAD_ARGUMENT, "Pair");
    expect_fault(init_misaligned, ARC_FAULT_BAD_ARGUMENT, "aligned");
}
END_TEST

static void *reclaimed;

static void keep_storage(void *self) {
    reclaimed = self;
}

typedef Pair Pooled;
static ARC_TYPE(Pooled, ARC_FIELDS(ARC_STRONG(Pair, first)), .reclaim = keep_storage);

START_TEST(reclaim_gets_the_callers_storage_back_for_another_life)
{
    void *storage = malloc(sizeof(Pooled));
    for (int life = 0; life < 3; life++) {
        Pooled *object = arc_init(storage, &Pooled_arc_type);
        object->first = leaf('a');
        arc_release(arc_publish(object));
        ck_assert_ptr_eq(arc_take(&reclaimed), storage);
    }
    ck_assert_journal("aaa");
    arc_free(storage);
    free(storage);
}
END_TEST

START_TEST(reclaim_may_keep_heap_storage_and_free_it_later)
{
    Pooled *object = arc_new(Pooled);
    object->second = IMMEDIATE(7);
    arc_release(object);
    ck_assert_ptr_eq(reclaimed, object);
    ARC_AUTO Pair *same_size = arc_new(Pair);
    ck_assert_ptr_ne(same_size, object);
    ck_assert_ptr_eq(object->second, IMMEDIATE(7));
    arc_free(object);
    arc_free(NULL);
}
END_TEST

static void free_a_live_object(void) {
    arc_free(arc_new(Pair));
}

START_TEST(freeing_a_live_object_is_a_fault)
{ expect_fault(free_a_live_object, ARC_FAULT_BAD_ARGUMENT, "live Pair"); }
END_TEST

SUITE("alloc", a_new_object_is_zeroed_private_and_held_once,
      every_size_is_aligned_and_zeroed_also_in_used_storage,
      a_flexible_array_starts_with_length_zero, the_try_forms_return_null_for_a_size_that_overflows,
      an_impossible_request_is_a_fault_that_names_the_type,
      callers_storage_is_zeroed_and_is_left_alone_at_death, null_or_misaligned_storage_is_a_fault,
      reclaim_gets_the_callers_storage_back_for_another_life,
      reclaim_may_keep_heap_storage_and_free_it_later, freeing_a_live_object_is_a_fault)
