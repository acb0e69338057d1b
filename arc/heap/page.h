/* A *page* is an aligned chunk of equal *blocks*. A *size class* is the number of a block size. */
#ifndef ARC_HEAP_PAGE_H
#define ARC_HEAP_PAGE_H

#include "arc/heap/list.h"
#include "arc/heap/pool.h"

#define ARC_PAGE_SIZE ((size_t)32 << 10)
#define ARC_PAGE_HEADER ((size_t)384)

/* Up to ARC_IMPL_SMALL_MAX, class i holds 16 * i bytes, as inline code knows. Above that there are
 * eight classes to a doubling. */
#define ARC_BLOCK_MAX ((size_t)2048)
#define ARC_CLASSES (ARC_IMPL_CLASSES + 16)

ARC_INLINE unsigned arc_class_of(size_t size) {
    ARC_ASSERT(size > 0 && size <= ARC_BLOCK_MAX);
    if (ARC_LIKELY(size <= ARC_IMPL_SMALL_MAX))
        return (unsigned)(arc_impl_round(size) / ARC_IMPL_GRAIN);
    return (unsigned)(size <= 1024 ? 24 + (size + 63) / 64 : 32 + (size + 127) / 128);
}

ARC_INLINE size_t arc_class_size(unsigned size_class) {
    if (ARC_LIKELY(size_class < ARC_IMPL_CLASSES))
        return (size_t)size_class * ARC_IMPL_GRAIN;
    return size_class <= 40 ? (size_t)(size_class - 24) * 64 : (size_t)(size_class - 32) * 128;
}

/* The `length` of a page's chunk. */
enum {
    ARC_PAGE_DIVIDED = 1,
    ARC_PAGE_WHOLE
};

/* A block is *out* if it is an object or in a thread's cache, and otherwise has its bit in `free`,
 * or is on the list `unsorted`. See arena.c for the lists. */
typedef struct arc_page {
    arc_chunk chunk;

    /* Fixed while any block is out, and so read with no lock. */
    uint8_t size_class;
    uint8_t inline_class; /* the same if inline code pops its list, and otherwise 0 */
    uint16_t block_size;
    uint32_t reciprocal; /* 2^32 over the block size, rounded up */
    uint32_t generation; /* of the arena */
    uint16_t capacity;
    uint8_t arena;

    /* For whoever has taken the page whole. */
    bool marked;
    void *holder;

    /* Under the arena's lock. */
    uint16_t out __attribute__((aligned(64)));
    uint16_t sparse_at; /* with no more blocks out than this, the page is sparse */
    uint8_t absent;     /* bit i: the page's eighth number i is not resident */
    bool roomy;
    bool sparse;
    bool thinning;
    arc_link among_roomy;
    arc_link among_sparse;
    struct arc_free_block *unsorted;
    uint64_t free[ARC_PAGE_SIZE / ARC_IMPL_GRAIN / 64] __attribute__((aligned(64)));
} arc_page;

_Static_assert(sizeof(arc_page) == ARC_PAGE_HEADER, "blocks start after the header");

ARC_INLINE arc_page *arc_page_of(const void *block) {
    return (arc_page *)((uintptr_t)block & ~(uintptr_t)(ARC_PAGE_SIZE - 1));
}

/* A block in a thread's cache. Inline code follows `next` and knows no more. */
typedef struct __attribute__((may_alias)) arc_free_block {
    struct arc_free_block *next;
    size_t depth; /* the length of the list from here on */
} arc_free_block;

/* Makes a chunk of the page pool a page whose blocks are all free. */
void arc_page_divide(arc_page *page, unsigned size_class, bool untouched);

/* Takes the `count` lowest of the free blocks, and returns them in address order in front of
 * `list`.
 * `*touched` grows by the bytes that this makes resident. */
arc_free_block *arc_page_take(arc_page *page, size_t count, arc_free_block *list, size_t *touched);

/* Free blocks of one page, linked from `newest` to `oldest`. */
typedef struct arc_run {
    arc_free_block *newest;
    arc_free_block *oldest;
    size_t length;
} arc_run;

void arc_page_put(arc_page *page, arc_run run);

/* The resident eighths that are whole system pages of free blocks, as a mask. */
unsigned arc_page_hollow(arc_page *page);

/* Discards those eighths. */
void arc_page_discard(arc_page *page, unsigned eighths);

ARC_INLINE size_t arc_eighths_size(unsigned eighths) {
    return eighths ? (size_t)__builtin_popcount(eighths) * (ARC_PAGE_SIZE / 8) : 0;
}

#endif
