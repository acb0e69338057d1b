/* glibc's malloc has no call that lists its blocks, so this reads its layout. Each structure is
 * checked before it is believed. The part of a heap that fails a check is unknown memory.
 *
 * A *chunk* is two words, the second of them its size and flags, and then the block. The block also
 * has the first word of the next chunk. A *heap* is a row of chunks. Blocks are aligned to 16
 * bytes, so with 32-bit words a heap starts with a gap. */
#include "diag/os/linux/malloc_heap.h"

#include "arc/base/core.h"
#include "diag/os/linux/thread_stacks.h"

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

    /* An arena, in words from its last bin. glibc 2.43 has no fast bins, so it starts later. */
    ARENA_TOP = 254,
    FAST_BINS = HEAP_WORD == 8 ? 10 : 11,
    ARENA_HEAD = ARENA_TOP + FAST_BINS + (HEAP_WORD == 8 ? 2 : 3),
    ARENA_TAIL = HEAP_WORD == 8 ? 9 : 11,

    /* A thread's cache is a block of 16-bit counts and then the heads of as many lists. glibc 2.42
     * added lists of large blocks. */
    SMALL_CACHE_BINS = 64,
    LARGE_CACHE_BINS = 12
};

static uintptr_t chunk_size(uintptr_t chunk) {
    return arc_word_at(chunk, 1) & ~(uintptr_t)FLAGS;
}

/* Follows the chunks, and adds their blocks unless `self` is NULL. Returns `end`, or the chunk that
 * makes no sense. A heap ends in a free chunk that reaches its last page, or in bare headers. */
static uintptr_t walk_chunks(arc_os_roots *self, uintptr_t chunk, uintptr_t end) {
    while (end - chunk > HEAP_TAIL && chunk_size(chunk) != end - chunk) {
        uintptr_t size = chunk_size(chunk);
        if (size < LEAST_CHUNK || size % BLOCK_GRAIN || size > end - chunk - HEADER)
            return chunk;
        uintptr_t next = chunk + size;
        if (self && arc_word_at(next, 1) & PREVIOUS_IN_USE)
            arc_add_block(self, chunk + HEADER, next + HEAP_WORD, ARC_OS_MALLOC);
        chunk = next;
    }
    return end;
}

/* A thread that is growing or trimming a heap leaves only its last chunk in doubt. After any other
 * change that is under way, the walk may have gone astray long before it stopped. */
static void add_heap(arc_os_roots *self, uintptr_t first, uintptr_t end) {
    size_t count_before = self->blocks.count;
    uintptr_t stop = walk_chunks(self, first, end);
    if (stop == end)
        return;
    self->disturbed = true;
    uintptr_t size = chunk_size(stop);
    if (size && (size < end - stop || (stop + size) % ARC_OS_LEAST_PAGE)) {
        self->blocks.count = count_before;
        stop = first;
    }
    arc_add_block(self, stop + HEADER, end, ARC_OS_UNKNOWN);
}

/* A static program takes its first thread's variables from brk before malloc takes anything, so the
 * heap then starts at the chunk from which a walk gets furthest. Returns 0 if there is no heap. */
static uintptr_t first_chunk_of_break(const arc_os_roots *self, uintptr_t start, uintptr_t end) {
    arc_os_bounds range = {start, start + BLOCK_GRAIN};
    for (size_t i = 0; i <= self->process->threads.other_count; i++) {
        const arc_os_thread *thread = arc_thread_at(self, i);
        arc_os_bounds locals = arc_thread_locals(self, thread);
        if (thread->storage >= start && thread->storage < end && locals.low <= start)
            range = (arc_os_bounds){thread->storage & -(uintptr_t)BLOCK_GRAIN, locals.high};
    }
    uintptr_t best = 0;
    uintptr_t furthest = 0;
    for (uintptr_t chunk = range.low + FIRST_GAP;
         chunk < arc_min(range.high, end - HEAP_TAIL) && furthest < end; chunk += BLOCK_GRAIN) {
        if (arc_os_used_from(self, chunk).low != chunk || arc_word_at(chunk, 0) ||
            (arc_word_at(chunk, 1) & FLAGS) != PREVIOUS_IN_USE)
            continue;
        uintptr_t stop = walk_chunks(NULL, chunk, end);
        if (stop > chunk && stop > furthest) {
            best = chunk;
            furthest = stop;
        }
    }
    return best;
}

/* The last bin is never used, so both of its links point to where its own header would be. */
static bool is_last_bin(uintptr_t address) {
    return arc_word_at(address, 0) == address - HEADER &&
           arc_word_at(address, 1) == address - HEADER && arc_word_at(address, 2) != address;
}

