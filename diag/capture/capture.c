/* No pointer is followed before the live set has vouched for it. An object is *readable* if its
 * hooks may be called and its buffers read: it is not dying, its descriptor is still there, and
 * either the memory is frozen, where a hook may fail harmlessly, or no other thread can be
 * changing it. Of any other object, only the slots inside it are read. */
#include "diag/capture/capture.h"

#include "arc/os/tools.h"
#include "arc/type/cursor.h"
#include "diag/capture/garbage.h"
#include "diag/capture/owned.h"
#include "diag/capture/pairs.h"
#include "diag/capture/set.h"
#include "weak/attached/map.h"

/* How long a hook may run on frozen memory, and how long the hooks that fail may take in all before
 * the other objects of their types stay unread. In nanoseconds. */
#define HOOK_PATIENCE INT64_C(250000000)
#define PATIENCE_FOR_A_REFERENCE INT64_C(1000)
#define MOST_TIME_LOST INT64_C(1000000000)
#define FEW_FAILURES 8 /* a type with fewer is always tried */

#define CLASS_NAME_SIZE 128

/* What this capture has found out about a type. */
typedef struct known_type {
    const arc_dbg_type *type;
    bool remains;     /* its hooks can still be called */
    size_t failures;  /* how many calls of them have hung or crashed */
    uint32_t steps[]; /* for each field, and then for the owner */
} known_type;

typedef struct reader {
    arc_visitor visitor;
    arc_dbg_captured *captured;
    arc_dbg_snapshot *snapshot;
    arc_dbg_map types;
    arc_dbg_map class_sites; /* by a site and a class's name: the row for both, plus 1 */
    ARC_DBG_VECTOR(arc_dbg_keyed_edge) pairs;
    int64_t patience;
    int64_t time_lost;
    const void *last_static;

    /* The object whose edges are being read. */
    const arc_header *object;
    uint32_t index;
    size_t size;
    arc_dbg_facts facts;
    known_type *known;
    char class_name[CLASS_NAME_SIZE]; /* empty if it has none */
    bool readable;
    bool torn; /* it is foreign, and holds something that is no object */
} reader;

static bool has_flag(const reader *self, uint32_t index, unsigned flags) {
    return *arc_dbg_flags_of(self->captured, index) & flags;
}

static uint16_t *own_flags(const reader *self) {
    return arc_dbg_flags_of(self->captured, self->index);
}

static const arc_dbg_type *type_of(const reader *self, uint32_t index) {
    return arc_dbg_facts_of(self->captured, index).type;
}

static const char *own_name(const reader *self) {
    return self->class_name[0] ? self->class_name : self->known->type->name;
}

static void add_problem(reader *self, const char *field, const char *problem, const char *other) {
    if (!self->captured->options.mid_change)
        arc_dbg_add_problem(self->snapshot, self->known->type->name, field ? field : "(unnamed)",
                            problem, other);
}

static void check_for_private_edge(reader *self, uint32_t target, const char *field) {
    /* Another thread's object may be half way through publication. */
    if (!self->captured->options.any_instant &&
        !has_flag(self, target, ARC_DBG_IS_FOREIGN | ARC_DBG_IS_DOUBTFUL) &&
        arc_shared(self->object) &&
        !arc_shared(arc_dbg_address_of(&self->captured->directory, target)))
        add_problem(self, field, "of a shared object was assigned, without arc_store, a private ",
                    type_of(self, target)->name);
}

/* Only the program's own code could tell for a C++ class, since each module describes it anew. */
static bool may_be_a(const arc_dbg_type *type, const arc_type *wanted) {
    while (type && type->original != wanted && !type->is_class)
        type = type->base;
    return type != NULL;
}

static void add_edge(reader *self, const void *child, uint32_t step, const char *field,
                     const arc_type *declared) {
    if (!arc_impl_is_object(child) || child == self->last_static)
        return;
    uint32_t target = arc_dbg_index_of(self->captured, child);
    if (target == ARC_DBG_NONE) {
        if (!self->readable)
            return;
        if (arc_dbg_probe_is_static(&self->captured->probe, child))
            self->last_static = child;
        else if (has_flag(self, self->index, ARC_DBG_IS_FOREIGN))
            self->torn = true;
        else
            add_problem(self, field, "holds something that is not a live object", "");
        return;
    }
    check_for_private_edge(self, target, field);
    if (declared && !has_flag(self, self->index, ARC_DBG_IS_FOREIGN) &&
        !may_be_a(type_of(self, target), declared))
        add_problem(self, field, "is declared to own another type, but holds a ",
                    type_of(self, target)->name);
    ARC_DBG_ADD_ROW(self->snapshot, edges, {target, step});
}

