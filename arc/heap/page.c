#include "arc/heap/page.h"

#include "arc/base/debug_seam.h"
#include "arc/heap/source.h"
#include "arc/os/memory.h"

#include <string.h>

#define EIGHTH (ARC_PAGE_SIZE / 8)
#define LONG_RUN 8

/* The eighths that the bytes from `start` up to `end` touch. */
static unsigned eighths_between(size_t start, size_t end) {
    return start < end ? (2U << (end - 1) / EIGHTH) - (1U << start / EIGHTH) : 0;
}

void arc_page_divide(arc_page *page, unsigned size_class, bool untouched) {
    size_t size = arc_class_size(size_class);
    size_t capacity = (ARC_PAGE_SIZE - ARC_PAGE_HEADER) / size;
    memset(&page->size_class, 0, sizeof *page - offsetof(arc_page, size_class));
    page->size_class = (uint8_t)size_class;
    page->inline_class = !ARC_DEBUG && size_class < ARC_IMPL_CLASSES ? (uint8_t)size_class : 0;
    page->block_size = (uint16_t)size;
    page->reciprocal = (uint32_t)(UINT32_MAX / size + 1);
    page->capacity = (uint16_t)capacity;
    memset(page->free, 0xFF, capacity / 64 * sizeof(uint64_t));
    page->free[capacity / 64] = ((uint64_t)1 << capacity % 64) - 1;
    if (untouched) {
        arc_range pages = arc_pages_between(page + 1, (char *)page + ARC_PAGE_SIZE);
        page->absent = (uint8_t)eighths_between(ARC_PAGE_SIZE - pages.size, ARC_PAGE_SIZE);
    }
    arc_snapshot_fence();
    page->chunk.length = ARC_PAGE_DIVIDED;
}

static void sort(arc_page *page, const arc_free_block *list) {
    for (; list; list = list->next) {
        uint64_t offset = (uintptr_t)list - (uintptr_t)(page + 1);
        uint64_t index = offset * page->reciprocal >> 32;
        ARC_ASSERT(index < page->capacity && offset == index * page->block_size);
        ARC_ASSERT(!(page->free[index / 64] >> index % 64 & 1));
        page->free[index / 64] |= (uint64_t)1 << index % 64;
    }
}

/* A page that gets a long run is likely to empty, and then its blocks need never be sorted. A short
 * run is sorted at once, while it is in the processor's cache. */
void arc_page_put(arc_page *page, arc_run run) {
    ARC_ASSERT(run.length <= page->out && !run.oldest->next);
    page->out = (uint16_t)(page->out - run.length);
    if (run.length < LONG_RUN) {
        sort(page, run.newest);
    } else {
        run.oldest->next = page->unsorted;
        page->unsorted = run.newest;
    }
}

arc_free_block *arc_page_take(arc_page *page, size_t count, arc_free_block *list, size_t *touched) {
    ARC_ASSERT(count > 0 && page->out + count <= page->capacity);
    size_t size = page->block_size;
    sort(page, arc_impl_take(&page->unsorted));
    size_t below = list ? list->depth : 0;
    size_t depth = below + count;
    arc_free_block start = {list, 0};
    arc_free_block *last = &start;
    for (size_t word = 0; depth > below; word++) {
        uint64_t bits = page->free[word];
        char *blocks = (char *)(page + 1) + word * 64 * size;
        if (bits == UINT64_MAX && depth - below >= 64) {
            last->next = (arc_free_block *)blocks;
#pragma GCC unroll 4
            for (size_t i = 0; i < 64; i++, blocks += size)
                *(arc_free_block *)blocks = (arc_free_block){(void *)(blocks + size), depth - i};
            last = (arc_free_block *)(blocks - size);
            depth -= 64;
            bits = 0;
        }
        for (; bits && depth > below; bits &= bits - 1) {
            last = last->next = (arc_free_block *)(blocks + (size_t)__builtin_ctzll(bits) * size);
            last->depth = depth--;
        }
        last->next = list;
        arc_snapshot_fence();
        page->free[word] = bits;
    }
    page->out = (uint16_t)(page->out + count);
    unsigned reached = page->absent & eighths_between(0, (uintptr_t)last % ARC_PAGE_SIZE + size);
    page->absent &= (uint8_t)~reached;
    *touched += arc_eighths_size(reached);
    return start.next;
}

ARC_COLD unsigned arc_page_hollow(arc_page *page) {
    sort(page, arc_impl_take(&page->unsorted));
    size_t size = page->block_size;
    unsigned used = 1;
    for (size_t word = 0; word * 64 < page->capacity; word++) {
        for (uint64_t out = ~page->free[word]; out; out &= out - 1) {
            size_t index = word * 64 + (size_t)__builtin_ctzll(out);
            if (index >= page->capacity)
                break;
            size_t offset = ARC_PAGE_HEADER + index * size;
            used |= eighths_between(offset, offset + size);
        }
    }
    unsigned hollow = 0;
    size_t step = arc_os_page_size();
    for (size_t at = step; at + step <= ARC_PAGE_SIZE; at += step) {
        const char *start = (const char *)page + at;
        if (!(used & eighths_between(at, at + step)) && arc_pages_between(start, start + step).size)
            hollow |= eighths_between(at, at + step);
    }
    return hollow & ~(unsigned)page->absent;
}

ARC_COLD void arc_page_discard(arc_page *page, unsigned eighths) {
    while (eighths) {
        size_t first = (size_t)__builtin_ctz(eighths);
        size_t count = (size_t)__builtin_ctz(~(eighths >> first));
        arc_source_discard((arc_range){(char *)page + first * EIGHTH, count * EIGHTH});
        eighths &= ~0U << (first + count);
    }
}
