/* Pages are cut from segments, because aligning each page by itself would double the address space
 * that they take. A segment goes back to the allocator as soon as all of it is in the pool. */
#include "arc/page.h"

#include "arc/memory.h"
#include "arc/process.h"

enum {
    SEGMENT_PAGES = 32
};

static arc_page *pool;

static arc_page *page_in(arc_page *segment, size_t index) {
    return (arc_page *)((char *)segment + index * ARC_PAGE_SIZE);
}

static void add_segment(void) {
    arc_page *segment = arc_memory_aligned(SEGMENT_PAGES * ARC_PAGE_SIZE, ARC_PAGE_SIZE);
    if (!segment)
        return;
    for (size_t i = SEGMENT_PAGES; i-- > 0;) {
        page_in(segment, i)->segment = segment;
        arc_list_push(&pool, page_in(segment, i), ARC_BY_CLASS);
    }
    segment->pool_count = SEGMENT_PAGES;
}

arc_page *arc_pool_take(void) {
    arc_lock();
    if (!pool)
        add_segment();
    arc_page *page = pool;
    if (page) {
        arc_list_remove(&pool, page, ARC_BY_CLASS);
        page->segment->pool_count--;
        page->size_class = 0;
    }
    arc_unlock();
    return page;
}

void arc_pool_give(arc_page *page) {
    arc_page *segment = page->segment;
    arc_lock();
    arc_list_push(&pool, page, ARC_BY_CLASS);
    bool whole = ++segment->pool_count == SEGMENT_PAGES;
    for (size_t i = 0; whole && i < SEGMENT_PAGES; i++)
        arc_list_remove(&pool, page_in(segment, i), ARC_BY_CLASS);
    arc_unlock();
    if (whole)
        arc_memory_free_aligned(segment);
}