static void visit_strong(arc_visitor *visitor, arc_header *child, const char *name) {
    reader *self = (reader *)visitor;
    arc_os_guard_hold();
    uint32_t step = arc_dbg_add_step(self->snapshot, own_name(self), name ? name : "(unnamed)");
    add_edge(self, child, step, name, NULL);
    arc_os_guard_release();
}

static void capture_observer(arc_visitor *visitor, const uint64_t *slot, const char *name) {
    reader *self = (reader *)visitor;
    if (!self->readable || !arc_shared(self->object) || self->captured->options.any_instant)
        return;
    uint32_t target = arc_dbg_index_of(self->captured, arc_impl_private_target(slot));
    arc_os_guard_hold();
    if (target != ARC_DBG_NONE)
        check_for_private_edge(self, target, name);
    arc_os_guard_release();
}

static known_type *know(reader *self, const arc_dbg_type *type) {
    arc_dbg_snapshot *snapshot = self->snapshot;
    known_type *known = arc_dbg_map_get(&self->types, (uintptr_t)type);
    if (known)
        return known;
    size_t count = type->flat.field_count;
    known = arc_dbg_arena_new(&snapshot->arena, 1, sizeof *known + (count + 1) * sizeof(uint32_t));
    if (!known || !arc_dbg_map_put(&snapshot->arena, &self->types, (uintptr_t)type, known))
        return NULL;
    known->type = type;
    known->remains =
        !(type->has_traverse || type->describe || type->extra_size || type->class_name) ||
        arc_dbg_descriptor_remains(&self->captured->probe, type);
    for (size_t i = 0; i <= count; i++)
        known->steps[i] = arc_dbg_add_step(
            snapshot, type->name, i < count ? type->flat.fields[i].name : ARC_DBG_OWNER_FIELD);
    return known;
}

/* Other threads always have some object dying. The scan follows whatever that still holds. */
static void note_unread(reader *self) {
    uint16_t *flags = own_flags(self);
    if (!(*flags & ARC_DBG_IS_DOUBTFUL)) {
        *flags |= ARC_DBG_IS_UNREAD;
    } else if (*flags & ARC_DBG_IS_FOREIGN && self->captured->progress) {
        if (self->captured->will_scan)
            return;
        self->snapshot->summary.disturbed |= self->captured->options.scan;
    }
    self->snapshot->summary.unread = true;
}

/* How many of a span's slots to read. In the program's own storage, only an array's length says how
 * far it goes, and another thread could shorten it and unmap the rest. So the part that lies past
 * the struct is read only when a buffer would be. */
static size_t slots_to_read(reader *self, arc_span span) {
    size_t all = arc_strong_count(span);
    if (span.traits.place == ARC_IN_BUFFER)
        return self->readable ? all : 0;
    size_t inside = arc_min(all, (self->size - span.field->offset) / sizeof(void *));
    if (inside == all || self->index < self->captured->directory.in_heap)
        return inside;
    if (!self->readable)
        note_unread(self);
    return self->readable ? arc_dbg_readable_slots(&self->captured->probe, span.first, all)
                          : inside;
}

/* As much of a compound span is read as would be of a plain one with the same bytes. */
static void read_compound(reader *self, arc_span span) {
    arc_span words = span;
    words.traits.holding = ARC_HOLDS_STRONG;
    words.count *= arc_stride_of(span.field) / sizeof(void *);
    size_t count = slots_to_read(self, words);
    if (count == 0)
        return;
    const void *limit = self->readable && count == words.count ? NULL : span.first + count;
    arc_path path;
    ARC_EACH_SLOT_BELOW (cursor, self->object, span.field, 1, limit) {
        arc_slot slot = arc_cursor_slot(&cursor);
        const arc_header *child = arc_slot_object(slot);
        if (!child && slot.holding != ARC_HOLDS_OBSERVER)
            continue;
        const char *name = arc_cursor_path(&cursor, &path);
        if (child)
            add_edge(self, child, arc_dbg_add_step(self->snapshot, own_name(self), name), name,
                     arc_target_of(arc_cursor_field(&cursor)));
        else
            capture_observer(&self->visitor, (const uint64_t *)slot.word, name);
    }
}

