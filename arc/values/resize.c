/* Resizing a unique object's flexible array. Its storage is always zero from the end of that array
 * to the end of its capacity, so growing within the capacity takes no work. */
#include "arc/base/fault.h"
#include "arc/base/registry_seam.h"
#include "arc/death/free_buffers.h"
#include "arc/death/release.h"
#include "arc/object/birth.h"
#include "arc/type/buffers.h"
#include "arc/values/teardown.h"

static void drop_values(arc_header *object, arc_span span, size_t first) {
    const arc_type *layout = arc_layout_of(span.field, 0);
    for (size_t i = first; i < span.count; i++) {
        void *value = arc_member(span.first, i * layout->size);
        arc_release_fields(value, layout->fields, layout->field_count);
        arc_free_buffers_in(object, layout, value);
    }
}

/* Shortens the table's array at `offset`, if there is one, to at most `n` elements. */
static void drop_elements(arc_header *object, size_t offset, size_t n) {
    ARC_EACH_SPAN (span, object, object->type) {
        if (span.traits.place != ARC_IN_ARRAY || span.field->offset != offset || span.count <= n)
            continue;
        arc_set_length(object, span.field, n);
        if (arc_embeds(span.field))
            drop_values(object, span, n);
        for (size_t i = n; i < arc_strong_count(span); i++)
            arc_release_held(arc_impl_take(&span.first[i]));
    }
}

static ARC_NOINLINE void require_resizable(const arc_header *object) {
    if (!object)
        arc_raise(ARC_FAULT_BAD_ARGUMENT, NULL, "arc_resize_move of NULL");
    if (!arc_is_unique(object) || arc_storage(object) > ARC_IMPL_LARGE)
        arc_raise_about(ARC_FAULT_BAD_ARGUMENT, object, "arc_resize_move of a %s that is not %s",
                        arc_name_of(object),
                        arc_is_unique(object) ? "on the runtime's heap"
                                              : "unique: it has other references, or was observed");
}

/* Keeps a tracked object's entry pointing to it. No observer can be reading that. */
ARC_INLINE arc_header *follow_resized(arc_header *object) {
    if (ARC_UNLIKELY(object && arc_info_is_tracked(object->info)))
        arc_impl_entry_at(arc_info_index(object->info))->target = object;
    return object;
}

/* Inline code never reuses a tracked object, whose info has no room for this. */
ARC_INLINE uint32_t lengthened_info(uint32_t info) {
    return arc_info_is_tracked(info) ? info : info | ARC_IMPL_LONGER;
}

/* Storage for `size` bytes that is zero from `kept` on. */
ARC_INLINE arc_block larger_storage(size_t kept, size_t size) {
    if (size > ARC_BLOCK_MAX)
        return (arc_block){arc_storage_new_large(size), ARC_IMPL_LARGE};
    char *block = arc_block_take(size, false);
    if (ARC_LIKELY(block))
        memset(block + kept, 0, arc_class_size(arc_class_of(size)) - kept);
    return (arc_block){block, ARC_IMPL_SMALL};
}

static ARC_NOINLINE arc_header *move_out_of_block(arc_header *object, size_t capacity,
                                                  size_t size) {
    if (ARC_UNLIKELY(arc_info_is_seated(object->info)) && !arc_seat_to_entry(object))
        return NULL;
    arc_block block = larger_storage(capacity, size);
    if (!block.memory)
        return NULL;
    memcpy(block.memory, object, capacity);
    uint32_t info = object->info;
    if (ARC_LIKELY(!arc_info_is_tracked(info)))
        info = (info & ~ARC_IMPL_LIST) | arc_impl_list_bits(size) | block.storage;
    else
        info = arc_tracked_info(block.storage, arc_info_index(info));
    ((arc_header *)block.memory)->info = lengthened_info(info);
    arc_block_give(object);
    return follow_resized(block.memory);
}

/* The array ends at `end`, and the object at `size`, which its capacity holds. */
static ARC_NOINLINE arc_header *cut(arc_header *object, size_t offset, size_t n, size_t end,
                                    size_t size) {
    if (object->info & ARC_IMPL_TABLE || arc_info_is_tracked(object->info))
        drop_elements(object, offset, n);
    bool small = arc_storage(object) == ARC_IMPL_SMALL;
    /* Giving memory back is optional, so failing to is no fault. */
    arc_header *shrunk = small ? NULL : arc_storage_resize(object, size);
    object = shrunk ? follow_resized(shrunk) : object;
    memset((char *)object + end, 0, arc_storage_capacity(object) - end);
    if (small && size > object->type->size)
        object->info = lengthened_info(object->info);
    return object;
}

/* NULL for want of memory. */
ARC_INLINE arc_header *resize_flex(arc_header *object, size_t offset, size_t element_size,
                                   size_t n) {
    if (ARC_UNLIKELY(!object || arc_impl_count(object) != 1 ||
                     (object->info & ~ARC_IMPL_LARGE) >= ARC_IMPL_DYING))
        require_resizable(object);
    size_t end = arc_impl_flex_size(sizeof(arc_header), offset, element_size, n);
    size_t size = arc_max(end, object->type->size);
    size_t capacity = arc_storage_capacity(object);
    if (size <= capacity)
        return cut(object, offset, n, end, size);
    if (arc_storage(object) == ARC_IMPL_SMALL)
        return move_out_of_block(object, capacity, size);
    return follow_resized(arc_storage_resize(object, size));
}

void *arc_try_resize_flex_move(void *object, size_t offset, size_t element_size, size_t n) {
    ARC_ENTRY();
    return resize_flex(object, offset, element_size, n);
}

void *arc_resize_flex_move(void *object, size_t offset, size_t element_size, size_t n) {
    ARC_ENTRY();
    arc_header *resized = resize_flex(object, offset, element_size, n);
    if (ARC_UNLIKELY(!resized))
        arc_raise_no_memory(arc_type_of(object),
                            arc_impl_flex_size(arc_type_of(object)->size, offset, element_size, n));
    return resized;
}
