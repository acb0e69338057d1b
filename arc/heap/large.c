#include "arc/heap/large.h"

#include "arc/heap/cache.h"
#include "arc/heap/heap.h"
#include "arc/heap/reserve.h"
#include "arc/heap/source.h"
#include "arc/heap/usage.h"
#include "arc/os/memory.h"

#include <malloc.h>
#include <string.h>

enum {
    WORTH_A_LOOK = 192 << 10, /* below this, zeroing costs less than a system call */
    FAULT_COST = 16,          /* about as much as writing this many pages */
    TRUSTED_TIMES = 15,
    HUGE_BLOCK = 4 << 20, /* one that must not take twice its size as it grows */
    MOVED_AT_ONCE = 512 << 10
};

uint8_t arc_heap_watchers;

bool arc_heap_find_watchers(void) {
    if (!__atomic_load_n(&arc_heap_watchers, __ATOMIC_RELAXED))
        __atomic_store_n(&arc_heap_watchers, 1 + arc_tools_watch_malloc(), __ATOMIC_RELAXED);
    return __atomic_load_n(&arc_heap_watchers, __ATOMIC_RELAXED) == 2;
}

static arc_chunk *chunk_of(const void *block) {
    return (arc_chunk *)(uintptr_t)block - 1;
}

static bool is_zero(const char *page) {
    return !page[0] && memcmp(page, page + 1, arc_os_page_size() - 1) == 0;
}

/* Atomic: a hash of the last pages that seemed unused, plus the number of times that
 * they may still be taken to be so. Looking costs more than discarding. */
static uintptr_t trusted_pages;

static uintptr_t hash_of_pages(arc_range pages) {
    return (uintptr_t)pages.start ^ pages.size << 8;
}

static bool take_on_trust(arc_range pages) {
    uintptr_t word = __atomic_load_n(&trusted_pages, __ATOMIC_RELAXED);
    if (word - hash_of_pages(pages) - 1 >= TRUSTED_TIMES)
        return false;
    __atomic_store_n(&trusted_pages, word - 1, __ATOMIC_RELAXED);
    return true;
}

/* Whether the program seems to leave nearly all of its huge objects untouched, going by two pages
 * of a block that it has freed. Discarding then zeroes for less than writing does. */
static bool seems_unused(arc_range pages) {
    size_t page = arc_os_page_size();
    size_t count = pages.size / page;
    if (!is_zero(pages.start + count / FAULT_COST * page) ||
        !is_zero(pages.start + count / 2 * page))
        return false;
    __atomic_store_n(&trusted_pages, hash_of_pages(pages) + TRUSTED_TIMES, __ATOMIC_RELAXED);
    return true;
}

/* Zeroes from `start` to `end`, apart from the pages `blank` that lie between them. */
static void zero_around(char *start, const char *end, arc_range blank) {
    char *after = blank.size ? blank.start + blank.size : start;
    if (blank.size)
        memset(start, 0, (size_t)(blank.start - start));
    memset(after, 0, (size_t)(end - after));
}

static void zero(arc_chunk *chunk, size_t size, bool untouched) {
    char *start = (char *)(chunk + 1);
    arc_range blank = {NULL, 0};
    if (ARC_OS_PAGING && (untouched || size >= WORTH_A_LOOK) && arc_source_is_paged()) {
        arc_range pages = arc_pages_between((char *)chunk + ARC_FREE_HEADER, start + size);
        if (pages.size && (untouched || take_on_trust(pages) || seems_unused(pages)))
            blank = pages;
        if (!untouched)
            arc_source_discard(blank);
    }
    zero_around(start, start + size, blank);
}

/* A huge addition takes no memory until it is touched. */
static void zero_addition(char *start, size_t size) {
    arc_range blank = {NULL, 0};
    if (ARC_OS_PAGING && size >= HUGE_BLOCK && arc_source_is_paged()) {
        blank = arc_pages_between(start, start + size);
        arc_source_discard(blank);
    }
    zero_around(start, start + size, blank);
}

/* Room for `size` bytes, neither zeroed nor charged for. */
static arc_chunk *take_chunk(size_t size, bool *untouched) {
    size = arc_impl_round(arc_max(size + sizeof(arc_chunk), ARC_FREE_HEADER));
    arc_chunk *chunk = arc_cache_take_chunk(size);
    if (chunk)
        return chunk;
    chunk = arc_pool_take(size, untouched);
    if (!chunk && (arc_cache_empty() + arc_reserve_empty()))
        chunk = arc_pool_take(size, untouched);
    arc_reserve_settle();
    return chunk;
}

/* Scratch memory starts one grain into its chunk, after the mark of a record. */
static arc_chunk *chunk_of_scratch(const void *scratch) {
    return chunk_of((const char *)scratch - ARC_IMPL_GRAIN);
}

void *arc_scratch_new(size_t size) {
    if (arc_heap_is_watched())
        return malloc(size);
    arc_chunk *chunk = take_chunk(ARC_IMPL_GRAIN + size, &(bool){false});
    if (!chunk)
        return NULL;
    arc_record_mark *mark = memset(chunk + 1, 0, ARC_IMPL_GRAIN);
    *mark = ARC_RECORD_MARK;
    arc_snapshot_fence();
    chunk->length = ARC_IMPL_GRAIN + size;
    return (char *)mark + ARC_IMPL_GRAIN;
}

void arc_scratch_conceal(void *scratch) {
    if (!arc_heap_is_watched())
        chunk_of_scratch(scratch)->length = 0;
}

