#include "diag/track/types.h"

#include "arc/base/fault.h"
#include "arc/object/edges.h"
#include "diag/support/map.h"
#include "diag/track/state.h"

/* The latest copy for each address: a program may build another descriptor in the same place. */
static arc_dbg_map copies;

static const char *name_of(const arc_field *field) {
    return field->name ? field->name : "(unnamed)";
}

static bool is_copy_of(const arc_dbg_type *copy, const arc_type *type) {
    for (; copy && type; copy = copy->base, type = type->base) {
        size_t count = type->field_count;
        if (memcmp(&copy->image, type, sizeof *type) != 0 ||
            strcmp(copy->name, arc_type_name(type)) != 0 ||
            (count && memcmp(copy->own_images, type->fields, count * sizeof(arc_field)) != 0))
            return false;
        for (size_t i = 0; i < count; i++)
            if (strcmp(copy->flat.fields[copy->flat.field_count - count + i].name,
                       name_of(&type->fields[i])) != 0)
                return false;
    }
    return !copy && !type;
}

static const char *type_flaw(const arc_type *type) {
    if (type->field_count && !type->fields)
        return "has a field count but no table";
    if (type->base && type->base->size > type->size)
        return "is smaller than its base";
    if (type->flags & ~(uint64_t)(ARC_TYPE_SHARED | ARC_TYPE_ALLOW_CYCLE))
        return "has unknown flags";
    if (type->reserved[0] || type->reserved[1])
        return "has reserved words that are not zero";
    return NULL;
}

static void validate(const arc_type *type) {
    const char *flaw = type_flaw(type);
    if (flaw)
        arc_raise(ARC_FAULT_BAD_TYPE, type, "type %s %s", arc_type_name(type), flaw);
    for (size_t i = 0; i < type->field_count; i++)
        if ((flaw = arc_field_flaw(type, &type->fields[i])))
            arc_raise(ARC_FAULT_BAD_TYPE, type, "field %s.%s %s", arc_type_name(type),
                      name_of(&type->fields[i]), flaw);
}

static bool is_listed(const char *list, const char *name) {
    for (size_t length = 0; *list; list += length + (list[length] == ',')) {
        length = strcspn(list, ",");
        if (length == strlen(name) && strncmp(list, name, length) == 0)
            return true;
    }
    return false;
}

static const char *copy_name(const char *name) {
    static arc_dbg_atoms names;
    const arc_dbg_atom *atom = arc_dbg_intern(&arc_dbg_lasting, &names, name, strlen(name));
    return atom ? atom->bytes : NULL;
}

static const arc_dbg_type *copy_level(const arc_type *type, const arc_dbg_type *base) {
    validate(type);
    size_t inherited = base ? base->flat.field_count : 0;
    size_t own = type->field_count;
    arc_dbg_type *copy = arc_dbg_arena_new(
        &arc_dbg_lasting, 1, sizeof *copy + (inherited + 2 * own) * sizeof(arc_field));
    if (!copy)
        return NULL;
    arc_field *fields = (arc_field *)(copy + 1);
    if (base) {
        *copy = *base;
        memcpy(fields, base->flat.fields, inherited * sizeof *fields);
    }
    copy->original = type;
    copy->image = *type;
    copy->base = base;
    copy->flat = (arc_type){.size = type->size, .fields = fields, .field_count = inherited + own};
    copy->own_images = fields + inherited + own;
    copy->owner = arc_type_owner(type);
    copy->describe = type->describe ? type->describe : copy->describe;
    copy->extra_size = type->extra_size ? type->extra_size : copy->extra_size;
    copy->has_traverse |= type->traverse != NULL;
    copy->may_release |= type->finalize || type->clear || type->reclaim;
    copy->has_history |= is_listed(arc_dbg_settings.history, arc_type_name(type));
    bool named = (copy->name = copy_name(arc_type_name(type))) != NULL;
    for (size_t i = 0; i < own; i++) {
        arc_field *field = &fields[inherited + i];
        field[0] = field[own] = type->fields[i];
        named = named && (field->name = copy_name(name_of(field)));
        copy->has_buffer |= arc_traits_of(field).place == ARC_IN_BUFFER;
        copy->has_targets |= field->target != NULL;
    }
    if (named && arc_dbg_map_put(&arc_dbg_lasting, &copies, arc_dbg_hide(type), copy))
        return copy;
    arc_dbg_arena_free(&arc_dbg_lasting, copy);
    return NULL;
}

const arc_dbg_type *arc_dbg_type_of(const arc_type *type) {
    const arc_dbg_type *copy = arc_dbg_map_get(&copies, arc_dbg_hide(type));
    if (ARC_LIKELY(is_copy_of(copy, type)))
        return copy;
    const arc_dbg_type *base = type->base ? arc_dbg_type_of(type->base) : NULL;
    return type->base && !base ? NULL : copy_level(type, base);
}
