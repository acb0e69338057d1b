/* The calls of <arcrt/heap.h>, and the free_buffer hook. */
#include "arc/fixtures.h"

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

static const size_t sizes[] = {32, 512, 2048, 3008, 100000, 2 * MIB};

/* A list of at most `count` objects. */
static Pair *fill(size_t size, size_t count, size_t *made) {
    Pair *list = NULL;
    *made = 0;
    for (Pair *link = NULL; *made < count && (link = arc_try_alloc(&Pair_arc_type, size));
         ++*made) {
        link->first = list;
        list = link;
    }
    return list;
}

START_TEST(live_follows_the_objects_and_the_peak_stays)
{
    size_t made = 0;
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        Pair *list = fill(sizes[i], 4 * MIB / sizes[i], &made);
        arc_heap_usage full = arc_heap_stats();
        ck_assert_double_eq_tol(full.live, made * sizes[i], 16 * made + 1);
        ck_assert(full.resident >= full.live && full.peak >= full.resident);
        arc_release(list);
        ck_assert_uint_eq(arc_heap_stats().live, 0);
        arc_heap_trim();
        ck_assert_uint_eq(arc_heap_stats().resident, 0);
        ck_assert_uint_ge(arc_heap_stats().peak, full.resident);
    }
}
END_TEST

START_TEST(resizing_reuse_and_regions_are_counted)
{
    Bytes *bytes = arc_new(Bytes);
    for (size_t n = 1; n < MIB; n *= 3) {
        bytes = arc_resize_move(bytes, data, n);
        ck_assert_double_eq_tol(arc_heap_stats().live, n, 64 + (double)n / 8);
    }
    arc_reuse_discard(arc_release_for_reuse(arc_resize_move(bytes, data, 5)));
    arc_region *region = arc_region_begin(0);
    for (size_t i = 0; i < MIB / sizeof(Pair); i++)
        arc_release(arc_region_new(region, Pair));
    ck_assert_double_eq_tol(arc_heap_stats().live, MIB, 400 * KIB);
    arc_region_end(region);
    ck_assert_uint_eq(arc_heap_stats().live, 0);
}
END_TEST

START_TEST(the_limit_stops_the_try_forms_and_lifts_as_objects_go)
{
    const size_t limit = 4 * MIB + 64 * KIB;
    arc_heap_set_limit(limit);
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        size_t made = 0;
        Pair *list = fill(sizes[i], 2 * limit / sizes[i], &made);
        ck_assert_uint_le(made * sizes[i], limit);
        ck_assert_uint_gt((made + 1) * (sizes[i] + 16), limit);
        arc_release(arc_publish(list));
    }
    arc_heap_set_limit(0);
    arc_release(arc_new_flex(Bytes, data, 2 * limit));
}
END_TEST

static void make_one_too_many(void) {
    arc_release(pair(NULL, NULL));
    arc_heap_set_limit(1);
    pair(NULL, NULL);
}

static void grow_past_the_limit(void) {
    arc_heap_set_limit(MIB);
    arc_resize_move(arc_new_flex(Bytes, data, MIB / 2), data, 2 * MIB);
}

static void fill_a_region(void) {
    arc_heap_set_limit(MIB);
    for (arc_region *region = arc_region_begin(0);;)
        arc_region_new(region, Pair);
}

START_TEST(past_the_limit_the_other_forms_are_the_usual_fault)
{
    expect_fault(make_one_too_many, ARC_FAULT_OUT_OF_MEMORY, "out of memory for a Pair");
    expect_fault(grow_past_the_limit, ARC_FAULT_OUT_OF_MEMORY, "out of memory for a Bytes");
    expect_fault(fill_a_region, ARC_FAULT_OUT_OF_MEMORY, "out of memory for a Pair");
}
END_TEST

static void *release_a_chain_of_hooks_at_the_limit(void *unused) {
    arc_heap_set_limit(2 * MIB);
    Box *list = NULL;
    for (Box *link = NULL; (link = arc_try_new(Box)); list = link)
        link->items[0] = list;
    arc_heap_set_limit(1);
    arc_release(list);
    return unused;
}

