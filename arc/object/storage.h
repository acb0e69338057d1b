/* The heap storage of objects: a block in a page (the storage class SMALL), or a large block
 * (LARGE). In Debug every object is LARGE, and Debug puts its record in front. */
#ifndef ARC_OBJECT_STORAGE_H
#define ARC_OBJECT_STORAGE_H

#include "arc/heap/heap.h"

typedef struct arc_block {
    void *memory; /* NULL for want of memory */
    uint32_t storage;
} arc_block;

/* Storage that is zero from the end of the header to the end of its capacity. */
arc_block arc_storage_new(size_t size);

/* LARGE storage, whatever the size. NULL for want of memory. */
void *arc_storage_new_large(size_t size);
void arc_storage_free_large(void *memory);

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
        return arc_class_size(arc_page_of(object)->size_class);
    return ARC_DEBUG ? arc_debug_capacity(object) : arc_large_size(object);
}

/* Gives a LARGE object another capacity, zeroing what is new. NULL for want of memory. */
arc_header *arc_storage_resize(arc_header *object, size_t size);

#endif