/* In place of a weak map's traverse, which would count references and not say whose a value is. */
static void read_pairs(reader *self) {
    arc_dbg_snapshot *snapshot = self->snapshot;
    for (arc_map_cursor at = {0};
         arc_map_advance((const arc_weak_map *)self->object, &at, false);) {
        size_t edge = snapshot->edges.count;
        (arc_visit)(&self->visitor, at.value, "value");
        uint32_t key =
            at.key.bits ? arc_dbg_index_of(self->captured, at.key_address) : ARC_DBG_NONE;
        if (key == ARC_DBG_NONE || !type_of(self, key) || snapshot->edges.count == edge)
            continue;
        arc_os_guard_hold();
        uint32_t step = arc_dbg_add_step(snapshot, type_of(self, key)->name, ARC_DBG_KEYED_FIELD);
        arc_dbg_keyed_edge *pair = ARC_DBG_APPEND(&snapshot->arena, self->pairs);
        if (pair)
            *pair = (arc_dbg_keyed_edge){
                .edge = (uint32_t)edge, .ends = {self->index, key}, .key_step = step};
        snapshot->failed |= !pair;
        arc_os_guard_release();
    }
}

static void call_traverse_hooks(reader *self) {
    const arc_dbg_type *type = self->known->type;
    if (type->original == __atomic_load_n(&arc_weak_map_type_in_use, __ATOMIC_RELAXED)) {
        read_pairs(self);
    } else if (self->captured->options.no_hooks) {
        self->snapshot->summary.no_hooks |= type->has_traverse || type->describe;
        if (type->has_traverse)
            note_unread(self);
    } else {
        if (type->describe)
            *own_flags(self) |= ARC_DBG_IS_DESCRIBABLE;
        for (const arc_dbg_type *level = type; level; level = level->base) {
            if (!level->image.traverse)
                continue;
            arc_os_enter_program();
            level->image.traverse(self->object, &self->visitor);
            arc_os_leave_program();
        }
    }
}

static void read_class_name(reader *self) {
    arc_dbg_snapshot *snapshot = self->snapshot;
    snapshot->summary.no_hooks |= self->captured->options.no_hooks;
    if (self->captured->options.no_hooks)
        return;
    arc_os_enter_program();
    self->known->type->class_name(self->object, self->class_name, sizeof self->class_name);
    arc_os_leave_program();
    self->class_name[sizeof self->class_name - 1] = '\0';
}

/* Each class gets its own copy of the object's site, so that whatever groups by site tells them
 * apart. */
static void note_class(reader *self) {
    arc_dbg_snapshot *snapshot = self->snapshot;
    uint32_t site = arc_dbg_site_of(self->captured, self->index);
    arc_dbg_string name = arc_dbg_add_string(snapshot, self->class_name);
    uint64_t key = (uint64_t)site << 32 | name;
    uintptr_t row = (uintptr_t)arc_dbg_map_get(&self->class_sites, key);
    if (!row && !snapshot->failed) {
        arc_dbg_site_row copy = snapshot->sites.items[site];
        copy.type = name;
        ARC_DBG_ADD_ROW(snapshot, sites, copy);
        row = snapshot->sites.count;
        snapshot->failed |=
            !arc_dbg_map_put(&snapshot->arena, &self->class_sites, key, (void *)row);
    }
    snapshot->failed =
        snapshot->failed ||
        !arc_dbg_map_put(&snapshot->arena, &self->captured->classed, self->index, (void *)row);
}

uint32_t arc_dbg_named_site_of(arc_dbg_captured *self, uint32_t index) {
    uintptr_t row = (uintptr_t)arc_dbg_map_get(&self->classed, index);
    return row ? (uint32_t)row - 1 : arc_dbg_site_of(self, index);
}

/* The step for field number `index`, or past the last for the owner. */
static uint32_t step_for(const reader *self, size_t index) {
    const arc_type *flat = &self->known->type->flat;
    if (!self->class_name[0])
        return self->known->steps[index];
    return arc_dbg_add_step(self->snapshot, self->class_name,
                            index < flat->field_count ? flat->fields[index].name
                                                      : ARC_DBG_OWNER_FIELD);
}

