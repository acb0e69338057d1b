/* These recurse through layouts, whose depth arc_layout_of bounds. */
#include "arc/type/buffers.h"

static bool any_buffer(const arc_field *fields, size_t count, size_t depth) {
    for (size_t i = 0; i < count; i++) {
        if (arc_traits_of(&fields[i]).place == ARC_IN_BUFFER)
            return true;
        const arc_type *layout = arc_embeds(&fields[i]) ? arc_layout_of(&fields[i], depth) : NULL;
        if (layout && any_buffer(layout->fields, layout->field_count, depth + 1))
            return true;
    }
    return false;
}

bool arc_field_has_buffer(const arc_field *field) {
    return any_buffer(field, 1, 0);
}

bool arc_layout_has_buffer(const arc_type *layout) {
    return any_buffer(layout->fields, layout->field_count, 0);
}

/* The layout of a field's values if they have buffers of their own, and otherwise NULL. */
ARC_INLINE const arc_type *layout_with_buffers(const arc_field *field, size_t depth) {
    if (ARC_LIKELY(!arc_embeds(field)))
        return NULL;
    const arc_type *layout = arc_layout_of(field, depth);
    return any_buffer(layout->fields, layout->field_count, depth + 1) ? layout : NULL;
}

static void visit_buffers(const void *holder, const arc_type *type, arc_buffer_visitor *visitor,
                          size_t depth) {
    ARC_EACH_SPAN (span, holder, type) {
        bool is_buffer = span.traits.place == ARC_IN_BUFFER && span.first;
        arc_impl_slot *member = arc_member(holder, span.field->offset);
        size_t used = span.count * arc_stride_of(span.field);
        if (is_buffer && visitor->before) {
            visitor->before(visitor, member, used);
            span.first = *member;
        }
        const arc_type *layout = layout_with_buffers(span.field, depth);
        for (size_t i = 0; layout && i < span.count; i++)
            visit_buffers(arc_member(span.first, i * layout->size), layout, visitor, depth + 1);
        if (is_buffer && visitor->after)
            visitor->after(visitor, member, used);
    }
}

void arc_visit_buffers(const void *holder, const arc_type *type, arc_buffer_visitor *visitor) {
    visit_buffers(holder, type, visitor, 0);
}

/* `level` is the owner's that frees buffers, or NULL. */
ARC_INLINE void free_block(arc_header *owner, const arc_type *level, arc_impl_slot *member) {
    if (!level)
        free(*member);
    else if (*member)
        level->free_buffer(owner, *member);
    *member = NULL;
}

static void free_blocks(arc_header *owner, const arc_type *level, void *holder,
                        const arc_type *type, size_t depth) {
    ARC_EACH_SPAN (span, holder, type) {
        const arc_type *layout = layout_with_buffers(span.field, depth);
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
        const arc_type *layout = layout_with_buffers(field, depth);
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
