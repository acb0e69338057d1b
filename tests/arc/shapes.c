/* Inline allocation for descriptors that the compiler cannot see, and without zeroing. */
#include "arc/elsewhere.h"
#include "arc/fixtures.h"

static size_t calls;

static void *counting_alloc(const arc_type *type, size_t size) {
    calls++;
    return (arc_alloc)(type, size);
}

/* How many of a hundred allocations went to the library. Under a tool, as in Debug, all do. */
static size_t calls_for(const arc_type *type) {
    calls = 0;
    for (int i = 0; i < 100; i++)
        arc_release(arc_impl_alloc(type, sizeof(Far), false, counting_alloc));
    return calls;
}

static bool pages_are_in_use(void) {
    arc_release(pair(NULL, NULL));
    return arc_impl_self()->free[arc_impl_round(sizeof(Pair)) / ARC_IMPL_GRAIN] != NULL;
}

static void check_fields(Far *far, const char *expected) {
    far->slots[0] = leaf('a');
    far->slots[9] = leaf('b');
    ARC_AUTO Node *unlisted = far->slots[10] = leaf(0);
    void *last = far->slots[9];
    arc_release(far);
    ck_assert_journal(expected);
    if (expected[1] == '\0')
        arc_release(last);
    journal_length = 0;
}

START_TEST(a_descriptor_in_another_file_needs_a_call_only_at_first)
{
    size_t expected = pages_are_in_use() ? 1 : 100;
    ck_assert_uint_eq(calls_for(&Far_arc_type), expected);
    for (int i = 0; i < 3; i++) {
        check_fields(arc_new(Far), "ab");
        check_fields(arc_new_flex(Far, data, 100), "ab");
        ARC_AUTO Far *shared = arc_new(FarShared);
        ck_assert(arc_is_shared(shared));
    }
}
END_TEST

START_TEST(a_type_that_is_born_shared_needs_no_call_where_its_stamp_has_room)
{
    bool is_inline = pages_are_in_use() && sizeof(void *) == 8;
    arc_release(arc_new(FarShared));
    ck_assert_uint_eq(calls_for(&FarShared_arc_type), is_inline ? 0 : 100);
    ARC_AUTO Far *whole = arc_new(FarShared);
    ARC_AUTO Far *longer = arc_alloc(&FarShared_arc_type, sizeof(Far) + 40);
    ck_assert(arc_is_shared(whole) && arc_count(whole) == 1);
    ck_assert(arc_is_shared(longer) && arc_count(longer) == 1);
}
END_TEST

/* A block on the wrong list would be handed out for a size that it cannot hold. The library asserts
 * the list that each death names. */
START_TEST(a_block_goes_back_to_the_list_of_its_own_size)
{
    for (size_t n = 0; n < 2500; n += 5) {
        Bytes *bytes = arc_new_flex(Bytes, data, n);
        const void *place = bytes;
        arc_release(bytes);
        bytes = arc_new_flex_unzeroed(Bytes, data, n);
        require(bytes == place || !pages_are_in_use() || n > ARC_IMPL_SMALL_MAX);
        arc_release(pair(arc_resize_move(bytes, data, 2 * n + 1), NULL));
        arc_release(arc_resize_move(arc_new_flex(Bytes, data, n), data, n / 3));
    }
}
END_TEST

START_TEST(a_copy_of_a_descriptor_neither_uses_its_shape_nor_changes_it)
{
    for (int i = 0; i < 3; i++) {
        arc_type copy = FarCopied_arc_type;
        copy.base = &Far_arc_type;
        copy.field_count = 0;
        check_fields(arc_alloc(&copy, sizeof(Far)), "ab");
        check_fields(arc_new(FarCopied), "a");
    }
}
END_TEST

/* As when the original's plugin is unloaded. */
START_TEST(a_copy_of_a_descriptor_outlives_the_original_and_its_cell)
{
    arc_type copy = FarCopied_arc_type;
    copy.arc_impl_cell = (uintptr_t *)8;
    for (int i = 0; i < 3; i++)
        check_fields(arc_alloc(&copy, sizeof(Far)), "a");
}
END_TEST

typedef Far Changing, OnChanging;
static arc_type Changing_arc_type;
static ARC_SUBTYPE(OnChanging, Changing);

START_TEST(a_base_that_was_built_at_run_time_may_change_between_instances)
{
    Changing_arc_type = (arc_type){"Changing", sizeof(Far), .base = &Far_arc_type};
    check_fields(arc_new(OnChanging), "ab");
    Changing_arc_type.base = &FarCopied_arc_type;
    check_fields(arc_new(OnChanging), "a");
}
END_TEST

