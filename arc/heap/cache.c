#include "arc/heap/cache.h"

#include "arc/heap/arena.h"
#include "arc/heap/reserve.h"
#include "arc/heap/usage.h"
#include "arc/os/process.h"

#include <string.h>

/* In bytes, apart from SPILL_ROOM, which is in grains. With the registry's two batches and the
 * cache itself, the first three come to under 256 KiB. */
enum {
    LISTS_BUDGET = 176 << 10,
    CHUNKS_BUDGET = 40 << 10,
    SPILL_ROOM = 1024,
    FIRST_LIMIT = 512,
    GREATEST_LIMIT = 128 << 10,
    GREATEST_BATCH = 16 << 10,
    SHRINKING = 1 << 20, /* spilled with no block needed meanwhile */
    CHUNKS = 4
};

/* A heap that is freed in random order ends with blocks that are each the last of their page, and
 * any that waited in the spill array would hold a page and its area back. So if more than one block
 * in LAST_OF_PAGE was such, blocks go back singly until UNBATCHED_RUN in a row were not. */
enum {
    LAST_OF_PAGE = 8,
    UNBATCHED_RUN = 32
};

typedef struct arc_cache {
    /* For the classes that inline code does not pop. */
    void *lists[ARC_CLASSES];
    uint16_t limits[ARC_CLASSES];

    size_t budgeted;           /* what the lists would hold if all were full */
    size_t spilled;            /* since a block was last needed */
    unsigned unbatched;        /* how many more blocks go back singly */
    unsigned victim;           /* the class that last had its limit cut */
    arc_chunk *chunks[CHUNKS]; /* the newest first */
    void *spill[SPILL_ROOM / 4];
} arc_cache;

static bool is_inline(unsigned size_class) {
    return !ARC_DEBUG && size_class < ARC_IMPL_CLASSES;
}

static void **list_of(arc_cache *cache, unsigned size_class) {
    return is_inline(size_class) ? &arc_impl_self()->free[size_class] : &cache->lists[size_class];
}

static uint16_t *limit_of(arc_cache *cache, unsigned size_class) {
    return is_inline(size_class) ? &arc_this_thread()->limits[size_class]
                                 : &cache->limits[size_class];
}

static size_t length_of(const arc_free_block *list) {
    return list ? list->depth : 0;
}

static void *pop(void **list) {
    arc_free_block *block = *list;
    ARC_ASSERT(block->depth == length_of(block->next) + 1);
    *list = block->next;
    return block;
}

static void flush(arc_cache *cache) {
    arc_thread_state *thread = arc_this_thread();
    size_t count = (size_t)(thread->spill_next - cache->spill);
    arc_given given = arc_arenas_give(cache->spill, count);
    thread->spill_next = cache->spill;
    thread->spill_room = SPILL_ROOM;
    cache->spilled += given.bytes;
    if (given.pages_emptied > count / LAST_OF_PAGE + 1)
        cache->unbatched = UNBATCHED_RUN;
    arc_heap_refund(given.bytes);
}

/* Returns whether it had to flush. */
static bool spill(arc_cache *cache, void *block, unsigned size_class) {
    arc_thread_state *thread = arc_this_thread();
    int cost = arc_spill_cost(arc_class_size(size_class) / ARC_IMPL_GRAIN);
    bool full = thread->spill_room < cost;
    if (full)
        flush(cache);
    thread->spill_room -= cost;
    *thread->spill_next++ = block;
    return full;
}

static void set_limit(arc_cache *cache, unsigned size_class, size_t limit) {
    uint16_t *current = limit_of(cache, size_class);
    cache->budgeted += (limit - *current) * arc_class_size(size_class);
    *current = (uint16_t)limit;
    for (void **list = list_of(cache, size_class); length_of(*list) > limit;)
        spill(cache, pop(list), size_class);
}

/* A class whose list ran out may keep more. The others pay for that in turn. */
static size_t raise_limit(arc_cache *cache, unsigned size_class) {
    size_t size = arc_class_size(size_class);
    size_t limit = *limit_of(cache, size_class);
    limit = arc_min(arc_max(limit + limit / 2 + 1, FIRST_LIMIT / size), GREATEST_LIMIT / size);
    set_limit(cache, size_class, limit);
    while (cache->budgeted > LISTS_BUDGET) {
        cache->victim = cache->victim % (ARC_CLASSES - 1) + 1;
        if (cache->victim != size_class)
            set_limit(cache, cache->victim, *limit_of(cache, cache->victim) * 3U / 4);
    }
    return limit;
}

static bool empty(arc_cache *cache) {
    size_t spilled = cache->spilled;
    for (unsigned size_class = 1; cache->budgeted; size_class++)
        set_limit(cache, size_class, 0);
    flush(cache);
    bool any = cache->spilled != spilled || cache->chunks[0];
    for (size_t i = 0; i < CHUNKS && cache->chunks[i]; i++)
        arc_pool_give(arc_impl_take(&cache->chunks[i]));
    cache->spilled = 0;
    return any;
}

bool arc_cache_empty(void) {
    arc_cache *cache = arc_this_thread()->cache;
    return cache && empty(cache);
}

