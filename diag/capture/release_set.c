/* The live set of a Release process, which has no records. A walk of the heap finds the objects.
 * One that was given to arc_init, or is on a stack, is found only if an edge leads to it; what the
 * others hold counts as held by the memory that they lie in.
 *
 * An object's serial number is its address, its size is that of its block, and its site is its
 * type. Nothing says which thread may use it, so every object is foreign. */
#include "arc/base/fault.h"
#include "arc/heap/area_map.h"
#include "arc/type/buffers.h"
#include "diag/capture/each_object.h"
#include "diag/capture/set.h"

#define UNKNOWN_TYPE "(unknown type)"

enum {
    LONGEST_NAME = 4096
};

typedef struct arc_dbg_release_set {
    arc_object_visitor visitor;
    arc_dbg_captured *captured;
    arc_dbg_own_memory memory;
    ARC_DBG_VECTOR(const arc_dbg_type *) types; /* for each site; NULL for the first */
    arc_dbg_map sites;                          /* by descriptor: its site, plus 1 */
    arc_dbg_map outside; /* by address outside the heap: its index plus 2, or 1 for no object */
} release_set;

/* ---- Descriptors, which may have been unloaded or may never have been any ---- */

static bool is_text(arc_os_probe *probe, const char *text) {
    char part[64];
    for (size_t at = 0; text && at < LONGEST_NAME;) {
        size_t size = sizeof part - (uintptr_t)(text + at) % sizeof part;
        if (!arc_os_probe_read(probe, part, text + at, size))
            return false;
        if (memchr(part, 0, size))
            return true;
        at += size;
    }
    return !text;
}

static bool is_readable(arc_os_probe *probe, const void *start, size_t size) {
    size_t words = size / sizeof(void *);
    return (uintptr_t)start % sizeof(void *) == 0 &&
           arc_dbg_readable_slots(probe, start, words) == words;
}

/* Whether reading a holder by this table stays inside it. `budget` bounds the fields in all. */
static bool has_sound_table(arc_os_probe *probe, const arc_type *type, size_t depth,
                            size_t *budget) {
    if (depth > ARC_MAX_LAYOUT_DEPTH || !is_readable(probe, type, sizeof *type) ||
        type->field_count > *budget ||
        !is_readable(probe, type->fields, type->field_count * sizeof(arc_field)))
        return false;
    *budget -= type->field_count;
    for (size_t i = 0; i < type->field_count; i++) {
        const arc_field *field = &type->fields[i];
        bool has_length = arc_traits_of(field).place != ARC_IN_MEMBER;
        if (!arc_kind_is_known(field) || field->offset > type->size ||
            (has_length && field->length_offset >= type->size) || !is_text(probe, field->name) ||
            (arc_embeds(field) && !has_sound_table(probe, field->target, depth + 1, budget)))
            return false;
    }
    return true;
}

/* NULL if it is no descriptor. The copy points to the original's names and layouts. */
static const arc_dbg_type *copy_type(arc_dbg_captured *self, const arc_type *type, size_t depth) {
    size_t budget = (size_t)ARC_MAX_FIELDS * ARC_MAX_LAYOUT_DEPTH;
    if (depth > ARC_MAX_TYPE_DEPTH || !has_sound_table(&self->probe, type, 0, &budget) ||
        !is_text(&self->probe, type->name))
        return NULL;
    const arc_dbg_type *base = type->base ? copy_type(self, type->base, depth + 1) : NULL;
    if (type->base && (!base || base->flat.size > type->size))
        return NULL;
    size_t inherited = base ? base->flat.field_count : 0;
    size_t count = inherited + type->field_count;
    arc_dbg_type *copy =
        arc_dbg_arena_new(&self->snapshot.arena, 1, sizeof *copy + count * sizeof(arc_field));
    self->snapshot.failed |= !copy;
    if (!copy)
        return NULL;
    arc_field *fields = (arc_field *)(copy + 1);
    arc_dbg_start_copy(copy, type, base, fields);
    copy->name = arc_type_name(type);
    for (size_t i = 0; i < type->field_count; i++) {
        fields[inherited + i] = type->fields[i];
        fields[inherited + i].name = arc_field_name(&type->fields[i]);
        copy->has_buffer |= arc_field_has_buffer(&type->fields[i]);
    }
    return copy;
}

static uint32_t add_site(release_set *self, const arc_dbg_type *type) {
    arc_dbg_snapshot *snapshot = &self->captured->snapshot;
    const arc_dbg_type **place = NULL;
    do /* the rows for class names have no type here */
        place = ARC_DBG_APPEND(&snapshot->arena, self->types);
    while (place && self->types.count <= snapshot->sites.count);
    snapshot->failed |= !place;
    if (!place)
        return 0;
    *place = type;
    ARC_DBG_ADD_ROW(
        snapshot, sites,
        {.type = arc_dbg_add_string(snapshot, type ? type->name : UNKNOWN_TYPE), .resolved = true});
    return (uint32_t)self->types.count - 1;
}

/* 0 if it is no descriptor. */
static uint32_t site_of(release_set *self, const arc_type *type) {
    uintptr_t site = (uintptr_t)arc_dbg_map_get(&self->sites, (uintptr_t)type);
    if (!site) {
        arc_dbg_snapshot *snapshot = &self->captured->snapshot;
        const arc_dbg_type *copy = copy_type(self->captured, type, 0);
        site = 1 + (copy && copy->flat.size >= sizeof(arc_header) ? add_site(self, copy) : 0);
        snapshot->failed |=
            !arc_dbg_map_put(&snapshot->arena, &self->sites, (uintptr_t)type, (void *)site);
    }
    return (uint32_t)site - 1;
}

