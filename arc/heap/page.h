/* Pages, and the pool of those that no thread is using. */
#ifndef ARC_PAGE_H
#define ARC_PAGE_H

#include "arc/base/core.h"

#define ARC_PAGE_SIZE ((size_t)32 << 10)
#define ARC_PAGE_HEADER ((size_t)128)

typedef struct arc_page arc_page;

typedef struct arc_link {
    arc_page *next;
    arc_page *previous;
} arc_link;

/* A page is on at most one list of each kind. */
typedef enum arc_list_kind {
    ARC_BY_CLASS, /* a thread's roomy pages or the orphans, of one class; or the pool */
    ARC_BY_OWNER
} arc_list_kind;

/* Counts of pages, under the core's mutex. */
typedef struct arc_segment {
    uint16_t cut;
    uint16_t in_use;
} arc_segment;

/* The header of an aligned page of equal blocks. Unless the page is current,
 *     capacity = used + length(free)        used = live blocks + length(remote)
 * The current page's free blocks are on its owner's inline list instead, and are not counted. */
struct arc_page {
    uint64_t owner; /* a thread's id, plus one while current; or ARC_NO_OWNER. Atomic. */
    void *free;
    uint32_t size_class; /* block size / 16; zero while the page is not divided into blocks */
    uint32_t used;
    uint32_t alarm; /* taken off `used` while the page is listed: at zero it must be refiled */
    uint32_t capacity;
    arc_link links[2];

    /* Blocks that other threads freed, or a mark that nobody owns the page. On a line of its own.
     */
    uintptr_t remote __attribute__((aligned(64)));
    arc_page *segment; /* the first page of the allocation that this one is part of */
    arc_segment whole; /* in that first page only */
    bool marked;       /* for whoever has the whole page */
};

_Static_assert(sizeof(arc_page) <= ARC_PAGE_HEADER, "blocks start after the header");

ARC_INLINE arc_page *arc_page_of(const void *block) {
    return (arc_page *)((uintptr_t)block & ~(uintptr_t)(ARC_PAGE_SIZE - 1));
}

ARC_INLINE void arc_list_push(arc_page **list, arc_page *page, arc_list_kind kind) {
    page->links[kind] = (arc_link){*list, NULL};
    if (*list)
        (*list)->links[kind].previous = page;
    *list = page;
}

ARC_INLINE void arc_list_remove(arc_page **list, arc_page *page, arc_list_kind kind) {
    arc_link link = page->links[kind];
    *(link.previous ? &link.previous->links[kind].next : list) = link.next;
    if (link.next)
        link.next->links[kind].previous = link.previous;
}

/* A page with no blocks, or NULL for want of memory. */
arc_page *arc_pool_take(void);
void arc_pool_give(arc_page *page);

#endif
