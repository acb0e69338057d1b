/* A census finds exactly the objects that are alive, whatever state the free memory is in. */
#include "arc/fixtures.h"

#include "diag/capture/each_object.h"

enum {
    SLOTS = 4000,
    ROUNDS = 30
};

static void *slots[SLOTS];

typedef struct tally {
    arc_object_visitor visitor;
    size_t objects;
    uintptr_t sum; /* of their addresses */
    size_t records;
} tally;

static void count_object(arc_object_visitor *visitor, arc_header *object, size_t capacity) {
    require(capacity >= object->type->size);
    ((tally *)visitor)->objects++;
    ((tally *)visitor)->sum += (uintptr_t)object;
}

static void count_record(arc_object_visitor *visitor, void *memory, size_t size) {
    require(memory && size);
    ((tally *)visitor)->records++;
}

/* Returns the number of records. */
static size_t check_against_slots(void) {
    tally expected = {0};
    for (size_t i = 0; i < SLOTS; i++) {
        expected.objects += slots[i] != NULL;
        expected.sum += (uintptr_t)slots[i];
    }
    tally found = {.visitor = {count_object, count_record}};
    ck_assert(arc_each_object(&found.visitor));
    ck_assert_uint_eq(found.objects, expected.objects);
    ck_assert_uint_eq(found.sum, expected.sum);
    return found.records;
}

static void release_slots(void) {
    for (size_t i = 0; i < SLOTS; i++)
        arc_release(arc_impl_take(&slots[i]));
}

static size_t some_size(uint64_t *seed) {
    static const size_t limits[] = {40, 40, 40, 40, 500, 500, 2000, 9000};
    uint64_t kind = next_random(seed) % 4096;
    return next_random(seed) % (kind ? limits[kind % COUNT_OF(limits)] : 3000000);
}

static void *churn(void *context) {
    uint64_t *seed = context;
    uint64_t kept = next_random(seed) % 100;
    for (size_t step = 0; step < (size_t)3 * SLOTS; step++) {
        void **slot = &slots[next_random(seed) % SLOTS];
        if (*slot && next_random(seed) % 4 == 0) {
            *slot = arc_resize_move((Bytes *)*slot, data, some_size(seed));
            continue;
        }
        arc_release(*slot);
        *slot = next_random(seed) % 100 < kept ? arc_new_flex(Bytes, data, some_size(seed)) : NULL;
    }
    return NULL;
}

START_TEST(it_follows_births_deaths_and_resizing_on_any_thread)
{
    uint64_t seed = 14;
    for (int round = 0; round < ROUNDS; round++) {
        if (round % 3)
            churn(&seed);
        else
            join_thread(start_thread(churn, &seed));
        if (round % 7 == 0)
            arc_heap_trim();
        check_against_slots();
    }
    release_slots();
    check_against_slots();
}
END_TEST

START_TEST(a_region_has_its_own_objects_and_none_of_the_last_ones)
{
    for (size_t count = SLOTS; count > 0; count /= 3) {
        arc_region *region = arc_region_begin(0);
        for (size_t i = 0; i < count; i++)
            slots[i] = arc_region_new(region, Pair);
        ck_assert_uint_gt(check_against_slots(), 0);
        release_slots();
        arc_region_end(region);
        ck_assert_uint_eq(check_against_slots(), 0);
    }
}
END_TEST

START_TEST(a_weak_maps_memory_and_a_reuse_token_are_no_objects)
{
    arc_weak_map *map = slots[0] = arc_weak_map_new();
    for (size_t i = 1; i < SLOTS; i++)
        arc_weak_map_set(map, slots[i] = arc_new(Pair), IMMEDIATE(i));
    arc_reuse token = arc_release_for_reuse(arc_new(Pair));
    ck_assert_uint_eq(check_against_slots(), SLOTS);
    arc_reuse_discard(token);
    release_slots();
}
END_TEST

SUITE("census", it_follows_births_deaths_and_resizing_on_any_thread,
      a_region_has_its_own_objects_and_none_of_the_last_ones,
      a_weak_maps_memory_and_a_reuse_token_are_no_objects)
