#include "arc/heap/source.h"

#include "arc/base/debug_seam.h"
#include "arc/base/fault.h"
#include "arc/heap/area_map.h"
#include "arc/heap/idle.h"
#include "arc/heap/usage.h"
#include "arc/os/memory.h"

#include <string.h>

#ifndef ARC_JEMALLOC
#define ARC_JEMALLOC 0
#endif

/* Weak, so that the runtime never brings jemalloc into a process. A jemalloc behind libc would give
 * other libraries its operator new along with libc's free, and Debian's cannot be loaded late. */
#define FROM_JEMALLOC(name) __asm__(#name) __attribute__((weak, visibility("default")))
void *arc_mallocx(size_t size, int flags) FROM_JEMALLOC(mallocx);
void arc_dallocx(void *memory, int flags) FROM_JEMALLOC(dallocx);

/* jemalloc's MALLOCX_ZERO. The low six bits of the flags are the logarithm of the alignment. */
enum {
    JEMALLOC_ZERO = 0x40
};

#define HUGE_PAGES_FROM ((size_t)4 << 20)

static arc_heap_source own; /* the program's, or all zero */
static bool huge_pages;     /* atomic */
static size_t areas_out;    /* atomic */

static bool uses_jemalloc(void) {
    return ARC_JEMALLOC && arc_mallocx && arc_dallocx;
}

void arc_heap_use_huge_pages(bool on) {
    __atomic_store_n(&huge_pages, on, __ATOMIC_RELAXED);
}

bool arc_source_wants_huge_pages(void) {
    return __atomic_load_n(&huge_pages, __ATOMIC_RELAXED) && arc_source_is_paged() &&
           arc_total_get(&arc_total.resident) >= HUGE_PAGES_FROM;
}

void *arc_area_new(size_t size) {
    ARC_ASSERT(size % ARC_AREA_GRAIN == 0);
    if (size > PTRDIFF_MAX)
        return NULL;
    bool huge = arc_source_wants_huge_pages() && size >= ARC_HUGE_PAGE;
    size_t alignment = huge ? ARC_HUGE_PAGE : ARC_AREA_GRAIN;
    void *area = own.allocate      ? own.allocate(size, alignment, own.context)
                 : uses_jemalloc() ? arc_mallocx(size, __builtin_ctzl(alignment) | JEMALLOC_ZERO)
                                   : arc_os_map(size, alignment);
    if (area && huge)
        arc_os_set_huge_pages(area, size, true);
    if ((uintptr_t)area % ARC_AREA_GRAIN)
        arc_raise(ARC_FAULT_BAD_ARGUMENT, NULL,
                  "the heap's source gave %p, which is not aligned to %zu bytes", area,
                  ARC_AREA_GRAIN);
    ARC_DEBUG_CALL(area_taken(area, size));
    __atomic_fetch_add(&areas_out, area != NULL, __ATOMIC_RELAXED);
    return area;
}

void arc_area_free(void *area, size_t size) {
    ARC_DEBUG_CALL(area_given_back(area));
    arc_idle_wait();
    if (own.allocate) {
        own.deallocate(area, size, own.context);
    } else if (uses_jemalloc()) {
        /* jemalloc would keep the pages until it is next called, some seconds later. */
        arc_os_discard(area, size);
        arc_dallocx(area, 0);
    } else {
        arc_os_unmap(area, size);
    }
    __atomic_fetch_sub(&areas_out, 1, __ATOMIC_RELAXED);
}

arc_range arc_pages_between(const void *start, const void *end) {
    uintptr_t mask = arc_os_page_size() - 1;
    uintptr_t first = ((uintptr_t)start + mask) & ~mask;
    uintptr_t last = (uintptr_t)end & ~mask;
    bool any = first < last && (arc_source_is_paged() || own.discard);
    return (arc_range){(char *)first, any ? last - first : 0};
}

/* An area keeps the huge pages that the system gives unasked only for as long as it grows. */
static void discard_system_pages(arc_range pages) {
#if ARC_OS_PAGING
    if (!__atomic_load_n(&huge_pages, __ATOMIC_RELAXED)) {
        arc_range area = arc_area_map_note_hole(pages.start);
        if (area.size)
            arc_os_set_huge_pages(area.start, area.size, false);
    }
#endif
    if (!arc_os_discard(pages.start, pages.size))
        memset(pages.start, 0, pages.size);
}

void arc_source_discard(arc_range pages) {
    if (pages.size && own.discard)
        own.discard(pages.start, pages.size, own.context);
    else if (pages.size)
        discard_system_pages(pages);
}

void arc_source_offer(arc_range pages) {
    if (pages.size && arc_source_is_paged())
        arc_os_offer(pages.start, pages.size);
}

bool arc_source_is_own(void) {
    return own.allocate != NULL;
}

bool arc_source_is_paged(void) {
    return ARC_OS_PAGING && !own.allocate;
}

bool arc_source_set(const arc_heap_source *source) {
    if (__atomic_load_n(&areas_out, __ATOMIC_RELAXED))
        return false;
    own = source ? *source : (arc_heap_source){0};
    return true;
}