static bool is_thread_heap(uintptr_t start, uintptr_t end) {
    uintptr_t header = arc_word_at(start, 0) % HEAP_ALIGNMENT;
    uintptr_t size = arc_word_at(start, 2);
    uintptr_t writable = arc_word_at(start, 3);
    return start % HEAP_ALIGNMENT == 0 && header >= LEAST_CHUNK && header <= LARGEST_HEAP_HEADER &&
           size && size % ARC_OS_LEAST_PAGE == 0 && size <= writable &&
           writable <= HEAP_ALIGNMENT && writable <= end - start;
}

/* Returns where the heap's memory ends. An arena lies in its first heap, and is kept as a freed
 * block so that arc_glibc_mark_cached finds it. */
static uintptr_t add_thread_heap(arc_os_roots *self, uintptr_t start) {
    uintptr_t arena = arc_word_at(start, 0);
    uintptr_t first = start + arena % HEAP_ALIGNMENT;
    if (first == arena) {
        uintptr_t bin = arena + ARENA_HEAD * (uintptr_t)HEAP_WORD;
        while (bin > arena && !is_last_bin(bin))
            bin -= HEAP_WORD;
        uintptr_t arena_end = bin + ARENA_TAIL * (uintptr_t)HEAP_WORD;
        arc_add_block(self, arena, arena_end, ARC_OS_FREED);
        first = arc_impl_round(arena_end + HEADER) - HEADER;
    }
    add_heap(self, first, start + arc_word_at(start, 2));
    return start + arc_word_at(start, 3);
}

/* A chunk that has a mapping of its own starts with the size of the gap before it. Since glibc 2.43
 * its size leaves out a header. Returns the end of the mapping, or 0 if this is no such chunk. */
static uintptr_t end_of_mapped_chunk(uintptr_t chunk, uintptr_t end) {
    uintptr_t size = chunk_size(chunk);
    uintptr_t rest = -(chunk + size) % ARC_OS_LEAST_PAGE;
    return arc_word_at(chunk, 0) == FIRST_GAP && (arc_word_at(chunk, 1) & FLAGS) == IS_MAPPED &&
                   (rest == 0 || rest == HEADER) && size && size <= end - chunk
               ? chunk + size + rest
               : 0;
}

void arc_glibc_add_blocks(arc_os_roots *self, uintptr_t start, uintptr_t end, bool may_be_break) {
    uintptr_t first = may_be_break ? first_chunk_of_break(self, start, end) : 0;
    if (first) {
        arc_add_stretch(self, start, first - FIRST_GAP);
        add_heap(self, first, end);
        return;
    }
    for (uintptr_t page = start; (page = arc_os_used_from(self, page).low) < end;) {
        uintptr_t chunk_end = end_of_mapped_chunk(page + FIRST_GAP, end);
        if (is_thread_heap(page, end)) {
            arc_add_stretch(self, start, page);
            start = page = add_thread_heap(self, page);
        } else if (chunk_end) {
            arc_add_stretch(self, start, page);
            arc_add_block(self, page + BLOCK_GRAIN, chunk_end, ARC_OS_MALLOC);
            start = page = chunk_end;
        } else {
            page += ARC_OS_LEAST_PAGE;
        }
    }
    arc_add_stretch(self, start, end);
}

bool arc_glibc_recognizes(uintptr_t block, size_t usable_size) {
    uintptr_t chunk = block - HEADER;
    return arc_word_at(chunk, 1) & IS_MAPPED ? end_of_mapped_chunk(chunk, UINTPTR_MAX) != 0
                                             : usable_size == chunk_size(chunk) - HEAP_WORD;
}

/* The block that starts at an address, if it has a size of that bin. */
static arc_os_extent *member_of_bin(const arc_os_roots *self, uintptr_t address, size_t bin) {
    arc_os_extent *block = arc_os_block_at(self, address);
    if (!block || block->use != ARC_OS_MALLOC || block->start != address)
        return NULL;
    size_t own_bin = (block->end - address + HEAP_WORD - LEAST_CHUNK) / BLOCK_GRAIN;
    return arc_min(own_bin, SMALL_CACHE_BINS) == arc_min(bin, SMALL_CACHE_BINS) ? block : NULL;
}

/* A link is mangled with its own address, and points `offset` bytes before the next block. No list
 * of the program's ends in a mangled null, so one that does is malloc's. */
static bool is_free_list(const arc_os_roots *self, uintptr_t link, size_t bin, uintptr_t offset) {
    for (size_t length = 0; link; length++) {
        const arc_os_extent *block = member_of_bin(self, link + offset, bin);
        if (!block || length == self->blocks.count)
            return false;
        link = arc_word_at(block->start, 0) ^ block->start >> 12;
    }
    return true;
}

static void free_list(arc_os_roots *self, uintptr_t link, size_t bin, uintptr_t offset) {
    for (arc_os_extent *block = NULL; link && (block = member_of_bin(self, link + offset, bin));) {
        block->use = ARC_OS_FREED;
        link = arc_word_at(block->start, 0) ^ block->start >> 12;
    }
}

