/* The heap storage of objects: a block in a page (the storage class SMALL), or a large block
 * (LARGE). In Debug every object is LARGE, and Debug puts its record in front. */
#ifndef ARC_OBJECT_STORAGE_H
#define ARC_OBJECT_STORAGE_H

#include "arc/heap/heap.h"

typedef struct arc_block {
    void *memory; /* NULL for want of memory */
    uint32_t storage;
} arc_block;

/* Zeroed LARGE storage, whatever the size. NULL for want of memory. */
void *arc_storage_new_large(size_t size);
void arc_storage_free_large(void *memory);

/* Storage that is zero from the end of the header to the end of its capacity, except that the bytes
 * from `zeroed` up to `size` need not be. */
ARC_INLINE arc_block arc_storage_new(size_t size, size_t zeroed) {
    if (!ARC_DEBUG && zeroed < size && size > ARC_BLOCK_MAX && size <= PTRDIFF_MAX)
        return (arc_block){arc_large_new(size, zeroed), ARC_IMPL_LARGE};
    if (ARC_DEBUG || !arc_heap_uses_pages(size))
        return (arc_block){arc_storage_new_large(size), ARC_IMPL_LARGE};
    char *block = arc_block_take(size, false);
    size_t capacity = arc_class_size(arc_class_of(size));
    if (ARC_LIKELY(block) && zeroed < size) {
        size_t tail = size & ~(size_t)(ARC_IMPL_GRAIN - 1);
        arc_impl_zero(block + tail, capacity - tail);
        capacity = arc_impl_round(zeroed);
    }
    if (ARC_LIKELY(block))
        arc_impl_zero(block + sizeof(arc_header), capacity - sizeof(arc_header));
    return (arc_block){block, ARC_IMPL_SMALL};
}

/* Does nothing for a storage class that is not the heap's. */
ARC_INLINE void arc_storage_free(void *memory, uint32_t storage) {
    if (storage == ARC_IMPL_SMALL)
        arc_block_give(memory);
    else if (storage == ARC_IMPL_LARGE)
        arc_storage_free_large(memory);
}

/* The bytes that a heap object may use. Those past what was asked for are zero. */
ARC_INLINE size_t arc_storage_capacity(const arc_header *object) {
    if (arc_storage(object) == ARC_IMPL_SMALL)
        return arc_page_of(object)->block_size;
    return ARC_DEBUG ? arc_debug_capacity(object) : arc_large_size(object);
}

/* Gives a LARGE object another capacity, zeroing what is new. NULL for want of memory. */
arc_header *arc_storage_resize(arc_header *object, size_t size);

#endif
