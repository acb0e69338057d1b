/* The size-class heap: blocks of up to ARC_IMPL_SMALL_MAX bytes. */
#ifndef ARC_HEAP_H
#define ARC_HEAP_H

#include "arc/base/thread.h"
#include "arc/heap/page.h"

/* An uninitialized block, for when arc_impl_pop has none. NULL for want of memory. */
void *arc_heap_refill(size_t size);

void arc_heap_refile(arc_page *page);
void arc_heap_free_foreign(arc_page *page, void *block);

ARC_INLINE void arc_block_push(void **list, void *block) {
    *(arc_impl_slot *)block = *list;
    *list = block;
}

ARC_INLINE void arc_heap_free_owned(arc_page *page, void *block) {
    arc_block_push(&page->free, block);
    if (ARC_UNLIKELY(--page->used == 0))
        arc_heap_refile(page);
}

ARC_INLINE void arc_heap_free(void *block) {
    arc_page *page = arc_page_of(block);
    /* Relaxed: only this thread ever stores its own id there, or replaces it. */
    uint64_t relation = __atomic_load_n(&page->owner, __ATOMIC_RELAXED) - arc_thread.id;
    if (relation == 1)
        arc_block_push(&arc_impl_thread.free[page->size_class], block);
    else if (ARC_LIKELY(relation == 0))
        arc_heap_free_owned(page, block);
    else
        arc_heap_free_foreign(page, block);
}

/* A whole page for a region, by way of the thread's spare pages. NULL for want of memory. */
arc_page *arc_heap_take_page(void);
void arc_heap_give_page(arc_page *page);

/* A small record of the runtime's own, which is no object. NULL for want of memory. */
void *arc_record_new(size_t size);
void arc_record_free(void *record, size_t size);

/* Gives up all of the calling thread's pages. */
void arc_heap_abandon(void);

#endif
