/* Pages are cut from segments, because aligning each page by itself would double the address space
 * that they take. They are cut one at a time, so that unused ones are never touched. A segment goes
 * back to the allocator as soon as none of its pages is in use. */
#include "arc/heap/page.h"

#include "arc/heap/memory.h"
#include "arc/os/process.h"

enum {
    SEGMENT_PAGES = 32
};

static arc_page *pool;
static arc_page *uncut; /* the segment that still has pages to be cut, or NULL */

static arc_page *page_in(arc_page *segment, size_t index) {
    return (arc_page *)((char *)segment + index * ARC_PAGE_SIZE);
}

static arc_page *cut_page(void) {
    if (!uncut) {
        uncut = arc_memory_aligned(SEGMENT_PAGES * ARC_PAGE_SIZE, ARC_PAGE_SIZE);
        if (!uncut)
            return NULL;
        uncut->whole = (arc_segment){0};
    }
    arc_page *page = page_in(uncut, uncut->whole.cut++);
    page->segment = uncut;
    if (uncut->whole.cut == SEGMENT_PAGES)
        uncut = NULL;
    return page;
}

arc_page *arc_pool_take(void) {
    arc_lock();
    arc_page *page = pool;
    if (page)
        arc_list_remove(&pool, page, ARC_BY_CLASS);
    else
        page = cut_page();
    if (page) {
        page->segment->whole.in_use++;
        page->size_class = 0;
    }
    arc_unlock();
    return page;
}

void arc_pool_give(arc_page *page) {
    arc_page *segment = page->segment;
    arc_lock();
    arc_list_push(&pool, page, ARC_BY_CLASS);
    bool unused = --segment->whole.in_use == 0;
    for (size_t i = 0; unused && i < segment->whole.cut; i++)
        arc_list_remove(&pool, page_in(segment, i), ARC_BY_CLASS);
    if (unused && uncut == segment)
        uncut = NULL;
    arc_unlock();
    if (unused)
        arc_memory_free_aligned(segment);
}
