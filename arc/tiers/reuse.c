/* Ending an object and keeping its storage: stack objects, reuse tokens and resizing. */
#include "arc/base/fault.h"
#include "arc/death/death.h"
#include "arc/death/empty.h"
#include "arc/object/alloc.h"
#include "arc/object/count.h"

void arc_local_end(void *pointer) {
    ARC_ENTRY();
    arc_header *object = pointer;
    if (!object)
        return;
    ARC_DEBUG_CALL(touch(object, "arc_local_end"));
    if (arc_storage(object) != ARC_IMPL_STACK || arc_info_is_dying(object->info))
        arc_raise_about(ARC_FAULT_BAD_ARGUMENT, object,
                        "arc_local_end of a %s that is not a live stack object",
                        arc_name_of(object));
    if (arc_number(object) != 1)
        arc_defer_drain(SIZE_MAX);
    if (arc_number(object) != 1)
        arc_raise_about(ARC_FAULT_ESCAPE, object,
                        "a %s on the stack is still referenced at the end of its scope",
                        arc_name_of(object));
    arc_dismantle(object);
    /* What its hooks released may hold it, and be waiting. */
    if (arc_number(object) != 1)
        arc_defer_drain(SIZE_MAX);
    arc_require_unreferenced(object);
    ARC_DEBUG_CALL(gone(object));
    arc_release_held(arc_type_owner(object->type));
}

static size_t capacity_of(const arc_header *object) {
    if (arc_storage(object) == ARC_IMPL_SMALL)
        return (size_t)arc_page_of(object)->size_class * ARC_IMPL_GRAIN;
    return arc_memory_capacity(object);
}

arc_reuse(arc_release_for_reuse)(const void *pointer) {
    ARC_ENTRY();
    arc_header *object = arc_impl_header(pointer);
    if (!object || !arc_drop_checked(object, ARC_BY_CALLER))
        return (arc_reuse){NULL};
    const arc_type *type = object->type;
    if (arc_impl_thread.waiting || arc_storage(object) > ARC_IMPL_LARGE ||
        arc_info_is_dying(object->info) || arc_reclaiming_level(type)) {
        arc_impl_destroy(object);
        return (arc_reuse){NULL};
    }
    arc_dismantle(object);
    arc_require_unreferenced(object);
    ARC_DEBUG_CALL(gone(object));
    /* The storage of a long flexible array would be wasted on a small object, so nothing fits. */
    size_t most =
        arc_storage(object) == ARC_IMPL_SMALL ? arc_impl_round(type->size) : 2 * type->size;
    arc_reuse token = arc_impl_token(object, capacity_of(object) <= most ? type->size : 0);
    arc_release_held(arc_type_owner(type));
    return token;
}

void arc_reuse_discard(arc_reuse token) {
    ARC_ENTRY();
    if (token.storage)
        arc_block_free(token.storage, arc_storage(token.storage));
}

void *(arc_alloc_reusing)(const arc_type *type, size_t size, arc_reuse token) {
    ARC_ENTRY();
    arc_summary summary = arc_prepare(type, size);
    if (token.storage && arc_impl_token_fits(token, size)) {
        arc_block block = {token.storage, arc_storage(token.storage)};
        size_t capacity = capacity_of(token.storage);
        memset((arc_header *)block.memory + 1, 0, capacity - sizeof(arc_header));
        if (!arc_bear(block, size, type, summary, ARC_TIER_REUSED)) {
            arc_impl_token(block.memory, size);
            arc_raise_no_memory(type, size);
        }
        return block.memory;
    }
    void *object = arc_alloc(type, size);
    arc_reuse_discard(token);
    return object;
}

/* Shortens the strong array at `offset`, if there is one, to at most `n` elements. */
static void drop_elements(arc_header *object, size_t offset, size_t n) {
    ARC_EACH_SPAN (span, object, object->type) {
        if (span.traits.place != ARC_IN_ARRAY || span.field->offset != offset || span.count <= n)
            continue;
        arc_set_length(object, span.field, n);
        for (size_t i = n; i < span.count; i++)
            arc_release_held(arc_impl_take(&span.first[i]));
    }
}

/* An object's storage is zero from the end of its array to the end of its capacity. */
void *arc_resize_flex_move(void *pointer, size_t offset, size_t element_size, size_t n) {
    ARC_ENTRY();
    arc_header *object = pointer;
    if (!object)
        arc_raise(ARC_FAULT_BAD_ARGUMENT, NULL, "arc_resize_move of NULL");
    if (!arc_is_unique(object) || arc_storage(object) > ARC_IMPL_LARGE)
        arc_raise_about(ARC_FAULT_BAD_ARGUMENT, object, "arc_resize_move of a %s that is not %s",
                        arc_name_of(object),
                        arc_is_unique(object) ? "on the runtime's heap"
                                              : "unique: it has other references, or was observed");
    const arc_type *type = object->type;
    size_t end = arc_impl_flex_size(sizeof(arc_header), offset, element_size, n);
    size_t size = end < type->size ? type->size : end;
    size_t capacity = capacity_of(object);
    uint32_t storage = arc_storage(object);

    if (size > capacity && storage == ARC_IMPL_LARGE) {
        arc_header *grown = size <= PTRDIFF_MAX ? arc_memory_resize(object, size) : NULL;
        if (!grown)
            arc_raise_no_memory(type, size);
        return grown;
    }
    arc_block block = {NULL, 0};
    if (size > capacity && !(block = arc_block_new(size)).memory)
        arc_raise_no_memory(type, size);

    drop_elements(object, offset, n);
    if (end < capacity)
        memset((char *)object + end, 0, capacity - end);
    /* Giving memory back is optional, so failing to is no fault. */
    if (storage == ARC_IMPL_LARGE && (ARC_DEBUG || size < capacity / 2)) {
        arc_header *shrunk = arc_memory_resize(object, size);
        return shrunk ? shrunk : object;
    }
    if (!block.memory)
        return object;
    memcpy(block.memory, object, capacity);
    ((arc_header *)block.memory)->info = object->info | block.storage | ARC_IMPL_LONGER;
    arc_heap_free(object);
    return block.memory;
}