static void read_object(void *context) {
    reader *self = context;
    const arc_dbg_type *type = self->known->type;
    self->class_name[0] = '\0';
    if (self->readable && !self->facts.torn_down && type->class_name)
        read_class_name(self);
    if (!self->readable && (type->has_traverse || type->has_buffer))
        note_unread(self);
    ARC_EACH_SPAN (span, self->object, &type->flat) {
        for (size_t i = 0; span.traits.holding == ARC_HOLDS_OBSERVER && i < span.count; i++)
            capture_observer(&self->visitor, (const uint64_t *)&span.first[i], span.field->name);
        for (size_t i = 0, count = slots_to_read(self, span); i < count; i++)
            add_edge(self, __atomic_load_n(&span.first[i], __ATOMIC_RELAXED),
                     step_for(self, span_index), span.field->name, span.field->target);
        if (arc_span_is_compound(span))
            read_compound(self, span);
    }
    if (self->readable && !self->facts.torn_down)
        call_traverse_hooks(self);
    if (self->readable && !has_flag(self, self->index, ARC_DBG_IS_ROOT))
        arc_dbg_add_owned_memory(self->captured, self->index, self->object, self->facts);
    if (self->facts.serial)
        add_edge(self, type->owner, step_for(self, type->flat.field_count), ARC_DBG_OWNER_FIELD,
                 NULL);
    /* Whether a hook will release an unlisted member shows only when the object dies. */
    if (self->readable && !type->may_release)
        arc_dbg_add_unlisted(self->captured, self->index);
    if (self->class_name[0] && !self->torn) {
        arc_os_guard_hold();
        note_class(self);
        arc_os_guard_release();
    }
}

static bool is_shunned(const reader *self) {
    const arc_dbg_capture_options *options = &self->captured->options;
    for (size_t i = 0; i < options->shunned_count; i++)
        if (options->shunned[i] == self->facts.serial + 1)
            return true;
    return self->known->failures >= FEW_FAILURES && self->time_lost > MOST_TIME_LOST;
}

/* On frozen memory. If a hook or a buffer fails, this takes back what it added and returns false.
 */
static bool try_to_read(reader *self) {
    arc_dbg_snapshot *snapshot = self->snapshot;
    size_t edges = snapshot->edges.count;
    size_t extras = snapshot->extras.count;
    size_t pairs = self->pairs.count;
    size_t problems = snapshot->problems.count;
    int64_t start = self->known->failures ? arc_os_nanoseconds() : 0;
    *self->captured->progress = self->facts.serial + 1;
    self->torn = false;
    bool returned = arc_os_guarded(read_object, self, self->patience);
    *self->captured->progress = 0;
    if (returned && !self->torn && !snapshot->failed)
        return true;
    snapshot->edges.count = edges;
    snapshot->extras.count = extras;
    self->pairs.count = pairs;
    snapshot->problems.count = problems;
    *own_flags(self) &= (uint16_t)~ARC_DBG_IS_DESCRIBABLE;
    snapshot->summary.disturbed |= has_flag(self, self->index, ARC_DBG_IS_FOREIGN);
    self->time_lost += start ? arc_os_nanoseconds() - start : 0;
    self->known->failures++;
    return false;
}

static void read_edges(reader *self, uint32_t index) {
    arc_dbg_captured *captured = self->captured;
    self->object = arc_dbg_address_of(&captured->directory, index);
    self->size = arc_dbg_size_of(&captured->directory, index);
    self->index = index;
    self->facts = arc_dbg_facts_of(captured, index);
    const arc_dbg_type *type = self->facts.type;
    if (!type) {
        note_unread(self);
        return;
    }
    if (!self->known || self->known->type != type)
        self->known = know(self, type);
    if (!self->known) {
        self->snapshot->failed = true;
        return;
    }
    self->readable =
        self->known->remains && !captured->options.mid_change &&
        !has_flag(self, self->index,
                  ARC_DBG_IS_DOUBTFUL | (captured->progress ? 0 : ARC_DBG_IS_FOREIGN)) &&
        !is_shunned(self);
    if (self->readable && captured->progress &&
        (type->has_traverse || type->has_buffer || type->extra_size || type->class_name)) {
        if (try_to_read(self))
            return;
        self->readable = false;
    }
    read_object(self);
}

void *arc_dbg_capture_array(arc_dbg_captured *self, size_t count, size_t size) {
    void *memory = arc_dbg_arena_new(&self->snapshot.arena, count, size);
    self->snapshot.failed |= !memory;
    return memory;
}

void arc_dbg_enqueue(arc_dbg_captured *self, arc_dbg_queue *queue, uint32_t number) {
    if (queue->count == queue->capacity && queue->taken > queue->count / 4) {
        queue->count -= queue->taken;
        memmove(queue->items, queue->items + queue->taken, queue->count * sizeof number);
        queue->taken = 0;
    }
    uint32_t *added = ARC_DBG_APPEND(&self->snapshot.arena, *queue);
    self->snapshot.failed |= !added;
    if (added)
        *added = number;
}

