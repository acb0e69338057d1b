#include "diag/track/types.h"

#include "arc/base/fault.h"
#include "arc/os/tools.h"
#include "arc/type/flaws.h"
#include "diag/os/tracking.h"
#include "diag/support/map.h"
#include "diag/track/lasting.h"
#include "diag/track/state.h"

#include <arcrt/inline/cxx.h>

/* A program may build another descriptor in the place of an old one, so an address has a latest
 * copy. No two addresses have the same hash. */
typedef struct place {
    arc_dbg_link link;
    const arc_dbg_type *latest; /* atomic */
} place;

typedef struct kept_name {
    arc_dbg_link link;
    char text[];
} kept_name;

static arc_dbg_index places;
static arc_dbg_index names;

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
    if (type->flags & ~(uint64_t)(ARC_TYPE_SHARED | ARC_TYPE_ALLOW_CYCLE | ARC_IMPL_TYPE_CLASS))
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

static bool is_name(const arc_dbg_link *entry, const void *text) {
    return strcmp(((const kept_name *)entry)->text, text) == 0;
}

/* The one copy of each name. */
static const char *copy_name(const char *name) {
    uint64_t hash = 0;
    for (const char *at = name; *at; at++)
        hash = arc_dbg_mix(hash, (unsigned char)*at);
    kept_name *kept = arc_dbg_index_find(&names, hash, is_name, name, NULL);
    size_t size = strlen(name) + 1;
    if (!kept && (kept = arc_dbg_keep(sizeof *kept + size))) {
        memcpy(kept->text, name, size);
        kept = arc_dbg_index_find(&names, hash, is_name, name, &kept->link);
    }
    return kept ? kept->text : NULL;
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
    if (!(field->name = copy_name(arc_field_name(field))))
        return false;
    if (!arc_embeds(field))
        return true;
    const arc_type *layout = arc_layout_of(field, 0);
    size_t count = layout->field_count;
    type->is_constant &= is_constant(layout) && is_constant(layout->fields);
    arc_type *kept = arc_dbg_keep(sizeof *kept + 2 * count * sizeof(arc_field));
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

static const arc_dbg_type *copy_level(const arc_type *type, const arc_dbg_type *base) {
    size_t inherited = base ? base->flat.field_count : 0;
    size_t own = type->field_count;
    arc_dbg_type *copy = arc_dbg_keep(sizeof *copy + (inherited + 2 * own) * sizeof(arc_field));
    if (!copy)
        return NULL;
    arc_field *fields = (arc_field *)(copy + 1);
    arc_dbg_start_copy(copy, type, base, fields);
    copy->own_images = fields + inherited + own;
    copy->has_history |= is_listed(arc_dbg_settings.history, arc_type_name(type));
    copy->is_constant = (!base || base->is_constant) && is_constant(type) &&
                        is_constant(type->name) && is_constant(type->fields);
    bool named = (copy->name = copy_name(arc_type_name(type))) != NULL;
    for (size_t i = 0; i < own; i++) {
        arc_field *field = &fields[inherited + i];
        field[0] = field[own] = type->fields[i];
        named = named && copy_what_it_names(copy, field);
    }
    return named ? copy : NULL;
}

static ARC_NOINLINE const arc_dbg_type *add_copy(const arc_type *type, uint64_t hash, place *at) {
    const arc_dbg_type *base = type->base ? arc_dbg_type_of(type->base) : NULL;
    if (type->base && !base)
        return NULL;
    validate(type);
    if (!at && (at = arc_dbg_keep(sizeof *at)))
        at = arc_dbg_index_find(&places, hash, NULL, NULL, &at->link);
    /* TSan would see the calls of memcpy, but not what orders them before other threads' reads. */
    arc_tools_hide_begin();
    const arc_dbg_type *copy = at ? copy_level(type, base) : NULL;
    arc_tools_hide_end();
    if (copy)
        __atomic_store_n(&at->latest, copy, __ATOMIC_RELEASE);
    return copy;
}

const arc_dbg_type *arc_dbg_type_of(const arc_type *type) {
    uint64_t hash = arc_dbg_mix(0, (uintptr_t)type);
    place *at = arc_dbg_index_find(&places, hash, NULL, NULL, NULL);
    const arc_dbg_type *copy = at ? __atomic_load_n(&at->latest, __ATOMIC_ACQUIRE) : NULL;
    if (ARC_LIKELY(copy && (copy->is_constant || is_copy_of(copy, type))))
        return copy;
    return add_copy(type, hash, at);
}