static void close_cache(void) {
    arc_thread_state *thread = arc_this_thread();
    arc_cache_empty();
    free(thread->cache);
    thread->cache = NULL;
    thread->spill_next = NULL;
    thread->spill_room = 0;
    arc_reserve_settle();
}

/* NULL for a thread that has ended or has no memory for one. It goes to the arenas for each block.
 */
static ARC_NOINLINE arc_cache *open_cache(void) {
    arc_at_thread_end(ARC_CLEANUP_CACHE, close_cache);
    arc_thread_state *thread = arc_this_thread();
    thread->cache = thread->ended ? NULL : calloc(1, sizeof(arc_cache));
    thread->spill_next = thread->cache ? thread->cache->spill : NULL;
    thread->spill_room = thread->cache ? SPILL_ROOM : 0;
    return thread->cache;
}

ARC_INLINE arc_cache *this_cache(void) {
    arc_cache *cache = arc_this_thread()->cache;
    return ARC_LIKELY(cache) ? cache : open_cache();
}

/* From 1 to `count` blocks, charged for. */
static arc_free_block *take_batch(unsigned size_class, size_t count, bool forced) {
    size_t size = arc_class_size(size_class);
    if (!arc_heap_charge(count * size, false)) {
        count = 1;
        if (!arc_heap_charge(size, forced))
            return NULL;
    }
    arc_free_block *list = arc_arenas_take(size_class, count);
    arc_heap_refund((count - length_of(list)) * size);
    return list;
}

static ARC_NOINLINE void *refill(arc_cache *cache, unsigned size_class, bool forced) {
    size_t count = 1;
    if (cache) {
        count = arc_min(raise_limit(cache, size_class) / 2 + 1,
                        GREATEST_BATCH / arc_class_size(size_class));
        cache->spilled = cache->unbatched = 0;
    }
    arc_free_block *list = take_batch(size_class, count, forced);
    if (list && cache)
        *list_of(cache, size_class) = list->next;
    /* What the thread and the reserve hold may be all that is missing. */
    if (!list && (arc_cache_empty() + arc_reserve_empty()))
        list = take_batch(size_class, 1, forced);
    arc_reserve_settle();
    return list;
}

void *arc_block_take_slow(unsigned size_class, bool forced) {
    arc_cache *cache = this_cache();
    void **list = cache ? list_of(cache, size_class) : NULL;
    return ARC_LIKELY(list && *list) ? pop(list) : refill(cache, size_class, forced);
}

/* Returns whether that emptied its page. */
static bool give_singly(void *block) {
    arc_given given = arc_arenas_give(&block, 1);
    arc_heap_refund(given.bytes);
    return given.pages_emptied > 0;
}

static ARC_NOINLINE void after_flush(arc_cache *cache) {
    /* Each block that a shrinking heap keeps could hold a whole page back. */
    if (cache->spilled > SHRINKING || cache->unbatched)
        empty(cache);
    if (cache->unbatched)
        arc_this_thread()->spill_room = 0;
    arc_reserve_settle();
}

void arc_block_give_slow(void *block) {
    unsigned size_class = arc_page_of(block)->size_class;
    arc_cache *cache = this_cache();
    if (ARC_UNLIKELY(!cache || cache->unbatched)) {
        bool last = give_singly(block);
        if (cache)
            cache->unbatched = last ? UNBATCHED_RUN : cache->unbatched - 1;
        arc_reserve_settle();
    } else if (!arc_block_push(list_of(cache, size_class), block, *limit_of(cache, size_class)) &&
               spill(cache, block, size_class)) {
        after_flush(cache);
    }
}

arc_chunk *arc_cache_take_chunk(size_t size) {
    arc_cache *cache = arc_this_thread()->cache;
    for (size_t i = 0; cache && i < CHUNKS && cache->chunks[i]; i++) {
        arc_chunk *chunk = cache->chunks[i];
        if (chunk->size - size > size / 8)
            continue;
        for (; i + 1 < CHUNKS; i++)
            cache->chunks[i] = cache->chunks[i + 1];
        cache->chunks[CHUNKS - 1] = NULL;
        return chunk;
    }
    return NULL;
}

void arc_cache_give_chunk(arc_chunk *chunk) {
    arc_cache *cache = chunk->size <= CHUNKS_BUDGET ? this_cache() : NULL;
    bool given = false;
    for (size_t i = 0, held = 0; cache && chunk && i < CHUNKS; i++) {
        arc_chunk *older = arc_impl_take(&cache->chunks[i]);
        held += chunk->size;
        given |= held > CHUNKS_BUDGET;
        if (given)
            arc_pool_give(chunk);
        else
            cache->chunks[i] = chunk;
        chunk = older;
    }
    if (chunk)
        arc_pool_give(chunk);
    if (given || chunk)
        arc_reserve_settle();
}

size_t arc_cache_block_bytes(void) {
    arc_thread_state *thread = arc_this_thread();
    arc_cache *cache = thread->cache;
    if (!cache)
        return 0;
    size_t bytes = 0;
    for (unsigned size_class = 1; size_class < ARC_CLASSES; size_class++)
        bytes += length_of(*list_of(cache, size_class)) * arc_class_size(size_class);
    for (void **block = cache->spill; block < thread->spill_next; block++)
        bytes += arc_class_size(arc_page_of(*block)->size_class);
    return bytes;
}