uint32_t arc_dbg_references_of(arc_dbg_captured *self, uint32_t index) {
    const arc_header *object = arc_dbg_address_of(&self->directory, index);
    return *arc_dbg_flags_of(self, index) & ARC_DBG_IS_GONE
               ? 0
               : arc_number(object) - (object == self->options.held);
}

void arc_dbg_add_object(arc_dbg_captured *self, arc_header *object, size_t size, unsigned flags,
                        bool in_heap) {
    uint32_t index = arc_dbg_object_count(self);
    self->snapshot.failed |=
        self->snapshot.failed || !arc_dbg_directory_add(&self->directory, &self->snapshot.arena,
                                                        (uintptr_t)object, size, in_heap);
    if (self->snapshot.failed)
        return;
    if (!(flags & ARC_DBG_IS_GONE)) {
        uint32_t info = arc_info(object);
        if (arc_number(object) == 0 || arc_info_is_dying(info))
            flags |= ARC_DBG_IS_DOUBTFUL;
        if (arc_shared(object) && arc_dbg_was_candidate(info))
            flags |= ARC_DBG_IS_SHARED_CANDIDATE;
        if (arc_dbg_references_of(self, index) >= ARC_IMPL_BAND ||
            arc_info_storage(info) >= ARC_IMPL_STACK)
            flags |= ARC_DBG_IS_ROOT;
    }
    *arc_dbg_flags_of(self, index) = (uint16_t)flags;
}

uint32_t *arc_dbg_count_edges_in(arc_dbg_captured *self) {
    uint32_t *counts = arc_dbg_capture_array(self, arc_dbg_object_count(self), sizeof *counts);
    for (size_t i = 0; counts && i < self->snapshot.edges.count; i++)
        counts[self->snapshot.edges.items[i].target]++;
    return counts;
}

void arc_dbg_compare_counts(arc_dbg_captured *self) {
    uint32_t *edges = self->counts_compared ? NULL : arc_dbg_count_edges_in(self);
    self->counts_compared = true;
    for (uint32_t i = 0; edges && i < arc_dbg_object_count(self); i++) {
        uint32_t references = arc_dbg_references_of(self, i);
        *arc_dbg_flags_of(self, i) &= (uint16_t) ~(ARC_DBG_HAS_SURPLUS | ARC_DBG_HAS_DEFICIT);
        if (references != edges[i])
            *arc_dbg_flags_of(self, i) |=
                references > edges[i] ? ARC_DBG_HAS_SURPLUS : ARC_DBG_HAS_DEFICIT;
    }
    arc_dbg_arena_free(&self->snapshot.arena, edges);
}

/* A hook may have a true edge for each reference that there is. */
static int64_t hook_patience(arc_dbg_captured *self) {
    int64_t patience = HOOK_PATIENCE;
    for (uint32_t i = 0; i < arc_dbg_object_count(self); i++) {
        uint32_t references = arc_dbg_references_of(self, i);
        patience += references < ARC_IMPL_BAND ? PATIENCE_FOR_A_REFERENCE * references : 0;
    }
    return patience;
}

bool arc_dbg_read_live_set(arc_dbg_captured *self) {
    arc_dbg_snapshot *snapshot = &self->snapshot;
    reader edges = {.visitor = {.strong = visit_strong, .observer = capture_observer},
                    .captured = self,
                    .snapshot = snapshot};
    arc_tools_peek_begin();
    snapshot->summary = self->options.summary;
    snapshot->failed |= !arc_dbg_list_objects(self);
    snapshot->summary.subject = !snapshot->failed && self->options.held
                                    ? arc_dbg_index_of(self, self->options.held)
                                    : ARC_DBG_NONE;
    edges.patience = self->progress ? hook_patience(self) : 0;
    for (uint32_t i = 0; i < arc_dbg_object_count(self) && !snapshot->failed; i++) {
        self->directory.objects.items[i].first_edge = (uint32_t)snapshot->edges.count;
        if (!has_flag(&edges, i, ARC_DBG_IS_GONE))
            read_edges(&edges, i);
    }
    arc_dbg_assign_pairs(self, edges.pairs.items, edges.pairs.count);
    arc_tools_peek_end();
    arc_dbg_arena_free(&snapshot->arena, edges.pairs.items);
    return !snapshot->failed;
}
