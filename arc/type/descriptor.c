#include "arc/type/descriptor.h"

#include "arc/base/fault.h"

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
