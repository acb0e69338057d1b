#include "arc/heap/cache.h"

#include "arc/heap/arena.h"
#include "arc/heap/idle.h"
#include "arc/heap/reserve.h"
#include "arc/heap/usage.h"
#include "arc/os/process.h"
#include "arc/os/tools.h"

#include <string.h>

/* In bytes, apart from the counts. With an open run of up to a page, the registry's two batches and
 * the cache itself, the three budgets come to under 256 KiB. */
enum {
    LISTS_BUDGET = 132 << 10,
    CHUNKS_BUDGET = 36 << 10,
    RUNS_BUDGET = 36 << 10,
    RUNS = 64,
    FIRST_LIMIT = 512,
    GREATEST_LIMIT = 128 << 10,
    GREATEST_BATCH = 16 << 10,
    SHRINKING = 1 << 20, /* spilled with no block needed meanwhile */
    MOST_NEIGHBOURS = 32,
    CHUNKS = 4
};

/* A thread whose lists keep crowding each other out borrows more budget, from an allowance for the
 * whole process. The limit on each list stays: a long one scrambles a tree's order in memory. */
enum {
    CUTS_PER_LOAN = 16,
    LOAN = 64 << 10,
    MOST_BORROWED = 768 << 10,
    MOST_LENT = 4 << 20
};

static size_t lent; /* atomic */

/* A heap that is freed in random order ends with blocks that are each the last of their page, and
 * any that waited in a run would hold a page and its area back. So if more than one block
 * in LAST_OF_PAGE was such, blocks go back singly until UNBATCHED_RUN in a row were not. */
enum {
    LAST_OF_PAGE = 8,
    UNBATCHED_RUN = 32
};

typedef struct arc_cache {
    arc_keeper keeper;

    /* For the classes that inline code does not pop. */
    void *lists[ARC_CLASSES];
    uint16_t limits[ARC_CLASSES];

    size_t budgeted; /* what the lists would hold if all were full */
    size_t borrowed;
    unsigned cuts;             /* how often the lists have been over budget */
    size_t spilled;            /* since a block was last needed */
    unsigned unbatched;        /* how many more blocks go back singly */
    unsigned victim;           /* the class that last had its limit cut */
    arc_chunk *chunks[CHUNKS]; /* the newest first */

    arc_free_block *run_oldest; /* of the open run */
    size_t run_block_size;      /* of the open run */
    size_t run_bytes;           /* of all the others */
    size_t closed_count;
    arc_run parked[RUNS]; /* each at the place for its page; `newest` is NULL where there is none */
    arc_run
        closed[2 * RUNS + 1]; /* displaced from there, with room to gather the parked ones too */
} arc_cache;

static bool is_inline(unsigned size_class) {
    return !ARC_DEBUG && size_class < ARC_IMPL_CLASSES;
}

