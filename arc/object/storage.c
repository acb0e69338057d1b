#include "arc/object/storage.h"

#include "arc/heap/usage.h"

#include <string.h>

void *arc_storage_new_large(size_t size) {
    if (size > PTRDIFF_MAX)
        return NULL;
    if (!ARC_DEBUG)
        return arc_large_new(size, size);
    if (!arc_charge(arc_impl_round(size), false))
        return NULL;
    void *memory = arc_debug_allocate(size);
    if (!memory) {
        ARC_DEBUG_CALL(trim());
        memory = arc_debug_allocate(size);
    }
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
