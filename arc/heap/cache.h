/* A thread's *cache*: all the free memory that only this thread can use, at most 256 KiB, and its
 * share of 4 MiB that the busiest threads may borrow.
 *
 * For each class it has a list of blocks, whose greatest length follows demand. Inline code pops
 * the lists of the small classes. A block that is freed when its list is full *spills*: it joins
 * a *run* of blocks from its page. The *open* run is the one that was last joined, which takes more
 * with no call. The others wait in a table by page, and go to the arenas as one batch. */
#ifndef ARC_HEAP_CACHE_H
#define ARC_HEAP_CACHE_H

#include "arc/base/compact.h"
#include "arc/base/debug_seam.h"
#include "arc/heap/page.h"

#define ARC_LOOK_AHEAD 4096 /* bytes */

void *arc_block_take_slow(unsigned size_class, bool forced);
void arc_block_give_slow(void *block);

/* An uninitialized block, or NULL for want of memory. A `forced` one may pass the heap's limit. */
ARC_INLINE void *arc_block_take(size_t size, bool forced) {
    void *block = !ARC_DEBUG && size <= ARC_IMPL_SMALL_MAX ? arc_impl_pop(size) : NULL;
    return ARC_LIKELY(block) ? block : arc_block_take_slow(arc_class_of(size), forced);
}

/* The length of a list once a block is pushed on it. */
ARC_INLINE size_t arc_depth_over(const arc_free_block *next) {
    return ARC_LIKELY(next) ? next->depth + 1 : 1;
}

/* Adds a block to the open run, if that is of the same page. */
ARC_INLINE bool arc_block_join_run(arc_near_state *thread, void *block) {
    void *run = thread->run;
    if (ARC_COMPACT || ((uintptr_t)block ^ (uintptr_t)run) >= ARC_PAGE_SIZE)
        return false;
    /* Runs are long when a large graph dies. That mostly lies in memory in the order that it dies
     * in, but too roughly for the processor's own prefetcher. */
    __builtin_prefetch((char *)block + ARC_LOOK_AHEAD, 1);
    ((arc_free_block *)block)->next = run;
    thread->run = block;
    thread->run_length++;
    return true;
}

/* False if that inline list is full. List 0 is always empty, and its limit is 0. Debug keeps them
 * all so, which brings every allocation to the library. */
ARC_INLINE bool arc_block_push(arc_near_state *thread, void *block, size_t size_class) {
    ARC_ASSERT(size_class == 0 || size_class == arc_page_of(block)->inline_class);
    void *ARC_IMPL_NEAR *list = &thread->inline_part.free[size_class];
    arc_free_block *next = *list;
    size_t depth = arc_depth_over(next);
    if (ARC_UNLIKELY(depth > thread->limits[size_class]))
        return false;
    *(arc_free_block *)block = (arc_free_block){next, depth};
    *list = block;
    return true;
}

/* Frees a block whose inline list the caller knows, or else says is 0. A page's header is seldom in
 * the processor's cache when a large heap is freed at random. */
ARC_INLINE void arc_block_give_by(arc_near_state *thread, void *block, size_t size_class) {
    if (ARC_UNLIKELY(!arc_block_push(thread, block, size_class)) &&
        !arc_block_join_run(thread, block))
        arc_block_give_slow(block);
}

ARC_INLINE void arc_block_give_to(void *block, size_t size_class) {
    arc_block_give_by(arc_near_thread(), block, size_class);
}

ARC_INLINE void arc_block_give(void *block) {
    arc_block_give_to(block, arc_page_of(block)->inline_class);
}

/* A chunk of `size` bytes or a little more, if the thread has lately freed one; else NULL. */
arc_chunk *arc_cache_take_chunk(size_t size);

/* Keeps a chunk for that, or gives it to its pool. */
void arc_cache_give_chunk(arc_chunk *chunk);

/* The bytes of the blocks in the calling thread's cache. */
size_t arc_cache_block_bytes(void);

/* Empties the calling thread's cache. Returns whether it had anything. */
bool arc_cache_empty(void);

#endif