/* The fast bins go up in steps of a header's size, so with 32-bit words every other one is unused.
 * If the top chunk is in no heap that was found, as after a failure of brk, its memory is unknown.
 */
static void read_arena(arc_os_roots *self, uintptr_t last_bin, uintptr_t lowest) {
    uintptr_t top = last_bin - ARENA_TOP * (uintptr_t)HEAP_WORD;
    uintptr_t fast_bins = top - FAST_BINS * (uintptr_t)HEAP_WORD;
    for (size_t i = 0; fast_bins >= lowest && i < FAST_BINS; i++)
        if (is_free_list(self, arc_word_at(fast_bins, i), i * HEADER / BLOCK_GRAIN, HEADER))
            free_list(self, arc_word_at(fast_bins, i), i * HEADER / BLOCK_GRAIN, HEADER);
    arc_os_extent *block = arc_os_block_at(self, arc_word_at(top, 0));
    if (block && block->use == ARC_OS_MAPPING)
        block->use = ARC_OS_UNKNOWN;
}

/* An empty list of the program's may look like the last bin. But each bin before it is empty too,
 * or has two links to chunks. */
static bool ends_row_of_bins(uintptr_t last) {
    for (uintptr_t bin = last - (ARENA_TOP - 2) * (uintptr_t)HEAP_WORD; bin < last; bin += HEADER)
        for (size_t i = 0; i < 2; i++)
            if (arc_word_at(bin, i) != bin - HEADER &&
                (arc_word_at(bin, i) < ARC_OS_LEAST_PAGE ||
                 arc_word_at(bin, i) % BLOCK_GRAIN != FIRST_GAP))
                return false;
    return true;
}

/* In a static program the arena is among the program's own variables, so it gets a root of its own.
 */
static bool find_main_arena(arc_os_roots *self, size_t index) {
    arc_os_extent root = self->roots.items[index];
    const uintptr_t before = ARENA_TOP * (uintptr_t)HEAP_WORD;
    for (arc_os_bounds used = {.high = root.start + before};
         (used = arc_os_used_from(self, used.high)).low < root.end;) {
        uintptr_t end = arc_min(used.high, root.end);
        for (uintptr_t bin = used.low; bin + HEADER <= end; bin += HEAP_WORD) {
            if (bin + ARENA_TAIL * (uintptr_t)HEAP_WORD > root.end || !is_last_bin(bin) ||
                !ends_row_of_bins(bin))
                continue;
            read_arena(self, bin, root.start);
            self->roots.items[index].end = bin - before;
            arc_add_extent(self, &self->roots,
                           (arc_os_extent){bin - before, bin, .use = ARC_OS_LIBC_GLOBALS});
            arc_add_extent(self, &self->roots, (arc_os_extent){bin, root.end, .use = root.use});
            return true;
        }
    }
    return false;
}

static void read_cache(arc_os_roots *self, const arc_os_extent *block, size_t bins) {
    uintptr_t heads = block->start + bins * sizeof(uint16_t);
    size_t size = bins * (sizeof(uint16_t) + HEAP_WORD);
    /* A block that malloc cuts from a free one may be a grain larger than was asked for. */
    if (block->end - block->start - size >= 2 * (size_t)LEAST_CHUNK)
        return;
    for (size_t bin = 0; bin < bins; bin++)
        if (!is_free_list(self, arc_word_at(heads, bin), bin, 0))
            return;
    for (size_t bin = 0; bin < bins; bin++)
        free_list(self, arc_word_at(heads, bin), bin, 0);
}

void arc_glibc_mark_cached(arc_os_roots *self) {
    const uintptr_t tail = ARENA_TAIL * (uintptr_t)HEAP_WORD;
    for (size_t i = 0; i < self->blocks.count; i++) {
        const arc_os_extent *block = &self->blocks.items[i];
        if (block->use == ARC_OS_FREED && block->start % HEAP_ALIGNMENT <= LARGEST_HEAP_HEADER &&
            block->end - block->start > ARENA_TOP * (uintptr_t)HEAP_WORD + tail &&
            is_last_bin(block->end - tail))
            read_arena(self, block->end - tail, block->start);
        if (block->use != ARC_OS_MALLOC)
            continue;
        read_cache(self, block, SMALL_CACHE_BINS);
        read_cache(self, block, SMALL_CACHE_BINS + LARGE_CACHE_BINS);
    }
    arc_os_use place = ARC_OS_GLOBALS;
    for (size_t i = 0; i < self->roots.count; i++)
        if (self->roots.items[i].use == ARC_OS_LIBC_GLOBALS)
            place = ARC_OS_LIBC_GLOBALS;
    for (size_t i = 0; i < self->roots.count; i++)
        if (self->roots.items[i].use == place && find_main_arena(self, i))
            return;
}
