/* The steps of making an object and giving its storage back, which every tier shares. */
#ifndef ARC_ALLOC_H
#define ARC_ALLOC_H

#include "arc/base/debug_seam.h"
#include "arc/heap/heap.h"
#include "arc/heap/memory.h"
#include "arc/object/edges.h"

/* Heap storage that is zero from the header to the end of its capacity, and its storage class. */
typedef struct arc_block {
    void *memory; /* NULL for want of memory */
    uint32_t storage;
} arc_block;

arc_block arc_block_new(size_t size);

/* The summary of a type that is about to get an instance. It publishes the owner of a shared type,
 * and so may fault: it comes before any storage is taken. */
arc_summary arc_prepare(const arc_type *type, size_t size);

/* Writes the header into zeroed storage, and retains the type's owner. Returns NULL, having changed
 * nothing else, if Debug has no memory for its record. */
void *arc_bear(arc_block block, size_t size, const arc_type *type, arc_summary summary,
               arc_tier tier);

/* Faults if instances of the type are born shared. `where` is "on the stack" or the like. */
void arc_require_private_type(const arc_type *type, const char *where);

_Noreturn void arc_raise_no_memory(const arc_type *type, size_t size);

ARC_INLINE void arc_block_free(void *memory, uint32_t storage) {
    if (storage == ARC_IMPL_SMALL)
        arc_heap_free(memory);
    else if (storage == ARC_IMPL_LARGE)
        arc_memory_free(memory);
}

#endif
