/* The buffers that an object owns, those of its embedded values included. */
#ifndef ARC_TYPE_BUFFERS_H
#define ARC_TYPE_BUFFERS_H

#include "arc/type/edges.h"

/* Whether the field is a buffer, or embeds a layout that has one. */
bool arc_field_has_buffer(const arc_field *field);
bool arc_layout_has_buffer(const arc_type *layout);

/* The layout of a field's values if they have buffers of their own, and otherwise NULL. The field
 * is inside `depth` layouts. */
const arc_type *arc_layout_with_buffers(const arc_field *field, size_t depth);

/* The most derived level that has a free_buffer hook, or NULL. */
ARC_INLINE const arc_type *arc_buffer_freeing_level(const arc_type *type) {
    while (type && !type->free_buffer)
        type = type->base;
    return type;
}

/* What to do with each buffer that is not NULL. `member` points to it, and `used` of its bytes hold
 * elements. `before` runs before the buffers inside it are visited, and `after` after. Either may
 * be NULL, and may change the member. */
typedef struct arc_buffer_visitor arc_buffer_visitor;
typedef void arc_buffer_action(arc_buffer_visitor *visitor, arc_impl_slot *member, size_t used);

struct arc_buffer_visitor {
    arc_buffer_action *before, *after;
};

/* `type` is the holder's descriptor or layout, or Debug's copy of it. */
void arc_visit_buffers(const void *holder, const arc_type *type, arc_buffer_visitor *visitor);

#endif