START_TEST(a_release_at_the_limit_takes_constant_stack)
{
    run_on_small_stack(release_a_chain_of_hooks_at_the_limit, NULL);
    ck_assert_uint_eq(arc_heap_stats().live, 0);
}
END_TEST

static size_t made_by_all, threads_full;

static void *fill_and_wait(void *unused) {
    size_t made = 0;
    ARC_AUTO Pair *list = fill(64, SIZE_MAX, &made);
    __atomic_fetch_add(&made_by_all, made, __ATOMIC_RELAXED);
    bump(&threads_full);
    wait_for(&threads_full, 4);
    return unused;
}

START_TEST(threads_share_one_limit)
{
    arc_heap_set_limit(4 * MIB);
    run_threads(4, fill_and_wait, NULL);
    /* What a thread had cached when another reached the limit did not count, and may be used. */
    ck_assert_uint_le(made_by_all * 64, 4 * MIB + 3 * (256 * KIB));
    ck_assert_uint_gt(made_by_all * (64 + 16), 3 * MIB);
}
END_TEST

/* A source that hands out dirty memory, and dirties what it is told to discard. */
static struct { size_t out, discarded, budget; } ledger;

static void *allocate(size_t size, size_t alignment, void *context) {
    require(context == &ledger && size >= MIB && size % alignment == 0);
    void *area = size <= ledger.budget - ledger.out ? aligned_alloc(alignment, size) : NULL;
    ledger.out += area ? size : 0;
    return area ? memset(area, 0xAB, size) : NULL;
}

static void deallocate(void *area, size_t size, void *context) {
    require(context == &ledger);
    ledger.out -= size;
    free(area);
}

static void discard(void *start, size_t size, void *context) {
    require(context == &ledger && size > 0);
    ledger.discarded += size;
    memset(start, 0xCD, size);
}

static void use_the_source(arc_heap_source source) {
    ledger.budget = 16 * MIB;
    ck_assert(arc_heap_set_source(&source));
    arc_release(pair(NULL, NULL));
    size_t most = ledger.out ? 32 * MIB : 256 * KIB;
    for (size_t i = 0; i < 2 * COUNT_OF(sizes); i++) {
        size_t size = sizes[i / 2];
        size_t made = 0;
        Pair *list = fill(size, most / size, &made);
        if (ledger.out) {
            ck_assert(made * size <= ledger.budget && made * size > ledger.budget / 3);
            ck_assert(!arc_heap_set_source(NULL));
        } else {
            ck_assert_msg(getenv("ARC_TEST_SCALE_DOWN"), "only a tool may pass the source by");
        }
        for (const Pair *link = list; link; link = link->first)
            require(all_bytes_are(&link->second, size - offsetof(Pair, second), 0));
        arc_release(list);
        if (arc_diag_enabled())
            arc_heap_trim();
    }
    ck_assert(arc_heap_set_source(NULL));
    ck_assert_uint_eq(ledger.out, 0);
}

START_TEST(objects_come_zeroed_from_the_programs_source_and_every_area_goes_back)
{
    use_the_source((arc_heap_source){allocate, deallocate, .context = &ledger});
    ck_assert_uint_eq(ledger.discarded, 0);
    use_the_source((arc_heap_source){allocate, deallocate, discard, .context = &ledger});
}
END_TEST

static void set_half_a_source(void) {
    arc_heap_set_source(&(arc_heap_source){.allocate = allocate});
}

START_TEST(a_source_that_cannot_take_memory_back_is_refused)
{ expect_fault(set_half_a_source, ARC_FAULT_BAD_ARGUMENT, "deallocate"); }
END_TEST

static void *pooled_items[2];

static void give_back_to_the_pool(void *self, void *buffer) {
    const List *list = self;
    require(buffer == pooled_items && list->length == 2 && !pooled_items[0]);
    require(pooled_items[1] == IMMEDIATE(1));
    note('f');
}

typedef List PooledList, PooledHeir;
static ARC_TYPE(PooledList, ARC_FIELDS(ARC_STRONG_BUFFER(List, items, length)),
                .free_buffer = give_back_to_the_pool);
