#include "arc/death/free_buffers.h"

#include "arc/death/hooks.h"
#include "arc/heap/buffer.h"
#include "arc/type/buffers.h"

/* `level` is the owner's that frees buffers, or NULL. */
ARC_INLINE void free_block(arc_header *owner, const arc_type *level, arc_impl_slot *member) {
    if (!level)
        arc_free_field_block(*member);
    else if (*member)
        arc_call_hook(ARC_HOOK_FREE_BUFFER, level, owner, *member);
    *member = NULL;
}

static void free_blocks(arc_header *owner, const arc_type *level, void *holder,
                        const arc_type *type, size_t depth) {
    ARC_EACH_SPAN (span, holder, type) {
        const arc_type *layout = arc_layout_with_buffers(span.field, depth);
        for (size_t i = 0; layout && i < span.count; i++)
            free_blocks(owner, level, arc_member(span.first, i * layout->size), layout, depth + 1);
        if (span.traits.place == ARC_IN_BUFFER)
            free_block(owner, level, arc_member(holder, span.field->offset));
    }
}

static void zero_lengths(void *holder, const arc_type *type, size_t depth) {
    const arc_field *field = NULL;
    for (size_t index = 0; (field = arc_field_at(type, index)); index++) {
        if (arc_traits_of(field).place == ARC_IN_BUFFER) {
            arc_set_length(holder, field, 0);
            continue;
        }
        const arc_type *layout = arc_layout_with_buffers(field, depth);
        arc_span span = layout ? arc_span_of(holder, field) : (arc_span){0};
        for (size_t i = 0; i < span.count; i++)
            zero_lengths(arc_member(span.first, i * layout->size), layout, depth + 1);
    }
}

void arc_free_buffers_in(arc_header *owner, const arc_type *layout, void *value) {
    free_blocks(owner, owner ? arc_buffer_freeing_level(owner->type) : NULL, value, layout, 0);
    zero_lengths(value, layout, 0);
}

void arc_free_buffers(arc_header *object) {
    arc_free_buffers_in(object, object->type, object);
}

void arc_free_outer_buffers(arc_header *object) {
    if (ARC_UNLIKELY(arc_buffer_freeing_level(object->type))) {
        arc_free_buffers(object);
        return;
    }
    for (const arc_type *level = object->type; level; level = level->base) {
        for (size_t i = 0; i < level->field_count; i++) {
            const arc_field *field = &level->fields[i];
            if (arc_traits_of(field).place != ARC_IN_BUFFER)
                continue;
            free_block(object, NULL, arc_member(object, field->offset));
            arc_set_length(object, field, 0);
        }
    }
}
