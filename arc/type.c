#include "arc/type.h"

#include "arc/fault.h"

static ARC_NOINLINE _Noreturn void refuse(const arc_type *type, size_t size) {
    const char *name = arc_type_name(type);

    if (type->size < sizeof(arc_header))
        arc_raise(ARC_FAULT_BAD_TYPE, type, "type %s has size %zu, less than the 16-byte header",
                  name, type->size);
    if (size < type->size)
        arc_raise(ARC_FAULT_BAD_ARGUMENT, type, "%zu bytes were asked for, but a %s needs %zu",
                  size, name, type->size);
    arc_raise(
        ARC_FAULT_BAD_TYPE, type,
        "type %s has a field count but no table, or more than %d fields or %d levels of types",
        name, ARC_MAX_FIELDS, ARC_MAX_TYPE_DEPTH);
}

arc_summary arc_summarize_any(const arc_type *type, size_t size) {
    if (type->size < sizeof(arc_header) || size < type->size)
        refuse(type, size);
    const arc_type *levels[ARC_MAX_TYPE_DEPTH];
    size_t depth = 0;
    size_t room = ARC_MAX_FIELDS;
    for (const arc_type *level = type; level; level = level->base) {
        if (depth == ARC_MAX_TYPE_DEPTH || !arc_table_fits(level, room))
            refuse(type, size);
        room -= level->field_count;
        levels[depth++] = level;
    }
    arc_summary summary = {0};
    while (depth-- > 0)
        summary = arc_add_level(summary, levels[depth]);
    return summary;
}

const arc_field *arc_inherited_field(const arc_type *type, size_t index) {
    size_t start = 0;
    for (const arc_type *level = type; level; level = level->base)
        start += level->field_count;
    if (index >= start)
        return NULL;
    for (const arc_type *level = type; level; level = level->base) {
        start -= level->field_count;
        if (index >= start)
            return &level->fields[index - start];
    }
    return NULL;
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
    const arc_field *field = NULL;
    for (size_t index = 0; (field = arc_field_at(object->type, index)); index++) {
        if (arc_field_observes(field))
            visit_observer(visitor, arc_member(object, field->offset), field->name);
        arc_slots slots = arc_slots_of(object, field);
        for (size_t i = 0; i < slots.count; i++)
            arc_visit(visitor, slots.first[i], field->name);
    }
    for (const arc_type *level = object->type; level; level = level->base)
        if (level->traverse)
            level->traverse(object, visitor);
    arc_visit(visitor, arc_type_owner(object->type), ARC_OWNER_EDGE);
}
