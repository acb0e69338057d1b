#include "diag/track/types.h"

#include "arc/base/fault.h"
#include "arc/os/tools.h"
#include "arc/type/flaws.h"
#include "diag/os/tracking.h"
#include "diag/track/copies.h"
#include "diag/track/state.h"

#include <arcrt/inline/cxx.h>

/* Whether a copied entry has the name of `field`, and a copy of the layout that it embeds. */
static bool names_the_same(const arc_field *copy, const arc_field *field) {
    if (strcmp(copy->name, arc_field_name(field)) != 0)
        return false;
    if (!arc_embeds(copy))
        return true;
    const arc_type *kept = copy->target;
    const arc_type *layout = arc_layout_of(field, 0);
    const arc_field *images = kept->fields + kept->field_count;
    bool same = kept->size == layout->size && kept->field_count == layout->field_count;
    for (size_t i = 0; same && i < kept->field_count; i++)
        same = layout->fields && memcmp(&images[i], &layout->fields[i], sizeof *images) == 0 &&
               names_the_same(&kept->fields[i], &layout->fields[i]);
    return same;
}

static ARC_NOINLINE bool is_copy_of(const arc_dbg_type *copy, const arc_type *type) {
    for (; copy && type; copy = copy->base, type = type->base) {
        size_t count = type->field_count;
        if (memcmp(&copy->image, type, sizeof *type) != 0 ||
            strcmp(copy->name, arc_type_name(type)) != 0 ||
            (count && memcmp(copy->own_images, type->fields, count * sizeof(arc_field)) != 0))
            return false;
        for (size_t i = 0; i < count; i++)
            if (!names_the_same(&copy->flat.fields[copy->flat.field_count - count + i],
                                &type->fields[i]))
                return false;
    }
    return !copy && !type;
}

static const char *type_flaw(const arc_type *type) {
    if (type->field_count && !type->fields)
        return "has a field count but no table";
    if (type->base && type->base->size > type->size)
        return "is smaller than its base";
    if (type->flags & ~(uint64_t)(ARC_TYPE_SHARED | ARC_TYPE_ALLOW_CYCLE | ARC_IMPL_TYPE_CLASS |
                                  ARC_IMPL_TYPE_FAMILY))
        return "has unknown flags";
    if (type->arc_impl_cell && type->arc_impl_home == NULL)
        return "has last two words that are not zero";
    return NULL;
}

static void validate(const arc_type *type) {
    const char *flaw = type_flaw(type);
    if (flaw)
        arc_raise(ARC_FAULT_BAD_TYPE, type, "type %s %s", arc_type_name(type), flaw);
    arc_require_sound_table(type);
}

static bool is_listed(const char *list, const char *name) {
    for (size_t length = 0; *list; list += length + (list[length] == ',')) {
        length = strcspn(list, ",");
        if (length == strlen(name) && strncmp(list, name, length) == 0)
            return true;
    }
    return false;
}

static const char *copy_name(arc_dbg_type *type, const char *name) {
    size_t size = strlen(name) + 1;
    char *kept = arc_dbg_copy_allocate(type, size);
    return kept ? memcpy(kept, name, size) : NULL;
}

static bool is_constant(const void *data) {
    return !data || arc_os_segment_of(data) == ARC_OS_PROGRAM_CONSTANTS;
}

/* Makes a copied entry of `type` point to copies of its name and its layout. A layout's copy has
 * the bytes of the original table after its own. False for want of memory. */
static bool copy_what_it_names(arc_dbg_type *type, arc_field *field) {
    type->is_constant &= is_constant(field->name);
    type->has_buffer |= arc_traits_of(field).place == ARC_IN_BUFFER;
    type->has_targets |= arc_target_of(field) != NULL;
    if (!(field->name = copy_name(type, arc_field_name(field))))
        return false;
    if (!arc_embeds(field))
        return true;
    const arc_type *layout = arc_layout_of(field, 0);
    size_t count = layout->field_count;
    type->is_constant &= is_constant(layout) && is_constant(layout->fields);
    arc_type *kept = arc_dbg_copy_allocate(type, sizeof *kept + 2 * count * sizeof(arc_field));
    if (!kept)
        return false;
    arc_field *fields = (arc_field *)(kept + 1);
    *kept = (arc_type){.size = layout->size, .fields = fields, .field_count = count};
    field->target = kept;
    for (size_t i = 0; i < count; i++) {
        fields[i] = fields[count + i] = layout->fields[i];
        if (!copy_what_it_names(type, &fields[i]))
            return false;
    }
    return true;
}

static bool copy_level(arc_dbg_type *copy, const arc_type *type, const arc_dbg_type *base) {
    size_t inherited = base ? base->flat.field_count : 0;
    size_t own = type->field_count;
    arc_field *fields = arc_dbg_copy_allocate(copy, (inherited + 2 * own) * sizeof *fields);
    if (!fields)
        return false;
    arc_dbg_start_copy(copy, type, base, fields);
    copy->own_images = fields + inherited + own;
    copy->has_history |= is_listed(arc_dbg_settings.history, arc_type_name(type));
    copy->is_constant = (!base || base->is_constant) && is_constant(type) &&
                        is_constant(type->name) && is_constant(type->fields);
    bool named = (copy->name = copy_name(copy, arc_type_name(type))) != NULL;
    for (size_t i = 0; i < own; i++) {
        arc_field *field = &fields[inherited + i];
        field[0] = field[own] = type->fields[i];
        named = named && copy_what_it_names(copy, field);
    }
    return named;
}

static ARC_NOINLINE const arc_dbg_type *add_copy(const arc_type *type) {
    const arc_dbg_type *base = type->base ? arc_dbg_type_of(type->base) : NULL;
    if (type->base && !base)
        return NULL;
    validate(type);
    /* TSan would see the calls of memcpy, but not what orders them before other threads' reads. */
    arc_tools_hide_begin();
    arc_dbg_type *copy = arc_dbg_new_copy();
    bool whole = copy && copy_level(copy, type, base);
    if (whole)
        arc_dbg_publish_copy(copy);
    else if (copy)
        arc_dbg_free_copy(copy);
    arc_tools_hide_end();
    return whole ? copy : NULL;
}

/* A program may build another descriptor in the place of an old one. */
const arc_dbg_type *arc_dbg_type_of(const arc_type *type) {
    const arc_dbg_type *copy = arc_dbg_find_copy(type);
    if (ARC_LIKELY(copy && (copy->is_constant || is_copy_of(copy, type))))
        return copy;
    return add_copy(type);
}
