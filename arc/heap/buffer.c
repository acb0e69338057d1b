#include "arc/heap/buffer.h"

#include "arc/base/compact.h"
#include "arc/base/fault.h"
#include "arc/heap/area_map.h"
#include "arc/heap/usage.h"

#include <malloc.h>
#include <string.h>

#define GREATEST_BUFFER ((size_t)PTRDIFF_MAX - sizeof(arc_buffer_prefix))

bool arc_buffers_in_use;

ARC_INLINE bool buffers_come_from_malloc(void) {
    /* NOLINTNEXTLINE(misc-redundant-expression): they differ by build */
    return ARC_DEBUG || ARC_COMPACT || arc_heap_is_watched();
}

/* ---- From malloc ---- */

enum {
    BITMAP_SPAN = 1 << 20, /* the addresses that one bitmap covers, at a bit for each 8 */
    BITMAP_CHAINS = 256
};

/* Bitmaps are only ever added. Their bytes, and the heads of the chains, are atomic. */
typedef struct buffer_bitmap {
    struct buffer_bitmap *older;
    uintptr_t number;
    uint8_t bits[BITMAP_SPAN / 64];
} buffer_bitmap;

static buffer_bitmap *bitmap_chains[BITMAP_CHAINS];

/* The byte that has a block's bit. NULL if there is none yet, and `add` is false or fails. */
static uint8_t *bitmap_byte(const void *block, bool add) {
    uintptr_t number = (uintptr_t)block / BITMAP_SPAN;
    buffer_bitmap **head = &bitmap_chains[number % BITMAP_CHAINS];
    for (;;) {
        buffer_bitmap *newest = __atomic_load_n(head, __ATOMIC_ACQUIRE);
        for (buffer_bitmap *at = newest; at; at = at->older)
            if (at->number == number)
                return &at->bits[(uintptr_t)block % BITMAP_SPAN / 64];
        buffer_bitmap *added = add ? calloc(1, sizeof *added) : NULL;
        if (!added)
            return NULL;
        added->older = newest;
        added->number = number;
        if (!__atomic_compare_exchange_n(head, &newest, added, false, __ATOMIC_RELEASE,
                                         __ATOMIC_RELAXED))
            free(added);
    }
}

static uint8_t bitmap_bit(const void *block) {
    return (uint8_t)(1U << (uintptr_t)block / 8 % 8);
}

static ARC_NOINLINE void *alloc_from_malloc(size_t size) {
    size = arc_impl_round(arc_max(size, 1));
    if (!arc_charge(size, false))
        return NULL;
    void *block = malloc(size);
    uint8_t *byte = block ? bitmap_byte(block, true) : NULL;
    if (!byte) {
        free(block);
        arc_refund(size);
        return NULL;
    }
    __atomic_fetch_or(byte, bitmap_bit(block), __ATOMIC_RELAXED);
    (void)arc_charge(malloc_usable_size(block) - size, true);
    arc_total_add(&arc_total.outside, (ptrdiff_t)malloc_usable_size(block));
    return block;
}

static void require_buffer(const void *block, const char *call) {
    if (!arc_buffer_is_known(block))
        arc_raise(ARC_FAULT_BAD_ARGUMENT, NULL,
                  "%s of %p, which is not from arc_buffer_alloc or has been freed", call, block);
}

static ARC_NOINLINE void free_to_malloc(void *block) {
    require_buffer(block, "arc_buffer_free");
    __atomic_fetch_and(bitmap_byte(block, false), (uint8_t)~bitmap_bit(block), __ATOMIC_RELAXED);
    arc_refund(malloc_usable_size(block));
    arc_total_add(&arc_total.outside, -(ptrdiff_t)malloc_usable_size(block));
    free(block);
}

bool arc_buffer_is_known(const void *block) {
#if !ARC_COMPACT
    if (!buffers_come_from_malloc())
        return arc_area_map_has(block);
#endif
    const uint8_t *byte = bitmap_byte(block, false);
    return byte && __atomic_load_n(byte, __ATOMIC_RELAXED) & bitmap_bit(block);
}

