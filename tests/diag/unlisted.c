/* Leaks through a member that its type's table leaves out. */
#include "things.h"

typedef struct Pair {
    arc_header arc;
    void *listed;
    void *forgotten;
} Pair;

static ARC_TYPE(Pair, ARC_FIELDS(ARC_STRONG(Pair, listed)));

#if __SIZEOF_POINTER__ == 8
#define OFFSET "24"
#else
#define OFFSET "20"
#endif
#define STORED "stored in the member at offset " OFFSET " of Pair, which is missing from the table"
#define ASSIGNED                                                                                   \
    "pointed to by the member at offset " OFFSET " of Pair, which is missing from the table"

START_TEST(a_stored_member_is_named_before_and_after_its_object_dies)
{
    ARC_AUTO Leaf *leaf = arc_new(Leaf);
    Pair *pair = arc_new(Pair);
    arc_store_move(pair, forgotten, leaf);
    ck_assert_contains(report(), STORED);
    arc_release(pair);
    ck_assert_contains(report(), STORED);
    ck_assert_contains(report_since(0, ARC_FORMAT_JSON),
                       "\"unlisted_member\": {\"type\": \"Pair\", \"offset\": " OFFSET
                       ", \"stored\": true}");
}

START_TEST(an_assigned_member_is_named_with_less_certainty)
{
    Pair *pair = arc_new(Pair);
    ARC_AUTO Leaf *leaf = pair->forgotten = arc_new(Leaf);
    ck_assert_contains(report(), ASSIGNED);
    arc_release(pair);
    ck_assert_contains(report(), ASSIGNED);
}

static void release_forgotten(void *self) {
    arc_release(((Pair *)self)->forgotten);
}

START_TEST(a_member_that_a_hook_releases_is_not_blamed)
{
    static const arc_type type = {.name = "Careful",
                                  .size = sizeof(Pair),
                                  .base = &Pair_arc_type,
                                  .finalize = release_forgotten};
    Pair *pair = arc_alloc(&type, type.size);
    ARC_AUTO Leaf *leaf = arc_new(Leaf);
    arc_store(pair, forgotten, leaf);
    ck_assert_lacks(report(), "table");
    arc_release(pair);
    ck_assert_contains(report(), "Leaf");
    ck_assert_lacks(report(), "table");
}

START_TEST(an_emptied_member_a_back_pointer_and_a_stale_slot_are_not_blamed)
{
    ARC_AUTO Leaf *older = arc_new(Leaf);
    Pair *pair = arc_new(Pair);
    Tuple *tuple = arc_alloc(&Tuple_arc_type, sizeof(Tuple) + sizeof(void *));
    ARC_AUTO Leaf *younger = arc_new(Leaf);
    arc_store(pair, forgotten, younger);
    arc_store(pair, forgotten, NULL);
    pair->forgotten = older;
    arc_store_at_move(tuple, &tuple->items[0], younger);
    ck_assert_lacks(report(), "table");
    arc_release(pair);
    arc_release(tuple);
    ck_assert_lacks(report(), "table");
}

static void free_the_buffer(void *self) {
    free(((Pair *)self)->forgotten);
}

START_TEST(a_buffer_is_named_once_no_hook_can_release_its_elements)
{
    static const arc_type type = {
        .name = "Pair", .size = sizeof(Pair), .base = &Pair_arc_type, .finalize = free_the_buffer};
    Pair *pair = arc_alloc(&type, type.size);
    void **buffer = pair->forgotten = calloc(4, sizeof(void *));
    ARC_AUTO Node *replaced = arc_new(Node);
    ARC_AUTO Leaf *leaf = arc_new(Leaf);
    arc_store_at(pair, &buffer[2], replaced);
    arc_store_at_move(pair, &buffer[2], leaf);
    ck_assert_lacks(report(), "table");
    arc_release(pair);
    ck_assert_uint_eq(occurrences(report(), STORED), 1);
}

SUITE("unlisted", a_buffer_is_named_once_no_hook_can_release_its_elements,
      a_stored_member_is_named_before_and_after_its_object_dies,
      an_assigned_member_is_named_with_less_certainty, a_member_that_a_hook_releases_is_not_blamed,
      an_emptied_member_a_back_pointer_and_a_stale_slot_are_not_blamed)