static ARC_SUBTYPE(PooledHeir, PooledList);

static List *pooled(List *list) {
    pooled_items[0] = leaf('a');
    pooled_items[1] = IMMEDIATE(1);
    list->items = pooled_items;
    list->length = 2;
    return list;
}

START_TEST(free_buffer_takes_the_place_of_free_however_the_object_dies)
{
    arc_release(pooled(arc_new(PooledList)));
    arc_release(pooled(arc_new(PooledHeir)));
    arc_release(arc_new(PooledList));
    arc_reuse_discard(arc_release_for_reuse(pooled(arc_new(PooledList))));
    arc_defer_scope scope = arc_defer_begin();
    arc_release(pooled(arc_new(PooledList)));
    while (arc_defer_drain(1))
        continue;
    arc_defer_end(scope);
    {
        ARC_LOCAL(PooledList, local);
        pooled(local);
    }
    arc_region *region = arc_region_begin(0);
    arc_release(pooled(arc_region_new(region, PooledList)));
    arc_region_end(region);
    List *torn = pooled(arc_new(PooledList));
    arc_teardown(torn);
    note('|');
    arc_release(torn);
    ck_assert_journal("afafafafafafa|f");
}
END_TEST

static void *keep_a_large_block(void *unused) {
    (void)unused;
    return arc_publish(arc_try_new_flex(Bytes, data, 40000));
}

START_TEST(threads_share_the_areas_of_a_source_and_none_holds_a_huge_one_back)
{
    ledger.budget = 32 * MIB;
    ck_assert(arc_heap_set_source(&(arc_heap_source){allocate, deallocate, .context = &ledger}));
    void *kept[20];
    for (size_t i = 0; i < COUNT_OF(kept); i++) {
        Bytes *temporary = arc_new_flex(Bytes, data, (5 + i) * MIB);
        kept[i] = join_thread(start_thread(keep_a_large_block, NULL));
        ck_assert_ptr_nonnull(kept[i]);
        arc_release(temporary);
        arc_heap_trim();
    }
    ck_assert_uint_le(ledger.out, 5 * MIB);
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        arc_release(kept[i]);
}
END_TEST

static bool source_is_barred;

static void *allocate_unless_barred(size_t size, size_t alignment, void *context) {
    require(!source_is_barred);
    return allocate(size, alignment, context);
}

/* A key dies under a lock, and the smaller table would need an area of its own. */
START_TEST(the_death_of_a_maps_keys_takes_nothing_from_the_programs_source)
{
    ledger.budget = 1024 * MIB;
    ck_assert(arc_heap_set_source(&(arc_heap_source){
        .allocate = allocate_unless_barred, .deallocate = deallocate, .context = &ledger}));
    ARC_AUTO arc_weak_map *map = arc_weak_map_new();
    Pair *keys = NULL;
    for (size_t i = scaled(400000); i > 0; i--) {
        keys = pair(keys, NULL);
        arc_weak_map_set(map, keys, (void *)1);
    }
    source_is_barred = !arc_diag_enabled();
    /* One at a time: the walk of a deep graph may take memory. */
    for (Pair *next = NULL; keys; keys = next) {
        next = arc_take(&keys->first);
        arc_release(keys);
    }
    ck_assert_uint_eq(arc_weak_map_count(map), 0);
}
END_TEST

SUITE("controls", the_death_of_a_maps_keys_takes_nothing_from_the_programs_source,
      live_follows_the_objects_and_the_peak_stays, resizing_reuse_and_regions_are_counted,
      the_limit_stops_the_try_forms_and_lifts_as_objects_go,
      past_the_limit_the_other_forms_are_the_usual_fault,
      a_release_at_the_limit_takes_constant_stack, threads_share_one_limit,
      objects_come_zeroed_from_the_programs_source_and_every_area_goes_back,
      a_source_that_cannot_take_memory_back_is_refused,
      free_buffer_takes_the_place_of_free_however_the_object_dies,
      threads_share_the_areas_of_a_source_and_none_holds_a_huge_one_back)
