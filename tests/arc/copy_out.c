/* arc_region_copy_out. */
#include "arc/values.h"

typedef struct Item {
    arc_header arc;
    struct Item *left, *right;
    arc_weak watched;
    arc_unowned relied_on;
    Word word;
    Bucket bucket;
    size_t number;
} Item;

#define LINKS                                                                                      \
    ARC_STRONG(Item, left), ARC_STRONG(Item, right), ARC_WEAK(Item, watched),                      \
        ARC_UNOWNED(Item, relied_on), ARC_EMBEDDED(Item, word, Word)

typedef Item Buffered;
static ARC_TYPE(Item, ARC_FIELDS(LINKS));
static ARC_TYPE(Buffered, ARC_FIELDS(LINKS, ARC_EMBEDDED(Item, bucket, Bucket)));

static arc_region *region;

/* Borrowed: only the region holds it. */
static Item *item(size_t number) {
    Item *made = arc_region_new(region, Item);
    made->number = number;
    arc_release(made);
    return made;
}

START_TEST(sharing_cycles_and_observers_are_kept)
{
    region = arc_region_begin(ARC_REGION_CLOSED);
    Item *root = item(1);
    Item *child = item(2);
    arc_store(root, left, child);
    arc_store(root, right, child);
    arc_store(child, right, IMMEDIATE(5));
    child->word = boxed(0xFFFD, arc_retain(root));
    arc_weak_store(child, watched, root);
    arc_unowned_store(root, relied_on, child);
    arc_weak_store(root, watched, item(3));

    Item *copy = arc_region_copy_out(region, root);
    ck_assert(copy != root && copy->left != child && arc_count(child) == 2 && arc_count(root) == 1);
    ck_assert(!arc_weak_expired(&copy->watched));
    arc_region_end(region);

    child = copy->left;
    ck_assert(copy->number == 1 && child->number == 2 && copy->right == child);
    ck_assert(child->word == boxed(0xFFFD, copy) && child->right == IMMEDIATE(5));
    ck_assert(arc_count(copy) == 2 && arc_count(child) == 2 && arc_weak_expired(&copy->watched));
    ARC_AUTO Item *watched = arc_weak_load(&child->watched);
    ARC_AUTO Item *relied_on = arc_unowned_load(&copy->relied_on);
    ck_assert(watched == copy && relied_on == child);
    arc_teardown(arc_publish(copy));
    arc_release(copy);
}
END_TEST

START_TEST(what_is_outside_the_region_is_retained)
{
    arc_region *outer = region = arc_region_begin(0);
    Item *older = item(1);
    region = arc_region_begin(0);
    Item *root = item(2);
    arc_store(root, left, older);
    Node *heap = leaf('h');
    root->word = boxed(0xFFFC, heap);
    arc_weak_store(root, watched, heap);

    Item *copy = arc_region_copy_out(region, root);
    ck_assert(arc_region_copy_out(region, heap) == heap && arc_count(heap) == 3);
    arc_release(heap);
    ck_assert(!arc_region_copy_out(region, NULL));
    ck_assert(arc_region_copy_out(region, IMMEDIATE(1)) == IMMEDIATE(1));
    arc_region_end(region);
    ck_assert(copy->left == older && arc_count(older) == 1 && !arc_weak_expired(&copy->watched));
    ck_assert_journal("");
    arc_release(copy);
    ck_assert_journal("h");
    arc_region_end(outer);
}
END_TEST

START_TEST(buffers_are_copied_with_their_spare_room)
{
    region = arc_region_begin(0);
    Buffered *root = arc_region_new(region, Buffered);
    root->bucket = (Bucket){zeroed(100, sizeof(Slot)), 1, 100, arc_weak_make(root)};
    *root->bucket.slots = (Slot){7, leaf('k'), holding(filled(arc_region_new(region, Map)))};
    ARC_AUTO Buffered *copy = arc_region_copy_out(region, root);
    arc_release(root);
    arc_region_end(region);

    ck_assert(copy->bucket.slots->hash == 7 && !arc_weak_expired(&copy->bucket.watched));
    while (copy->bucket.length < copy->bucket.room)
        copy->bucket.slots[copy->bucket.length++].hash = 1;
    ck_assert_journal("");
    arc_release(arc_take(&copy));
    ck_assert_journal("kabcd");
}
END_TEST

