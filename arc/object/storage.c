#include "arc/object/storage.h"

#include "arc/heap/usage.h"

#include <string.h>

void *arc_storage_new_large(size_t size) {
    if (size > PTRDIFF_MAX)
        return NULL;
    if (!ARC_DEBUG)
        return arc_large_new(size);
    if (!arc_charge(arc_impl_round(size), false))
        return NULL;
    void *memory = arc_debug_allocate(size);
    if (!memory)
        arc_refund(arc_impl_round(size));
    return memory;
}

void arc_storage_free_large(void *memory) {
    if (ARC_DEBUG) {
        arc_refund(arc_impl_round(arc_debug_capacity(memory)));
        arc_debug_deallocate(memory);
    } else {
        arc_large_free(memory);
    }
}

arc_block arc_storage_new(size_t size) {
    if (ARC_DEBUG || !arc_heap_uses_pages(size))
        return (arc_block){arc_storage_new_large(size), ARC_IMPL_LARGE};
    char *block = arc_block_take(size, false);
    if (ARC_UNLIKELY(size > ARC_IMPL_SMALL_MAX) && block)
        return (arc_block){memset(block, 0, arc_class_size(arc_class_of(size))), ARC_IMPL_SMALL};
    /* Sixteen bytes at a time: the barrier keeps the loop from becoming a call to memset. */
    for (size_t at = sizeof(arc_header); block && at < size; at += ARC_IMPL_GRAIN) {
        memset(block + at, 0, ARC_IMPL_GRAIN);
        __asm__("" : "+r"(at));
    }
    return (arc_block){block, ARC_IMPL_SMALL};
}

arc_header *arc_storage_resize(arc_header *object, size_t size) {
    if (size > PTRDIFF_MAX)
        return NULL;
    if (!ARC_DEBUG)
        return arc_large_resize(object, size);
    size_t before = arc_impl_round(arc_debug_capacity(object));
    size_t most = arc_max(before, arc_impl_round(size));
    if (!arc_charge(most - before, false))
        return NULL;
    arc_header *resized = arc_debug_reallocate(object, size);
    arc_refund(most - (resized ? arc_impl_round(size) : before));
    return resized;
}