START_TEST(a_prepared_descriptor_needs_no_call_and_its_place_may_be_used_again)
{
    arc_type type = {"Built", sizeof(Far), .base = &Far_arc_type};
    arc_release(arc_alloc(&type, sizeof(Far)));
    ck_assert_uint_eq(calls_for(&type), 100);
    arc_type_prepare(&type);
    ck_assert_uint_eq(calls_for(&type), pages_are_in_use() ? 0 : 100);
    check_fields(arc_alloc(&type, sizeof(Far)), "ab");
    type.base = &FarCopied_arc_type;
    arc_type_prepare(&type);
    check_fields(arc_alloc(&type, sizeof(Far)), "a");
}
END_TEST

START_TEST(a_prepared_type_holds_its_owner)
{
    Class *owner = class_named('c');
    arc_type_prepare(&owner->instances);
    Pair *instances[] = {instance_of(owner), instance_of(owner)};
    ck_assert_uint_eq(arc_count(owner), 3);
    arc_release(owner);
    arc_release(pair(instances[0], instances[1]));
    ck_assert_journal("c");
}
END_TEST

static void ask_for_too_little(void) {
    arc_release(arc_new(Far));
    arc_release(pair(NULL, NULL));
    arc_alloc(&Far_arc_type, sizeof(Pair));
}

static void make_one_of_no_size(void) {
    arc_release(pair(NULL, NULL));
    arc_alloc(&(arc_type){"Nothing", .size = 0}, sizeof(Pair));
}

static void prepare_a_bad_type(void) {
    arc_type_prepare(&(arc_type){"Tiny", .size = 8});
}

static void change_a_prepared_type(void) {
    arc_type type = {"Fickle", .size = sizeof(Far)};
    arc_type_prepare(&type);
    type.base = &Far_arc_type;
    arc_alloc(&type, sizeof(Far));
}

static arc_field moving_field[] = {ARC_STRONG(Pair, first)};
typedef Pair Moving;
static ARC_TYPE(Moving, .fields = moving_field, .field_count = 1);

static void change_a_table_after_its_first_use(void) {
    arc_release(arc_new(Moving));
    moving_field[0].offset = offsetof(Pair, second);
    (void)arc_new(Moving);
}

START_TEST(misuse_is_still_a_fault)
{
    expect_fault(ask_for_too_little, ARC_FAULT_BAD_ARGUMENT, "Far");
    expect_fault(make_one_of_no_size, ARC_FAULT_BAD_TYPE, "Nothing");
    expect_fault(prepare_a_bad_type, ARC_FAULT_BAD_TYPE, "Tiny");
    if (arc_diag_enabled()) {
        expect_fault(change_a_prepared_type, ARC_FAULT_BAD_TYPE, "Fickle was changed");
        expect_fault(change_a_table_after_its_first_use, ARC_FAULT_BAD_TYPE, "Moving was changed");
    }
}
END_TEST

START_TEST(an_unzeroed_object_has_zero_fields_and_grows_by_zeros)
{
    for (size_t n = 0; n < 6000; n += n / 7 + 1) {
        Far *dirty = arc_new_flex(Far, data, n + 15);
        memset(dirty->data, 0xFF, n + 15);
        dirty->slots[11] = dirty;
        arc_release(dirty);
        ARC_AUTO Far *far = arc_new_flex_unzeroed(Far, data, n);
        require(all_bytes_are(far->slots, sizeof far->slots, 0));
        memset(far->data, 1, n);
        far = arc_resize_move(far, data, n + 40);
        require(all_bytes_are(far->data, n, 1) && all_bytes_are(far->data + n, 40, 0));
    }
}
END_TEST

START_TEST(a_strong_array_is_zeroed_all_the_same)
{
    for (size_t n = 1; n < 1000; n *= 3) {
        Bytes *dirty = arc_new_flex(Bytes, data, sizeof(void *) * n + 8);
        memset(dirty->data, 0xFF, sizeof(void *) * n + 8);
        arc_release(dirty);
        ARC_AUTO Vector *vector = arc_new_flex_unzeroed(Vector, items, n);
        require(all_bytes_are(vector->items, sizeof(void *) * n, 0));
    }
}
END_TEST

SUITE("shapes", a_descriptor_in_another_file_needs_a_call_only_at_first,
      a_type_that_is_born_shared_needs_no_call_where_its_stamp_has_room,
      a_block_goes_back_to_the_list_of_its_own_size,
      a_copy_of_a_descriptor_neither_uses_its_shape_nor_changes_it,
      a_copy_of_a_descriptor_outlives_the_original_and_its_cell,
      a_base_that_was_built_at_run_time_may_change_between_instances,
      a_prepared_descriptor_needs_no_call_and_its_place_may_be_used_again,
      a_prepared_type_holds_its_owner, misuse_is_still_a_fault,
      an_unzeroed_object_has_zero_fields_and_grows_by_zeros, a_strong_array_is_zeroed_all_the_same)
