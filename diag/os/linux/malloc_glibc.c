/* glibc's malloc has no call that lists its blocks, so this reads its layout. Each structure is
 * checked before it is believed. Memory that fails a check is one large block, which can only make
 * more objects reachable.
 *
 * A *chunk* is two words, the second of them its size and flags, and then the block. The block also
 * has the first word of the next chunk. A *heap* is a row of chunks. Blocks are aligned to 16
 * bytes, so with 32-bit words a heap starts with a gap. */
#include "diag/os/linux/malloc_heap.h"

#include "arc/base/core.h"

enum {
    HEAP_WORD = sizeof(uintptr_t),
    HEADER = 2 * HEAP_WORD,
    BLOCK_GRAIN = 16,
    FIRST_GAP = BLOCK_GRAIN - HEADER,
    LEAST_CHUNK = 4 * HEAP_WORD,
    HEAP_TAIL = 32, /* the most that the headers at a heap's end take */
    PREVIOUS_IN_USE = 1,
    IS_MAPPED = 2,
    FLAGS = 7,

    /* A thread's heap is aligned to this, and starts with its arena's address and its size. */
    HEAP_ALIGNMENT = HEAP_WORD == 8 ? 64 << 20 : 1 << 20,
    LARGEST_HEAP_HEADER = 64,

    /* An arena, in words. */
    ARENA_FAST_BINS = HEAP_WORD == 8 ? 2 : 3,
    FAST_BINS = HEAP_WORD == 8 ? 10 : 11,
    ARENA_LAST_BIN = ARENA_FAST_BINS + FAST_BINS + 254,
    ARENA_WORDS = HEAP_WORD == 8 ? 275 : 279,

    /* A thread's cache is a block of 16-bit counts and then the heads of as many lists. */
    CACHE_BINS = 64,
    CACHE_HEADS = CACHE_BINS * 2,
    CACHE_BLOCK = CACHE_HEADS + CACHE_BINS * HEAP_WORD + BLOCK_GRAIN - HEAP_WORD
};

__attribute__((no_sanitize("address"))) static uintptr_t word_at(uintptr_t address, size_t index) {
    return ((const uintptr_t *)address)[index];
}

static uintptr_t chunk_size(uintptr_t chunk) {
    return word_at(chunk, 1) & ~(uintptr_t)FLAGS;
}

static void add_block(arc_os_roots *self, uintptr_t start, uintptr_t end, arc_os_use use) {
    if (start < end)
        arc_add_extent(self, &self->blocks, (arc_os_extent){start, end, .use = (uint8_t)use});
}

/* A heap ends in a free chunk that reaches its last page, or in headers with no block. */
static bool add_heap(arc_os_roots *self, uintptr_t chunk, uintptr_t end) {
    size_t count_before = self->blocks.count;
    while (end - chunk > HEAP_TAIL) {
        uintptr_t size = chunk_size(chunk);
        if (size == end - chunk)
            return true;
        if (size < LEAST_CHUNK || size % BLOCK_GRAIN || size > end - chunk)
            break;
        uintptr_t next = chunk + size;
        if (word_at(next, 1) & PREVIOUS_IN_USE)
            add_block(self, chunk + HEADER, next + HEAP_WORD, ARC_OS_MALLOC);
        chunk = next;
    }
    if (end - chunk <= HEAP_TAIL)
        return true;
    self->disturbed |= self->blocks.count > count_before;
    self->blocks.count = count_before;
    return false;
}

/* The last bin is never used, so both of its links point to where its own header would be. */
static bool is_arena(uintptr_t address) {
    uintptr_t empty = address + (ARENA_LAST_BIN - 2) * (uintptr_t)HEAP_WORD;
    return word_at(address, ARENA_LAST_BIN) == empty &&
           word_at(address, ARENA_LAST_BIN + 1) == empty &&
           word_at(address, ARENA_LAST_BIN + 2) != empty + HEADER;
}

static bool is_thread_heap(uintptr_t start, uintptr_t end) {
    uintptr_t header = word_at(start, 0) % HEAP_ALIGNMENT;
    uintptr_t size = word_at(start, 2);
    uintptr_t writable = word_at(start, 3);
    return start % HEAP_ALIGNMENT == 0 && header >= LEAST_CHUNK && header <= LARGEST_HEAP_HEADER &&
           size && size % ARC_OS_LEAST_PAGE == 0 && size <= writable &&
           writable <= HEAP_ALIGNMENT && writable <= end - start;
}

/* Returns where the heap's memory ends. An arena lies in its first heap, and is kept as a freed
 * block so that arc_glibc_mark_cached finds it. */
