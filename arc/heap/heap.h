/* The heap, for the layers above. It knows nothing of objects. From the bottom up:
 *
 *   source.h    areas of address space, from the program, jemalloc or the kernel
 *   pool.h      areas cut into chunks
 *   page.h      a chunk cut into equal blocks of up to 2 KiB; arena.h keeps the pages
 *   large.h     a chunk as one block
 *   area_map.h  which addresses are in areas
 *   cache.h     the free blocks that a thread keeps for itself
 *   reserve.h   how much free memory stays resident; usage.h has the totals and the limit
 *
 * On WebAssembly, the two files of compact/ take the place of the pools, arenas, cache and reserve.
 */
#ifndef ARC_HEAP_HEAP_H
#define ARC_HEAP_HEAP_H

#include "arc/heap/cache.h"
#include "arc/heap/large.h"
#include "arc/heap/retention.h"

/* Whether memory of this size comes from a page. */
ARC_INLINE bool arc_heap_uses_pages(size_t size) {
    return size <= ARC_BLOCK_MAX && !arc_heap_is_watched();
}

/* Zeroed, 16-byte aligned memory for a caller that remembers its size. The first two return NULL
 * for want of memory. Resizing zeroes the new bytes. */
void *arc_heap_allocate(size_t size);
void *arc_heap_reallocate(void *memory, size_t size, size_t new_size);
void arc_heap_deallocate(void *memory, size_t size);

/* The first word of whatever the runtime keeps in the heap for itself, so that a snapshot does not
 * take it for an object. It has 64 bits on every target, to keep what follows aligned. */
typedef uint64_t __attribute__((may_alias)) arc_record_mark;
#define ARC_RECORD_MARK ((uintptr_t)1)

ARC_INLINE bool arc_record_is_in_heap(size_t size) {
    return !ARC_DEBUG && arc_heap_uses_pages(sizeof(arc_record_mark) + size);
}

ARC_INLINE void *arc_record_take(size_t size, bool forced) {
    arc_record_mark *mark = arc_block_take(sizeof *mark + size, forced);
    if (!mark)
        return NULL;
    *mark = ARC_RECORD_MARK;
    return mark + 1;
}

/* A small, uninitialized record of the runtime's own, aligned to 8 bytes, or NULL for want of
 * memory. The limit does not apply, since releases need these. Debug's come from malloc, where its
 * scan for lost objects follows them. */
ARC_INLINE void *arc_record_new(size_t size) {
    return arc_record_is_in_heap(size) ? arc_record_take(size, true) : malloc(size);
}

ARC_INLINE void arc_record_free(void *record, size_t size) {
    if (!arc_record_is_in_heap(size))
        free(record);
    else
        arc_block_give((arc_record_mark *)record - 1);
}

/* The same for a record that the program can make any number of, so that the limit does apply. */
void *arc_limited_record_new(size_t size);
void arc_limited_record_free(void *record, size_t size);

/* A whole page, for a region, or NULL for want of memory. */
arc_page *arc_heap_take_page(void);
void arc_heap_give_page(arc_page *page);

void arc_heap_tick_slow(void);

/* Called for each release that ends an object, so that memory which has lain unused goes back even
 * if the thread's cache serves all that the program does. True if arc_heap_tick_slow is due. */
ARC_INLINE bool arc_heap_tick(void) {
    return ARC_UNLIKELY(__atomic_load_n(&arc_memory_is_kept, __ATOMIC_RELAXED)) &&
           ++arc_near_thread()->ticks == 0;
}

#endif
