/* A thread's *cache*: all the free memory that only this thread can use, at most 256 KiB.
 *
 * For each class it has a list of blocks, whose greatest length follows demand. Inline code pops
 * the lists of the small classes. A block that is freed when its list is full *spills*: it waits in
 * an array, and the array goes to the arenas as one batch. */
#ifndef ARC_HEAP_CACHE_H
#define ARC_HEAP_CACHE_H

#include "arc/base/debug_seam.h"
#include "arc/heap/page.h"

void *arc_block_take_slow(unsigned size_class, bool forced);
void arc_block_give_slow(void *block);

/* An uninitialized block, or NULL for want of memory. A `forced` one may pass the heap's limit. */
ARC_INLINE void *arc_block_take(size_t size, bool forced) {
    void *block = !ARC_DEBUG && size <= ARC_IMPL_SMALL_MAX ? arc_impl_pop(size) : NULL;
    return ARC_LIKELY(block) ? block : arc_block_take_slow(arc_class_of(size), forced);
}

/* Pushes a block unless the list has `limit` already. */
ARC_INLINE bool arc_block_push(void **list, void *block, size_t limit) {
    arc_free_block *next = *list;
    size_t depth = ARC_LIKELY(next) ? next->depth : 0;
    if (depth >= limit)
        return false;
    ((arc_free_block *)block)->next = next;
    ((arc_free_block *)block)->depth = depth + 1;
    *list = block;
    return true;
}

/* What a block takes of the spill array's room: its grains, and more for its place there. */
ARC_INLINE int arc_spill_cost(size_t grains) {
    return (int)grains + 3;
}

/* Debug keeps the inline lists empty, so that every allocation comes to the library. */
ARC_INLINE void arc_block_give(void *block) {
    uint32_t size_class = arc_page_of(block)->size_class;
    if (!ARC_DEBUG && ARC_LIKELY(size_class < ARC_IMPL_CLASSES)) {
        arc_thread_state *thread = arc_this_thread();
        if (arc_block_push(&arc_impl_self()->free[size_class], block, thread->limits[size_class]))
            return;
        if (ARC_LIKELY((thread->spill_room -= arc_spill_cost(size_class)) >= 0)) {
            *thread->spill_next++ = block;
            return;
        }
    }
    arc_block_give_slow(block);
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
