/* The system's pages, and a clock to age them by. */
#ifndef ARC_OS_MEMORY_H
#define ARC_OS_MEMORY_H

#include "arc/base/core.h"

/* Whether memory is paged: it takes room only once it is touched, and can be discarded. */
#ifdef __wasm__
#define ARC_OS_PAGING 0
#else
#define ARC_OS_PAGING 1
#endif

size_t arc_os_page_size(void);

/* Zeroed memory, or NULL. Both are multiples of a page. */
void *arc_os_map(size_t size, size_t alignment);
void arc_os_unmap(void *memory, size_t size);

/* Gives whole pages back, and they read as zeros. False, with nothing done, for memory that is
 * locked or not paged. */
bool arc_os_discard(void *start, size_t size);

/* Lets the system take whole pages when it is short of memory, unless they are written first. */
void arc_os_offer(void *start, size_t size);

/* Asks for huge pages in that memory, or for none. A system that uses them unasked would in time
 * fill the discarded pages again. */
#define ARC_HUGE_PAGE ((size_t)2 << 20)
void arc_os_set_huge_pages(void *start, size_t size, bool wanted);

/* Coarse, monotonic and cheap. */
uint64_t arc_os_milliseconds(void);

#endif
