/* <arcrt/buffer.h>, and what counts against the heap's limit. */
#include "fixtures.h"

#include <semaphore.h>

START_TEST(a_buffer_keeps_its_bytes_through_every_resize_and_counts_as_live)
{
    const size_t sizes[] = {0, 1, 24, 496, 497, 2032, 2033, 100000, 3 << 20, 5000, 2040, 100, 0};
    size_t before = arc_heap_stats().live;
    unsigned char *buffer = NULL;
    for (size_t i = 0, filled = 0; i < COUNT_OF(sizes); i++) {
        buffer = arc_buffer_resize(buffer, sizes[i]);
        ck_assert(buffer && (uintptr_t)buffer % 16 == 0 && arc_buffer_size(buffer) >= sizes[i]);
        for (size_t at = 0; at < filled && at < sizes[i]; at++)
            require(buffer[at] == at % 251);
        for (filled = 0; filled < arc_buffer_size(buffer); filled++)
            buffer[filled] = (unsigned char)(filled % 251);
        ck_assert_uint_ge(arc_heap_stats().live, before + sizes[i]);
    }
    arc_buffer_free(buffer);
    arc_buffer_free(NULL);
    ck_assert(arc_heap_stats().live == before && arc_buffer_size(NULL) == 0);
}
END_TEST

START_TEST(no_memory_gives_null_and_leaves_a_buffer_as_it_was)
{
    char *buffer = memcpy(arc_buffer_alloc(5000), "kept", 5);
    Vector *vector = vector_of("a");
    arc_heap_set_limit(arc_heap_stats().live + (64 << 10));
    ck_assert(!arc_buffer_alloc(1 << 20) && !arc_buffer_alloc(SIZE_MAX));
    ck_assert(!arc_buffer_resize(buffer, 1 << 20) && !arc_buffer_resize(buffer, SIZE_MAX));
    ck_assert(!arc_try_resize_move(vector, items, 1 << 20) && vector->length == 1);
    ck_assert_ptr_null(arc_try_alloc_unzeroed(&Bytes_arc_type, 1 << 20));
    arc_heap_set_limit(1);
    ck_assert(!arc_buffer_alloc(1) && !arc_weak_map_try_new());
    ck_assert_str_eq(buffer = arc_buffer_resize(buffer, 5), "kept");
    arc_buffer_free(buffer);
    arc_release(vector);
    ck_assert_journal("a");
}
END_TEST

START_TEST(a_buffer_field_holds_either_kind_of_block)
{
    size_t before = arc_heap_stats().live;
    for (size_t i = 0; i < 4; i++) {
        size_t size = i < 2 ? 64 : 100000;
        arc_region *region = arc_region_begin(0);
        List *list = arc_region_new(region, List);
        list->items = i % 2 ? arc_buffer_alloc(size) : malloc(size);
        list->items[list->length++] = leaf('a');
        List *copy = arc_region_copy_out(region, list);
        arc_release(list);
        arc_region_end(region);
        ck_assert(i % 2 == 0 || arc_buffer_size(copy->items) >= size);
        arc_release(copy);
        ck_assert_journal("a");
    }
    ck_assert_uint_eq(arc_heap_stats().live, before);
}
END_TEST

#ifndef __wasm__
static sem_t served, dismissed;

static void *serve_and_sleep(void *unused) {
    void *chain = NULL;
    for (size_t i = 0; i < 1500; i++) {
        Pair *link = arc_try_alloc(&Pair_arc_type, sizeof(Pair) + i * 37 % 900);
        require(link);
        link->first = chain;
        chain = link;
    }
    arc_release(chain);
    sem_post(&served);
    sem_wait(&dismissed);
    return unused;
}

START_TEST(what_sleeping_threads_keep_neither_counts_against_the_limit_nor_raises_it)
{
    const size_t limit = 3 << 20;
    pthread_t threads[32];
    sem_init(&served, 0, 0);
    sem_init(&dismissed, 0, 0);
    arc_heap_set_limit(limit);
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        threads[i] = start_thread(serve_and_sleep, NULL);
        sem_wait(&served);
    }
    ck_assert_ptr_null(arc_buffer_alloc(limit + 4096));
    void *most = arc_buffer_alloc(limit / 2);
    ck_assert_ptr_nonnull(most);
    arc_buffer_free(most);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        sem_post(&dismissed);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        join_thread(threads[i]);
}
END_TEST
#define WITH_THREADS , what_sleeping_threads_keep_neither_counts_against_the_limit_nor_raises_it
#else
#define WITH_THREADS
#endif

SUITE("buffer", a_buffer_keeps_its_bytes_through_every_resize_and_counts_as_live,
      no_memory_gives_null_and_leaves_a_buffer_as_it_was,
      a_buffer_field_holds_either_kind_of_block WITH_THREADS)