static uintptr_t add_thread_heap(arc_os_roots *self, uintptr_t start) {
    uintptr_t arena = word_at(start, 0);
    uintptr_t first = start + arena % HEAP_ALIGNMENT;
    if (first == arena) {
        add_block(self, arena, arena + ARENA_WORDS * (uintptr_t)HEAP_WORD, ARC_OS_FREED);
        first = arc_impl_round(arena + ARENA_WORDS * (uintptr_t)HEAP_WORD + HEADER) - HEADER;
    }
    uintptr_t end = start + word_at(start, 3);
    if (!add_heap(self, first, start + word_at(start, 2)))
        add_block(self, first, end, ARC_OS_MAPPING);
    return end;
}

/* A chunk that has a mapping of its own starts with the size of the gap before it. */
static bool is_mapped_chunk(uintptr_t chunk, uintptr_t end) {
    uintptr_t size = chunk_size(chunk);
    return word_at(chunk, 0) == FIRST_GAP &&
           (FIRST_GAP + word_at(chunk, 1)) % ARC_OS_LEAST_PAGE == IS_MAPPED && size &&
           size <= end - chunk;
}

void arc_glibc_add_blocks(arc_os_roots *self, uintptr_t start, uintptr_t end, bool may_be_break) {
    if (may_be_break && !is_mapped_chunk(start + FIRST_GAP, end) &&
        add_heap(self, start + FIRST_GAP, end))
        return;
    for (uintptr_t page = start; (page = arc_os_used_from(self, page).low) < end;) {
        uintptr_t chunk = page + FIRST_GAP;
        if (is_thread_heap(page, end)) {
            add_block(self, start, page, ARC_OS_MAPPING);
            start = page = add_thread_heap(self, page);
        } else if (is_mapped_chunk(chunk, end)) {
            add_block(self, start, page, ARC_OS_MAPPING);
            add_block(self, chunk + HEADER, chunk + chunk_size(chunk), ARC_OS_MALLOC);
            start = page = chunk + chunk_size(chunk);
        } else {
            page += ARC_OS_LEAST_PAGE;
        }
    }
    add_block(self, start, end, ARC_OS_MAPPING);
}

/* The block that starts at an address, if it has the size of that bin. */
static arc_os_extent *member_of_bin(const arc_os_roots *self, uintptr_t address, size_t bin) {
    arc_os_extent *block = arc_os_block_at(self, address);
    return block && block->use == ARC_OS_MALLOC && block->start == address &&
                   block->end - address == LEAST_CHUNK - HEAP_WORD + bin * BLOCK_GRAIN
               ? block
               : NULL;
}

/* A link is mangled with its own address, and points `offset` bytes before the next block. */
static void free_list(arc_os_roots *self, uintptr_t link, size_t bin, uintptr_t offset) {
    for (arc_os_extent *block = NULL; link && (block = member_of_bin(self, link + offset, bin));) {
        block->use = ARC_OS_FREED;
        link = word_at(block->start, 0) ^ block->start >> 12;
    }
}

/* These go up in steps of a header's size, so with 32-bit words every other one is unused. */
static void free_fast_bins(arc_os_roots *self, uintptr_t arena) {
    for (size_t bin = 0; bin < FAST_BINS; bin++)
        free_list(self, word_at(arena, ARENA_FAST_BINS + bin), bin * HEADER / BLOCK_GRAIN, HEADER);
}

static bool is_thread_cache(const arc_os_roots *self, uintptr_t start) {
    for (size_t bin = 0; bin < CACHE_BINS; bin++) {
        uintptr_t head = word_at(start + CACHE_HEADS, bin);
        uint16_t count = (uint16_t)(word_at(start, bin * 2 / HEAP_WORD) >> bin * 2 % HEAP_WORD * 8);
        if (!count != !head || (head && !member_of_bin(self, head, bin)))
            return false;
    }
    return true;
}

void arc_glibc_mark_cached(arc_os_roots *self) {
    for (size_t i = 0; i < self->blocks.count; i++) {
        arc_os_extent block = self->blocks.items[i];
        uintptr_t size = block.end - block.start;
        if (block.use == ARC_OS_FREED && size == ARENA_WORDS * (uintptr_t)HEAP_WORD &&
            is_arena(block.start))
            free_fast_bins(self, block.start);
        if (block.use != ARC_OS_MALLOC || size != CACHE_BLOCK ||
            !is_thread_cache(self, block.start))
            continue;
        for (size_t bin = 0; bin < CACHE_BINS; bin++)
            free_list(self, word_at(block.start + CACHE_HEADS, bin), bin, 0);
    }
    for (size_t i = 0; i < self->roots.count; i++) {
        arc_os_extent root = self->roots.items[i];
        for (uintptr_t at = root.start;
             root.use == ARC_OS_LIBC_GLOBALS && at + ARENA_WORDS * (uintptr_t)HEAP_WORD <= root.end;
             at += HEAP_WORD)
            if (is_arena(at))
                free_fast_bins(self, at);
    }
}
