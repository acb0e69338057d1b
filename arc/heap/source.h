/* Where areas come from: the program's source if it has set one, else jemalloc if the process has
 * it, else the kernel. An *area* is a piece of address space that a pool cuts into chunks. */
#ifndef ARC_HEAP_SOURCE_H
#define ARC_HEAP_SOURCE_H

#include "arc/base/core.h"

/* Of an area's address and size: the largest system page that is supported. */
#define ARC_AREA_GRAIN ((size_t)64 << 10)

/* NULL for want of memory. */
void *arc_area_new(size_t size);
void arc_area_free(void *area, size_t size);

/* A run of whole system pages. */
typedef struct arc_range {
    char *start;
    size_t size;
} arc_range;

/* The pages between two addresses that can be discarded: none, if the source has no way to. */
arc_range arc_pages_between(const void *start, const void *end);

/* Gives the pages back. */
void arc_source_discard(arc_range pages);

/* Gives them back only if the system runs short of memory, where the source allows that. */
void arc_source_offer(arc_range pages);

/* Whether the program has set a source. */
bool arc_source_is_own(void);

/* Whether areas are the system's own pages: it has paging, and the program has set no source. Only
 * then do new and discarded pages read as zeros, and take no room. */
bool arc_source_is_paged(void);

/* Whether the program has asked for huge pages, and the heap is large enough to gain by them. */
bool arc_source_wants_huge_pages(void);

/* False if some area is still out. */
bool arc_source_set(const arc_heap_source *source);

#endif
