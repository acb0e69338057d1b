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

const arc_type *arc_layout_with_buffers(const arc_field *field, size_t depth) {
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
        const arc_type *layout = arc_layout_with_buffers(span.field, depth);
        for (size_t i = 0; layout && i < span.count; i++)
            visit_buffers(arc_member(span.first, i * layout->size), layout, visitor, depth + 1);
        if (is_buffer && visitor->after)
            visitor->after(visitor, member, used);
    }
}

void arc_visit_buffers(const void *holder, const arc_type *type, arc_buffer_visitor *visitor) {
    visit_buffers(holder, type, visitor, 0);
}