START_TEST(a_large_instance_is_copied_and_holds_the_owner_of_its_type)
{
    Class *owner = class_named('c');
    owner->instances.size = 100000;
    region = arc_region_begin(0);
    Pair *instance = arc_region_alloc(region, &owner->instances);
    ((char *)instance)[99999] = 'x';
    Pair *copy = arc_region_copy_out(region, instance);
    arc_release(instance);
    arc_release(owner);
    arc_region_end(region);
    ck_assert(((char *)copy)[99999] == 'x');
    ck_assert_journal("");
    arc_release(copy);
    ck_assert_journal("c");
}
END_TEST

static void *copy_a_long_list(void *unused) {
    size_t length = scaled(200000);
    region = arc_region_begin(ARC_REGION_CLOSED);
    Item *list = NULL;
    for (size_t i = 1; i <= length; i++) {
        Item *added = item(i);
        arc_store(added, left, list);
        list = added;
    }
    ARC_AUTO Item *copy = arc_region_copy_out(region, list);
    arc_region_end(region);
    for (const Item *next = copy; next; next = next->left)
        require(next->number == length-- && arc_count(next) == 1);
    require(length == 0);
    return unused;
}

START_TEST(a_copy_takes_constant_stack)
{ run_on_small_stack(copy_a_long_list, NULL); }
END_TEST

static void copy_hooks(void) {
    region = arc_region_begin(0);
    Pair *root = arc_region_new(region, Pair);
    root->second = arc_region_new(region, Box);
    (void)arc_region_copy_out(region, root);
}

static void free_nothing(void *self, void *buffer) {
    require(self && buffer);
}

typedef Map Pooled;
static ARC_SUBTYPE(Pooled, Map, .free_buffer = free_nothing);

static void copy_a_foreign_buffer(void) {
    region = arc_region_begin(0);
    Pooled *map = arc_region_new(region, Pooled);
    map->slots = &(Slot){0};
    (void)arc_region_copy_out(region, map);
}

static void copy_without_the_owner(void) {
    region = arc_region_begin(0);
    arc_type type = {.name = "Instance", .size = sizeof(arc_header), .owner = item(0)};
    (void)arc_region_copy_out(region, arc_region_alloc(region, &type));
}

static void copy_from_no_region(void) {
    (void)arc_region_copy_out(NULL, leaf(0));
}

START_TEST(what_cannot_be_copied_is_a_fault_that_names_the_type)
{
    expect_fault(copy_hooks, ARC_FAULT_BAD_TYPE, "a Box has edges that only its traverse");
    expect_fault(copy_a_foreign_buffer, ARC_FAULT_BAD_TYPE, "a Pooled has a buffer that is not");
    expect_fault(copy_without_the_owner, ARC_FAULT_BAD_TYPE, "a Instance has a type whose owner");
    expect_fault(copy_from_no_region, ARC_FAULT_BAD_ARGUMENT, "arc_region_copy_out: the region");
}
END_TEST

/* Objects too large for a page are looked up in an index, which grows between copies. */
START_TEST(each_of_many_copies_tells_its_regions_objects_from_anothers)
{
    const arc_type large = {"Large", 40000, .base = &Pair_arc_type};
    arc_region *outer = arc_region_begin(0);
    Pair *outside[] = {arc_region_new(outer, Pair), arc_region_alloc(outer, &large)};
    arc_region *region = arc_region_begin(0);
    for (size_t i = 0; i < 40; i++) {
        ARC_AUTO Pair *original = arc_region_new(region, Pair);
        original->first = arc_region_alloc(region, i % 3 ? &Pair_arc_type : &large);
        original->second = arc_retain(outside[i % 2]);
        ARC_AUTO Pair *copy = arc_region_copy_out(region, original);
        require(copy != original && copy->first != original->first);
        require(copy->second == outside[i % 2]);
    }
    arc_region_end(region);
    arc_release(outside[0]);
    arc_release(outside[1]);
    arc_region_end(outer);
}
END_TEST

SUITE("copy out", each_of_many_copies_tells_its_regions_objects_from_anothers,
      sharing_cycles_and_observers_are_kept, what_is_outside_the_region_is_retained,
      buffers_are_copied_with_their_spare_room,
      a_large_instance_is_copied_and_holds_the_owner_of_its_type, a_copy_takes_constant_stack,
      what_cannot_be_copied_is_a_fault_that_names_the_type)