/* ---- From the heap ---- */

ARC_INLINE arc_buffer_prefix *prefix_of(const void *block) {
    return (arc_buffer_prefix *)(uintptr_t)block - 1;
}

ARC_INLINE void *after_prefix(arc_buffer_prefix *prefix, size_t size) {
    if (!prefix)
        return NULL;
    *prefix = (arc_buffer_prefix){ARC_BUFFER_MARK, size};
    return prefix + 1;
}

static ARC_NOINLINE void *alloc_any_buffer(size_t size) {
    if (!__atomic_load_n(&arc_buffers_in_use, __ATOMIC_RELAXED))
        __atomic_store_n(&arc_buffers_in_use, true, __ATOMIC_RELAXED);
    if (size > GREATEST_BUFFER)
        return NULL;
    if (buffers_come_from_malloc())
        return alloc_from_malloc(size);
    size = sizeof(arc_buffer_prefix) + arc_max(size, 1);
    if (size > ARC_BLOCK_MAX)
        return after_prefix(arc_large_new(size, 0), size);
    return after_prefix(arc_block_take(size, false), arc_class_size(arc_class_of(size)));
}

/* The thread's lists are empty whenever buffers come from malloc, except on WebAssembly. */
void *arc_buffer_alloc(size_t size) {
    size_t whole = arc_impl_round(sizeof(arc_buffer_prefix) + size);
    void *block = NULL;
    if (!ARC_COMPACT && ARC_LIKELY(size - 1 < ARC_IMPL_SMALL_MAX - sizeof(arc_buffer_prefix)) &&
        ARC_LIKELY(__atomic_load_n(&arc_buffers_in_use, __ATOMIC_RELAXED)))
        block = arc_impl_pop(whole);
    return ARC_LIKELY(block) ? after_prefix(block, whole) : alloc_any_buffer(size);
}

static ARC_NOINLINE void free_any_buffer(void *block) {
    if (buffers_come_from_malloc())
        free_to_malloc(block);
    else if (prefix_of(block)->size > ARC_BLOCK_MAX)
        arc_large_free(prefix_of(block));
    else
        arc_block_give(prefix_of(block));
}

void arc_buffer_free(void *block) {
    if (!block)
        return;
    if (!ARC_DEBUG && !ARC_COMPACT && /* NOLINT(misc-redundant-expression): they differ by build */
        ARC_LIKELY(__atomic_load_n(&arc_heap_watchers, __ATOMIC_RELAXED) == 1) &&
        ARC_LIKELY(prefix_of(block)->size <= ARC_IMPL_SMALL_MAX))
        arc_block_give_to(prefix_of(block), (size_t)prefix_of(block)->size / ARC_IMPL_GRAIN);
    else
        free_any_buffer(block);
}

size_t arc_buffer_size(const void *block) {
    if (!block)
        return 0;
    if (!buffers_come_from_malloc())
        return (size_t)prefix_of(block)->size - sizeof(arc_buffer_prefix);
    require_buffer(block, "arc_buffer_size");
    return malloc_usable_size((void *)(uintptr_t)block);
}

void *arc_buffer_resize(void *block, size_t size) {
    if (!block)
        return arc_buffer_alloc(size);
    size_t before = arc_buffer_size(block);
    if (size <= before && size >= before / 2)
        return block;
    if (size > GREATEST_BUFFER)
        return NULL;
    size_t whole = sizeof(arc_buffer_prefix) + size;
    if (before > ARC_BLOCK_MAX && whole > ARC_BLOCK_MAX && !buffers_come_from_malloc())
        return after_prefix(arc_large_resize(prefix_of(block), whole), whole);
    /* With room to spare, growing a little at a time takes linear time. */
    size_t roomy = before > ARC_BLOCK_MAX && size > before ? before + before / 4 : 0;
    void *moved = roomy > size ? arc_buffer_alloc(roomy) : NULL;
    if (!moved && !(moved = arc_buffer_alloc(size)))
        return size <= before ? block : NULL;
    memcpy(moved, block, arc_min(size, before));
    arc_buffer_free(block);
    return moved;
}