/* ---- The heap ---- */

/* A large reuse token has a size in place of its type. */
static void add_object(arc_object_visitor *visitor, arc_header *object, size_t capacity) {
    release_set *self = (release_set *)visitor;
    if ((uintptr_t)object->type <= capacity)
        return;
    site_of(self, object->type);
    arc_dbg_add_object(self->captured, object, capacity, ARC_DBG_IS_FOREIGN, true);
}

static void add_record(arc_object_visitor *visitor, void *memory, size_t size) {
    release_set *self = (release_set *)visitor;
    arc_os_extent *record = ARC_DBG_APPEND(&self->captured->snapshot.arena, self->memory.records);
    self->captured->snapshot.failed |= !record;
    if (record)
        *record =
            (arc_os_extent){(uintptr_t)memory, (uintptr_t)memory + size, .use = ARC_OS_MALLOC};
}

static void add_area(arc_range area, bool has_pages, void *context) {
    (void)has_pages;
    release_set *self = context;
    arc_os_bounds *added = ARC_DBG_APPEND(&self->captured->snapshot.arena, self->memory.areas);
    self->captured->snapshot.failed |= !added;
    if (added)
        *added = (arc_os_bounds){(uintptr_t)area.start, (uintptr_t)area.start + area.size};
}

static void walk_heap(void *context) {
    release_set *self = context;
    self->captured->partial = !arc_each_object(&self->visitor);
}

bool arc_dbg_list_objects(arc_dbg_captured *self) {
    self->snapshot.summary.release = true;
    if (!(self->release = arc_dbg_capture_array(self, 1, sizeof *self->release)))
        return false;
    *self->release = (release_set){{add_object, add_record}, .captured = self};
    add_site(self->release, NULL);
    if (!self->snapshot.failed && !arc_os_guarded(walk_heap, self->release, INT64_MAX))
        self->partial = true;
    return !self->snapshot.failed;
}

/* ---- Questions ---- */

static uint32_t add_outside(release_set *self, arc_header *object) {
    arc_dbg_captured *captured = self->captured;
    arc_header header = {0};
    if (!arc_os_probe_read(&captured->probe, &header, object, sizeof header) ||
        (arc_storage(&header) != ARC_IMPL_CALLER && arc_storage(&header) != ARC_IMPL_STACK))
        return ARC_DBG_NONE;
    uint32_t site = site_of(self, header.type);
    size_t size = site ? self->types.items[site]->flat.size : 0;
    if (!site || !is_readable(&captured->probe, object, size))
        return ARC_DBG_NONE;
    arc_dbg_add_object(captured, object, size, ARC_DBG_IS_FOREIGN, false);
    return captured->snapshot.failed ? ARC_DBG_NONE : arc_dbg_object_count(captured) - 1;
}

uint32_t arc_dbg_index_of(arc_dbg_captured *self, const void *address) {
    uint32_t index = arc_dbg_object_around(&self->directory, (uintptr_t)address);
    if (index != ARC_DBG_NONE && arc_dbg_address_of(&self->directory, index) == address)
        return index;
    uintptr_t known = (uintptr_t)arc_dbg_map_get(&self->release->outside, (uintptr_t)address);
    if (known)
        return (uint32_t)known - 2;
    index = add_outside(self->release, arc_impl_header(address));
    known = (uint32_t)(index + 2);
    self->snapshot.failed |= !arc_dbg_map_put(&self->snapshot.arena, &self->release->outside,
                                              (uintptr_t)address, (void *)known);
    return index;
}

/* A type that is too large for the object's block is not believed. */
uint32_t arc_dbg_site_of(arc_dbg_captured *self, uint32_t index) {
    uintptr_t type = (uintptr_t)arc_dbg_address_of(&self->directory, index)->type;
    uintptr_t site = (uintptr_t)arc_dbg_map_get(&self->release->sites, type);
    return site > 1 && self->release->types.items[site - 1]->flat.size <=
                           arc_dbg_size_of(&self->directory, index)
               ? (uint32_t)site - 1
               : 0;
}

arc_dbg_facts arc_dbg_facts_of(arc_dbg_captured *self, uint32_t index) {
    return (arc_dbg_facts){self->release->types.items[arc_dbg_site_of(self, index)],
                           (uintptr_t)arc_dbg_address_of(&self->directory, index), false};
}

/* The weak registry's entries point to their targets. */
bool arc_dbg_list_own_memory(arc_dbg_captured *self, arc_dbg_own_memory *memory) {
    arc_area_map_each(add_area, self->release);
    for (size_t i = 0; i < ARC_IMPL_CHUNKS; i++)
        if (arc_impl_registry[i])
            add_area((arc_range){(char *)arc_impl_registry[i], sizeof(arc_impl_entry)
                                                                   << ARC_IMPL_CHUNK_BITS},
                     false, self->release);
    *memory = self->release->memory;
    return !self->snapshot.failed;
}

bool arc_dbg_was_candidate(uint32_t info) {
    return arc_info_is_tracked(info);
}

/* Without the order of births, a member that owns cannot be told from a pointer back. */
void arc_dbg_add_unlisted(arc_dbg_captured *self, uint32_t index) {
    (void)self;
    (void)index;
}

void arc_dbg_add_recorded(arc_dbg_captured *self) {
    (void)self;
}
