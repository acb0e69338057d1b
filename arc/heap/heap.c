#include "arc/heap/heap.h"

#include "arc/base/registry_seam.h"
#include "arc/heap/reserve.h"
#include "arc/heap/usage.h"

#include <string.h>

void *arc_heap_allocate(size_t size) {
    if (!arc_heap_uses_pages(size))
        return size <= PTRDIFF_MAX ? arc_large_new(size, size) : NULL;
    char *block = arc_block_take(size, false);
    if (block && size > ARC_IMPL_SMALL_MAX)
        return memset(block, 0, size);
    /* memset would use masked stores, which hold up the caller's first reads. */
    for (size_t at = 0; block && at < size; at += ARC_IMPL_GRAIN) {
        memset(block + at, 0, ARC_IMPL_GRAIN);
        __asm__("" : "+r"(at));
    }
    return block;
}

void arc_heap_deallocate(void *memory, size_t size) {
    if (arc_heap_uses_pages(size))
        arc_block_give(memory);
    else
        arc_large_free(memory);
}

void *arc_heap_reallocate(void *memory, size_t size, size_t new_size) {
    bool paged = arc_heap_uses_pages(size);
    if (paged == arc_heap_uses_pages(new_size)) {
        if (!paged)
            return new_size <= PTRDIFF_MAX ? arc_large_resize(memory, new_size) : NULL;
        if (arc_class_of(size) == arc_class_of(new_size)) {
            memset((char *)memory + size, 0, arc_excess(new_size, size));
            return memory;
        }
    }
    void *moved = arc_heap_allocate(new_size);
    if (moved) {
        memcpy(moved, memory, arc_min(size, new_size));
        arc_heap_deallocate(memory, size);
    }
    return moved;
}

void *arc_limited_record_new(size_t size) {
    if (arc_record_is_in_heap(size))
        return arc_record_take(size, false);
    if (!arc_charge(size, false))
        return NULL;
    void *record = malloc(size);
    if (!record)
        arc_refund(size);
    return record;
}

void arc_limited_record_free(void *record, size_t size) {
    if (!arc_record_is_in_heap(size))
        arc_refund(size);
    arc_record_free(record, size);
}

static arc_page *take_page(void) {
    bool untouched = false;
    if (!arc_heap_charge(ARC_PAGE_SIZE, false))
        return NULL;
    arc_chunk *chunk = arc_pool_take_page(ARC_PAGE_SIZE, &untouched);
    if (!chunk)
        arc_heap_refund(ARC_PAGE_SIZE);
    return (arc_page *)chunk;
}

arc_page *arc_heap_take_page(void) {
    arc_page *page = take_page();
    if (!page && (arc_cache_empty() + arc_reserve_empty()))
        page = take_page();
    if (page) {
        page->marked = false;
        page->holder = NULL;
        arc_snapshot_fence();
        page->chunk.length = ARC_PAGE_WHOLE;
    }
    arc_reserve_settle();
    return page;
}

void arc_heap_give_page(arc_page *page) {
    arc_heap_refund(ARC_PAGE_SIZE);
    arc_pool_give(&page->chunk);
    arc_reserve_settle();
}

static bool settle(void) {
    arc_reserve_settle();
    return (arc_registry() && arc_registry()->settle()) || arc_reserve_is_large();
}

/* A thread that kept memory after the first look found the flag still set, and left it. Hence the
 * second. */
void arc_heap_tick_slow(void) {
    if (settle())
        return;
    arc_note_memory_kept(false);
    if (settle())
        arc_note_memory_kept(true);
}