static void **list_of(arc_cache *cache, unsigned size_class) {
    return is_inline(size_class) ? &arc_this_thread()->inline_part.free[size_class]
                                 : &cache->lists[size_class];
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

/* Unless the list has `limit` blocks already. */
static bool push(void **list, void *block, size_t limit) {
    size_t depth = arc_depth_over(*list);
    if (depth > limit)
        return false;
    *(arc_free_block *)block = (arc_free_block){*list, depth};
    *list = block;
    return true;
}

static size_t size_of(const void *block) {
    return arc_page_of(block)->block_size;
}

static ARC_NOINLINE void flush(arc_cache *cache) {
    size_t count = cache->closed_count;
    size_t blocks = 0;
    for (size_t i = 0; i < RUNS; i++) {
        cache->closed[count] = cache->parked[i];
        count += cache->parked[i].newest != NULL;
        cache->parked[i] = (arc_run){0};
    }
    for (size_t i = 0; i < count; i++)
        blocks += cache->closed[i].length;
    if (arc_arenas_give(cache->closed, count) > blocks / LAST_OF_PAGE + 2)
        cache->unbatched = UNBATCHED_RUN;
    /* These blocks will be objects again, which a scan for leaks must not find held from here. */
    memset(cache->closed, 0, (count + 1) * sizeof *cache->closed);
    cache->run_oldest = arc_near_thread()->run ? cache->run_oldest : NULL;
    arc_heap_refund(cache->run_bytes);
    cache->spilled += cache->run_bytes;
    cache->closed_count = cache->run_bytes = 0;
}

ARC_INLINE arc_run *place_for(arc_cache *cache, const void *block) {
    return &cache->parked[(uintptr_t)block / ARC_PAGE_SIZE % RUNS];
}

/* The open run goes back to its place, which it left empty. */
ARC_INLINE void park_run(arc_near_state *thread, arc_cache *cache) {
    if (ARC_UNLIKELY(!thread->run))
        return;
    *place_for(cache, thread->run) = (arc_run){thread->run, cache->run_oldest, thread->run_length};
    cache->run_bytes += thread->run_length * cache->run_block_size;
    thread->run = NULL;
}

/* Adds the block to its page's run, and makes that the open one. */
ARC_INLINE void open_run(arc_near_state *thread, arc_cache *cache, arc_free_block *block,
                         size_t size) {
    park_run(thread, cache);
    arc_run *parked = place_for(cache, block);
    if (((uintptr_t)block ^ (uintptr_t)parked->newest) < ARC_PAGE_SIZE) {
        block->next = parked->newest;
        cache->run_oldest = parked->oldest;
        cache->run_bytes -= parked->length * size;
        thread->run_length = (uint16_t)(parked->length + 1);
    } else {
        if (parked->newest)
            cache->closed[cache->closed_count++] = *parked;
        block->next = NULL;
        cache->run_oldest = block;
        thread->run_length = 1;
    }
    parked->newest = NULL;
    thread->run = block;
    cache->run_block_size = size;
}

/* Ask after either of those. */
ARC_INLINE bool must_flush(const arc_cache *cache) {
    return ARC_UNLIKELY(cache->closed_count == RUNS) ||
           ARC_UNLIKELY(cache->run_bytes > RUNS_BUDGET);
}

static void set_limit(arc_cache *cache, unsigned size_class, size_t limit) {
    uint16_t *current = limit_of(cache, size_class);
    cache->budgeted += (limit - *current) * arc_class_size(size_class);
    *current = (uint16_t)limit;
    for (void **list = list_of(cache, size_class); length_of(*list) > limit;) {
        void *block = pop(list);
        if (!arc_block_join_run(arc_near_thread(), block))
            open_run(arc_near_thread(), cache, block, arc_class_size(size_class));
        if (must_flush(cache))
            flush(cache);
    }
}

static void borrow_budget(arc_cache *cache) {
    if (cache->borrowed == MOST_BORROWED || ++cache->cuts % CUTS_PER_LOAN)
        return;
    size_t before = __atomic_load_n(&lent, __ATOMIC_RELAXED);
    if (before < MOST_LENT && __atomic_compare_exchange_n(&lent, &before, before + LOAN, false,
                                                          __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        cache->borrowed += LOAN;
}

/* A class whose list ran out may keep more. The others pay for that in turn. */
static size_t raise_limit(arc_cache *cache, unsigned size_class) {
    size_t size = arc_class_size(size_class);
    size_t limit = *limit_of(cache, size_class);
    limit = arc_min(arc_max(limit + limit / 2 + 1, FIRST_LIMIT / size), GREATEST_LIMIT / size);
    set_limit(cache, size_class, limit);
    if (cache->budgeted > LISTS_BUDGET + cache->borrowed)
        borrow_budget(cache);
    while (cache->budgeted > LISTS_BUDGET + cache->borrowed) {
        cache->victim = cache->victim % (ARC_CLASSES - 1) + 1;
        if (cache->victim != size_class)
            set_limit(cache, cache->victim, *limit_of(cache, cache->victim) * 3U / 4);
    }
    return limit;
}

static ARC_COLD bool empty(arc_cache *cache) {
    size_t spilled = cache->spilled;
    for (unsigned size_class = 1; cache->budgeted; size_class++)
        set_limit(cache, size_class, 0);
    if (cache->borrowed)
        __atomic_fetch_sub(&lent, cache->borrowed, __ATOMIC_RELAXED);
    cache->borrowed = 0;
    park_run(arc_near_thread(), cache);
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

#define PEEK(member) __atomic_load_n(&(member), __ATOMIC_RELAXED)

/* The thread may be another, and running. The block at the head of a list may then be an object by
 * the time that it is read, so the list's limit bounds what it says. */
static ARC_COLD size_t block_bytes_of(const arc_thread_state *thread) {
    const arc_cache *cache = thread->cache;
    size_t bytes = PEEK(cache->run_bytes);
    bytes += PEEK(thread->run) ? PEEK(thread->run_length) * PEEK(cache->run_block_size) : 0;
    for (unsigned i = 1; i < ARC_CLASSES; i++) {
        const arc_free_block *head =
            is_inline(i) ? PEEK(thread->inline_part.free[i]) : PEEK(cache->lists[i]);
        size_t limit = is_inline(i) ? PEEK(thread->limits[i]) : PEEK(cache->limits[i]);
        bytes += head ? arc_min(PEEK(head->depth), limit) * arc_class_size(i) : 0;
    }
    return bytes;
}

static ARC_COLD size_t bytes_kept_by(const arc_thread_state *thread) {
    arc_tools_peek_begin();
    size_t bytes = PEEK(thread->credit) + (ARC_DEBUG ? 0 : block_bytes_of(thread));
    arc_tools_peek_end();
    return bytes;
}

static ARC_COLD void close_cache(void) {
    arc_thread_state *thread = arc_this_thread();
    arc_cache_empty();
    if (thread->cache)
        arc_keeper_leave(&thread->cache->keeper);
    free(thread->cache);
    thread->cache = NULL;
    arc_reserve_settle();
}

/* NULL for a thread that has ended or has no memory for one. It goes to the arenas for each block.
 */
static ARC_NOINLINE ARC_COLD arc_cache *open_cache(void) {
    arc_at_thread_end(ARC_CLEANUP_CACHE, close_cache);
    arc_thread_state *thread = arc_this_thread();
    thread->cache = thread->ended ? NULL : calloc(1, sizeof(arc_cache));
    if (thread->cache)
        arc_keeper_join(&thread->cache->keeper, bytes_kept_by);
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
        /* Whole words of a page's map are quickest. */
        count = count > 64 ? count & ~(size_t)63 : count;
        /* An open run would go on taking blocks that their list has room for. */
        park_run(arc_near_thread(), cache);
        if (must_flush(cache))
            flush(cache);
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
static bool give_singly(arc_free_block *block) {
    arc_heap_refund(size_of(block));
    block->next = NULL;
    return arc_arenas_give(&(arc_run){block, block, 1}, 1) > 0;
}

static ARC_NOINLINE void flush_and_settle(arc_cache *cache) {
    flush(cache);
    /* Each block that a shrinking heap keeps could hold a whole page back. */
    if (cache->spilled > SHRINKING || cache->unbatched)
        empty(cache);
    arc_reserve_settle();
}

static ARC_NOINLINE void give_unbatched(void *block) {
    arc_cache *cache = this_cache();
    bool last = give_singly(block);
    if (cache && cache->unbatched)
        cache->unbatched = last ? UNBATCHED_RUN : cache->unbatched - 1;
    arc_reserve_settle();
}

/* Makes room in a full list, if its newest blocks can join the open run. Otherwise two classes that
 * are freed in turn would change runs at every block. */
ARC_INLINE void spill_neighbours(arc_near_state *thread, unsigned size_class) {
    void *ARC_IMPL_NEAR *list = &thread->inline_part.free[size_class];
    for (unsigned i = 0; i < MOST_NEIGHBOURS && *list; i++) {
        void *next = ((arc_free_block *)*list)->next;
        if (!arc_block_join_run(thread, *list))
            return;
        *list = next;
    }
}

void arc_block_give_slow(void *block) {
    const arc_page *page = arc_page_of(block);
    arc_near_state *thread = arc_near_thread();
    arc_cache *cache = thread->cache;
    unsigned size_class = page->size_class;
    if (ARC_UNLIKELY(!cache || cache->unbatched)) {
        give_unbatched(block);
    } else if (is_inline(size_class)
                   ? !arc_block_push(thread, block, size_class)
                   : !push(&cache->lists[size_class], block, cache->limits[size_class])) {
        open_run(thread, cache, block, page->block_size);
        if (is_inline(size_class))
            spill_neighbours(thread, size_class);
        if (must_flush(cache))
            flush_and_settle(cache);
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
    chunk->length = 0;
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
    return arc_this_thread()->cache ? block_bytes_of(arc_this_thread()) : 0;
}
