/* Pages are cut from segments, because aligning each page by itself would double the address space
 * that they take. A segment goes back to the allocator as soon as none of its pages is in use.
 *
 * Once the heap has outgrown the TLB, each new segment is the size of a huge page, and is turned
 * into one when its last page is cut: asking any sooner would make unused memory resident. */
#include "arc/page.h"

#include "arc/memory.h"
#include "arc/process.h"

#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* Linux 6.1. An older kernel refuses it, which is harmless. */
#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25
#endif

enum {
    SMALL_SEGMENT = 32,
    HUGE_SEGMENT = 64,
    PAGES_BEFORE_HUGE = 64
};

static arc_page *pool;
static arc_page *uncut; /* the segment that still has pages to be cut, or NULL */
static size_t pages_in_segments;

static arc_page *page_in(arc_page *segment, size_t index) {
    return (arc_page *)((char *)segment + index * ARC_PAGE_SIZE);
}

/* Not where the administrator has turned them off, which MADV_COLLAPSE would override; nor under a
 * limit on address space, which their alignment wastes. */
static bool huge_pages_suit(void) {
    static int enabled = -1;
    if (enabled < 0) {
        char setting[64] = "";
        int cancel = 0;
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel);
        int file = open("/sys/kernel/mm/transparent_hugepage/enabled", O_RDONLY | O_CLOEXEC);
        enabled =
            file >= 0 && read(file, setting, sizeof setting - 1) > 0 && !strstr(setting, "[never]");
        if (file >= 0)
            close(file);
        pthread_setcancelstate(cancel, NULL);
    }
    struct rlimit limit;
    return enabled && getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur == RLIM_INFINITY;
}

static arc_page *new_segment(void) {
    bool huge = pages_in_segments >= PAGES_BEFORE_HUGE && huge_pages_suit();
    uint16_t pages = huge ? HUGE_SEGMENT : SMALL_SEGMENT;
    arc_page *segment =
        arc_memory_aligned(pages * ARC_PAGE_SIZE, huge ? pages * ARC_PAGE_SIZE : ARC_PAGE_SIZE);
    if (segment) {
        segment->whole = (arc_segment){.pages = pages};
        pages_in_segments += pages;
    }
    return segment;
}

arc_page *arc_pool_take(void) {
    arc_page *completed = NULL;
    arc_lock();
    arc_page *page = pool;
    if (page) {
        arc_list_remove(&pool, page, ARC_BY_CLASS);
    } else if (uncut || (uncut = new_segment())) {
        page = page_in(uncut, uncut->whole.cut++);
        page->segment = uncut;
        if (uncut->whole.cut == uncut->whole.pages)
            completed = arc_take(&uncut);
    }
    if (page) {
        page->segment->whole.in_use++;
        page->size_class = 0;
    }
    arc_unlock();
    if (completed && completed->whole.pages == HUGE_SEGMENT) {
        (void)madvise(completed, HUGE_SEGMENT * ARC_PAGE_SIZE, MADV_COLLAPSE);
    }
    return page;
}

void arc_pool_give(arc_page *page) {
    arc_page *segment = page->segment;
    arc_lock();
    arc_list_push(&pool, page, ARC_BY_CLASS);
    bool unused = --segment->whole.in_use == 0;
    if (unused) {
        for (size_t i = 0; i < segment->whole.cut; i++)
            arc_list_remove(&pool, page_in(segment, i), ARC_BY_CLASS);
        pages_in_segments -= segment->whole.pages;
        uncut = uncut == segment ? NULL : uncut;
    }
    arc_unlock();
    if (unused)
        arc_memory_free_aligned(segment);
}