void arc_scratch_free(void *scratch) {
    if (arc_heap_is_watched())
        free(scratch);
    else
        arc_cache_give_chunk(chunk_of_scratch(scratch));
}

/* The blocks in the thread's cache count as live, and may be all that is in the way. */
static bool charge(size_t bytes) {
    return arc_heap_charge(bytes, false) || (arc_cache_empty() && arc_heap_charge(bytes, false));
}

/* Accounts for a block from malloc of `before` bytes, charged for as `charged`, that has become
 * `block`. Asking for all of its usable size makes it safe to write there. */
static void *adopt(char *block, size_t before, size_t size, size_t charged) {
    size_t usable = block ? malloc_usable_size(block) : before;
    char *whole = block && usable > size ? realloc(block, usable) : NULL;
    if (whole) {
        block = whole;
        memset(whole + size, 0, usable - size);
    }
    (void)arc_heap_charge(arc_excess(usable, charged), true);
    arc_heap_refund(arc_excess(charged, usable));
    arc_total_add(&arc_total.outside, (ptrdiff_t)(usable - before));
    return block;
}

void *arc_large_new(size_t size, size_t zeroed) {
    if (!charge(size))
        return NULL;
    if (arc_heap_is_watched())
        return adopt(calloc(1, size), 0, size, size);
    bool untouched = false;
    arc_chunk *chunk = take_chunk(size, &untouched);
    if (ARC_UNLIKELY(!chunk)) {
        arc_heap_refund(size);
        return NULL;
    }
    zero(chunk, zeroed, untouched);
    arc_snapshot_fence();
    chunk->length = size;
    return chunk + 1;
}

size_t arc_large_size(const void *block) {
    return arc_heap_is_watched() ? malloc_usable_size((void *)(uintptr_t)block)
                                 : chunk_of(block)->length;
}

void arc_large_free(void *block) {
    size_t size = arc_large_size(block);
    arc_heap_refund(size);
    if (!arc_heap_is_watched()) {
        arc_cache_give_chunk(chunk_of(block));
        return;
    }
    arc_total_add(&arc_total.outside, -(ptrdiff_t)size);
    free(block);
}

static ARC_NOINLINE void *resize_in_malloc(char *block, size_t size) {
    size_t before = malloc_usable_size(block);
    if (size > before && !charge(size - before))
        return NULL;
    char *resized = realloc(block, size);
    if (!resized && size <= before) {
        memset(block + size, 0, before - size);
        return block;
    }
    if (resized && size > before)
        memset(resized + before, 0, size - before);
    return adopt(resized, before, size, arc_max(size, before));
}

/* Moves a block's first `size` bytes to another chunk. A huge block's pages go back as they are
 * copied, so a snapshot must meanwhile find its pointers in the new chunk, which shows as a record.
 */
static void transfer(arc_chunk *to, arc_chunk *from, size_t size) {
    char *source = (char *)(from + 1);
    char *target = (char *)(to + 1);
    size_t first_word = arc_min(size, sizeof(arc_record_mark));
    size_t done = first_word;
    if (ARC_OS_PAGING && size >= HUGE_BLOCK) {
        *(arc_record_mark *)target = ARC_RECORD_MARK;
        arc_snapshot_fence();
        to->length = size;
        for (; size - done > MOVED_AT_ONCE; done += MOVED_AT_ONCE) {
            memcpy(target + done, source + done, MOVED_AT_ONCE);
            arc_source_discard(arc_pages_between(source + done, source + done + MOVED_AT_ONCE));
        }
    }
    memcpy(target + done, source + done, size - done);
    arc_snapshot_fence();
    from->length = 0;
    arc_snapshot_fence();
    memcpy(target, source, first_word);
    arc_snapshot_fence();
    to->length = size;
}

/* Finds a block a chunk that suits `size`, with room to grow, which takes no memory until it is
 * touched. */
static ARC_NOINLINE arc_chunk *move(arc_chunk *old, size_t size) {
    size_t before = old->length;
    size_t room = size > before ? arc_max(size, before + before / 2) : size;
    if (size > before &&
        arc_pool_extend(old, arc_impl_round(arc_max(size, before + before / 8) + sizeof *old)))
        return old;
    bool untouched = false;
    arc_chunk *chunk = take_chunk(arc_min(room, PTRDIFF_MAX), &untouched);
    if (!chunk && room > size)
        chunk = take_chunk(size, &untouched);
    if (!chunk)
        return NULL;
    transfer(chunk, old, arc_min(size, before));
    arc_cache_give_chunk(old);
    return chunk;
}

void *arc_large_resize(void *block, size_t size) {
    if (arc_heap_is_watched())
        return resize_in_malloc(block, size);
    arc_chunk *chunk = chunk_of(block);
    size_t before = chunk->length;
    size_t room = chunk->size - sizeof *chunk;
    if (size <= before) {
        arc_chunk *smaller = size < room / 3 && room > ARC_BLOCK_MAX ? move(chunk, size) : NULL;
        chunk = smaller ? smaller : chunk;
        arc_heap_refund(before - size);
    } else {
        if (!charge(size - before))
            return NULL;
        if (ARC_UNLIKELY(size > room) && !(chunk = move(chunk, size))) {
            arc_heap_refund(size - before);
            return NULL;
        }
        zero_addition((char *)(chunk + 1) + before, size - before);
    }
    chunk->length = size;
    return chunk + 1;
}
