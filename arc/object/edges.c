#include "arc/object/edges.h"

static bool lies_in_body(const arc_type *type, size_t offset, size_t size) {
    return offset >= sizeof(arc_header) && offset <= type->size && size <= type->size - offset;
}

const char *arc_field_flaw(const arc_type *type, const arc_field *field) {
    if (field->kind < ARC_FIELD_STRONG || field->kind > ARC_FIELD_UNOWNED)
        return "has an unknown kind";
    arc_place place = arc_traits_of(field).place;
    size_t size = place == ARC_IN_ARRAY ? 0 : sizeof(void *);
    if (field->offset % sizeof(void *) || !lies_in_body(type, field->offset, size))
        return "is misaligned, or lies outside the object's body";
    if (place != ARC_IN_MEMBER &&
        (__builtin_popcount(field->length_size) != 1 || field->length_size > 8 ||
         !lies_in_body(type, field->length_offset, field->length_size)))
        return "needs a length of 1, 2, 4 or 8 bytes inside the object's body";
    for (size_t i = 0; arc_field_at(type, i) != field; i++)
        if (arc_field_at(type, i)->offset == field->offset)
            return "is listed twice";
    return NULL;
}

void arc_free_buffers(arc_header *object) {
    const arc_type *level = object->type;
    while (level && !level->free_buffer)
        level = level->base;
    ARC_EACH_SPAN (span, object, object->type) {
        if (span.traits.place != ARC_IN_BUFFER)
            continue;
        if (!level)
            free(span.first);
        else if (span.first)
            level->free_buffer(object, span.first);
        *(arc_impl_slot *)arc_member(object, span.field->offset) = NULL;
    }
    ARC_EACH_SPAN (span, object, object->type)
        if (span.traits.place == ARC_IN_BUFFER)
            arc_set_length(object, span.field, 0);
}

void(arc_visit)(arc_visitor *visitor, const void *child, const char *name) {
    if (arc_impl_is_object(child))
        visitor->strong(visitor, arc_impl_header(child), name);
}

static void visit_observer(arc_visitor *visitor, const uint64_t *slot, const char *name) {
    if (visitor->observer && __atomic_load_n(slot, __ATOMIC_RELAXED))
        visitor->observer(visitor, slot, name);
}

void arc_visit_weak(arc_visitor *visitor, const arc_weak *slot, const char *name) {
    if (slot)
        visit_observer(visitor, &slot->bits, name);
}

void arc_visit_unowned(arc_visitor *visitor, const arc_unowned *slot, const char *name) {
    if (slot)
        visit_observer(visitor, &slot->bits, name);
}

void arc_visit_edges(const arc_header *object, arc_visitor *visitor) {
    ARC_EACH_SPAN (span, object, object->type) {
        for (size_t i = 0; i < span.count; i++) {
            if (span.traits.holding == ARC_HOLDS_OBSERVER)
                visit_observer(visitor, (const uint64_t *)&span.first[i], span.field->name);
            else
                arc_visit(visitor, span.first[i], span.field->name);
        }
    }
    for (const arc_type *level = object->type; level; level = level->base)
        if (level->traverse)
            level->traverse(object, visitor);
    arc_visit(visitor, arc_type_owner(object->type), ARC_OWNER_EDGE);
}
