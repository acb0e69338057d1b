/* Reading the live set into a graph. No pointer is followed before the live set has vouched for it,
 * and no hook or buffer is touched unless the object is this thread's to read. */
#include "diag/analysis/analysis.h"

#include "arc/os/tools.h"
#include "diag/track/roots.h"
#include "diag/track/state.h"
#include "diag/track/threads.h"

enum {
    MAX_PROBLEMS = 50,
    MAX_EDGE_NAME = 255
};

/* What this analysis knows about a type. */
typedef struct known_type {
    const arc_dbg_type *type;
    bool remains;     /* its hooks can still be called */
    uint32_t steps[]; /* for each field, and then for the owner */
} known_type;

typedef struct reader {
    arc_visitor visitor;
    arc_dbg_analysis *analysis;
    arc_dbg_map types;
    const known_type *known; /* of the current node */
    arc_dbg_node *node;
    bool failed; /* a hook must return, so want of memory waits to be acted on */
} reader;

static uint32_t step_of(reader *self, const char *type, const char *field) {
    char bytes[2 * (MAX_EDGE_NAME + 1)];
    int length = snprintf(bytes, sizeof bytes, "%.*s%c%.*s", MAX_EDGE_NAME, type, '\0',
                          MAX_EDGE_NAME, field ? field : "(unnamed)");
    const arc_dbg_atom *atom =
        arc_dbg_intern(&self->analysis->arena, &self->analysis->names, bytes, (size_t)length);
    self->failed |= !atom;
    return atom ? atom->number : 0;
}

static void note_problem(reader *self, const char *type, const char *field, const char *problem,
                         const char *other) {
    arc_dbg_analysis *analysis = self->analysis;
    if (analysis->request.occasion == ARC_DBG_WATCH || analysis->problems.all.count == MAX_PROBLEMS)
        return;
    char text[1024];
    (void)snprintf(text, sizeof text, "%s.%s %s%s", type, field ? field : "(unnamed)", problem,
                   other);
    self->failed |= !arc_dbg_intern(&analysis->arena, &analysis->problems, text, strlen(text));
}

static void note_private_edge(reader *self, const arc_dbg_node *target, const char *field) {
    /* Another thread's object may be half way through publication. */
    if (!target->foreign && arc_shared(self->node->object) && !arc_shared(target->object))
        note_problem(self, self->known->type->name, field,
                     "of a shared object was assigned, without arc_store, a private ",
                     arc_dbg_record_type(target->record)->name);
}

static bool is_a(const arc_dbg_type *type, const arc_type *wanted) {
    while (type && type->original != wanted)
        type = type->base;
    return type != NULL;
}

static void add_edge(reader *self, const void *child, uint32_t step, const char *field,
                     const arc_type *declared) {
    arc_dbg_analysis *analysis = self->analysis;
    if (!arc_impl_is_object(child))
        return;
    const arc_dbg_record *record = arc_dbg_find(child);
    const char *type = self->known->type->name;
    if (!record) {
        if (self->node->readable && !arc_dbg_probe_is_static(&analysis->probe, child))
            note_problem(self, type, field, "holds something that is not a live object", "");
        return;
    }
    arc_dbg_node *target = &analysis->graph.nodes[record->node];
    if (!target->doubtful)
        note_private_edge(self, target, field);
    if (declared && !self->node->foreign && !is_a(arc_dbg_record_type(record), declared))
        note_problem(self, type, field, "is declared to own another type, but holds a ",
                     arc_dbg_record_type(record)->name);
    arc_dbg_edge *edge = analysis->graph.edges.count < ARC_DBG_NONE
                             ? ARC_DBG_APPEND(&analysis->arena, analysis->graph.edges)
                             : NULL;
    self->failed |= !edge;
    if (edge)
        *edge = (arc_dbg_edge){record->node, step};
    target->incoming++;
}

static void visit_strong(arc_visitor *visitor, arc_header *child, const char *name) {
    reader *self = (reader *)visitor;
    add_edge(self, child, step_of(self, self->known->type->name, name), name, NULL);
}

static void visit_observer(arc_visitor *visitor, const uint64_t *slot, const char *name) {
    reader *self = (reader *)visitor;
    if (!self->node->readable || !arc_shared(self->node->object))
        return;
    const arc_dbg_record *record = arc_dbg_find(arc_impl_private_target(slot));
    if (record)
        note_private_edge(self, &self->analysis->graph.nodes[record->node], name);
}

static const known_type *know(reader *self, const arc_dbg_type *type) {
    arc_dbg_analysis *analysis = self->analysis;
    known_type *known = arc_dbg_map_get(&self->types, (uintptr_t)type);
    if (known)
        return known;
    known = arc_dbg_arena_new(&analysis->arena, 1,
                              sizeof *known + (type->field_count + 1) * sizeof(uint32_t));
    if (!known || !arc_dbg_map_put(&analysis->arena, &self->types, (uintptr_t)type, known))
        return NULL;
    known->type = type;
    known->remains = !(type->has_traverse || type->describe) ||
                     arc_dbg_descriptor_remains(&analysis->probe, type);
    for (size_t i = 0; i <= type->field_count; i++)
        known->steps[i] = step_of(self, type->name,
                                  i < type->field_count ? type->fields[i].name : ARC_OWNER_EDGE);
    return known;
}

/* In the program's own storage, only its length says how far an array goes, and another thread
 * could shorten it and unmap the rest. What lies past the struct is thus read as a buffer is. */
static arc_slots slots_to_read(arc_dbg_analysis *self, const arc_dbg_node *node,
                               const arc_field *field) {
    if (field->kind == ARC_FIELD_STRONG_BUFFER && node->readable)
        return arc_slots_of(node->object, field);
    arc_slots inside = arc_dbg_inline_slots(node->object, node->record, field);
    if (field->kind != ARC_FIELD_STRONG_ARRAY || !(node->record->flags & ARC_DBG_IN_TABLE))
        return inside;
    arc_slots all = arc_slots_of(node->object, field);
    if (all.count <= inside.count)
        return inside;
    self->graph.unread |= !node->readable;
    return node->readable ? arc_dbg_probe_slots(&self->probe, all) : inside;
}

static void read_edges(reader *self, arc_dbg_node *node) {
    const arc_dbg_type *type = arc_dbg_record_type(node->record);
    if (!self->known || self->known->type != type)
        self->known = know(self, type);
    self->failed |= !self->known;
    if (self->failed)
        return;
    self->node = node;
    node->readable &= self->known->remains;
    self->analysis->graph.unread |= !node->readable && (type->has_traverse || type->has_buffer);

    for (size_t i = 0; i < type->field_count; i++) {
        const arc_field *field = &type->fields[i];
        if (arc_field_observes(field))
            visit_observer(&self->visitor, arc_member(node->object, field->offset), field->name);
        arc_slots slots = slots_to_read(self->analysis, node, field);
        for (size_t k = 0; k < slots.count; k++)
            add_edge(self, __atomic_load_n(&slots.first[k], __ATOMIC_RELAXED),
                     self->known->steps[i], field->name, field->target);
    }
    for (const arc_dbg_type *level = type; level && node->readable; level = level->base)
        if (level->image.traverse)
            level->image.traverse(node->object, &self->visitor);
    if (node->record->serial)
        add_edge(self, type->owner, self->known->steps[type->field_count], ARC_OWNER_EDGE, NULL);
}

static void add_node(arc_header *object, arc_dbg_record *record, void *context) {
    arc_dbg_analysis *self = context;
    record->node = self->graph.count++;
    arc_dbg_node *node = &self->graph.nodes[record->node];
    *node = (arc_dbg_node){
        .record = record, .component = ARC_DBG_NONE, .mark = ARC_DBG_NONE, .doubtful = true};
    if (!arc_dbg_storage_remains(&self->probe, object, record))
        return;
    uint32_t info = arc_info(object);
    uint32_t storage = info & ARC_IMPL_STORAGE;
    node->object = object;
    node->count = arc_number(object) - (object == self->request.subject);
    node->doubtful = arc_number(object) == 0 || arc_info_is_dying(info);
    node->root = node->count >= ARC_IMPL_BAND || storage >= ARC_IMPL_STACK;
    bool mine = !arc_shared(object) &&
                __atomic_load_n(&record->thread, __ATOMIC_RELAXED) == arc_dbg_my_number;
    bool stranded = arc_dbg_stranded_serial && record->serial <= arc_dbg_stranded_serial &&
                    !self->request.quiescent;
    node->foreign = !mine && (self->others_run || stranded);
    node->readable = !node->doubtful && !node->foreign && self->request.occasion != ARC_DBG_WATCH;
}

static void add_root(const void *slot, void *context) {
    arc_dbg_analysis *self = context;
    const void *value = NULL;
    const arc_dbg_record *record =
        arc_dbg_probe_read(&self->probe, &value, slot, sizeof value) ? arc_dbg_find(value) : NULL;
    if (record)
        self->graph.nodes[record->node].root = true;
}

/* More edges than references: a hook lies, a retain is missing, or another thread is moving one. */
static void check_counts(reader *self) {
    arc_dbg_graph *graph = &self->analysis->graph;
    for (uint32_t source = 0; source < graph->count; source++) {
        ARC_DBG_EACH_EDGE (edge, graph, source) {
            arc_dbg_node *target = &graph->nodes[edge->target];
            if (!target->object || target->incoming <= target->count)
                continue;
            target->doubtful = true;
            const char *type = arc_dbg_atom_at(&self->analysis->names, edge->step)->bytes;
            if (!target->foreign && !graph->nodes[source].foreign)
                note_problem(
                    self, type, type + strlen(type) + 1,
                    "is one of more edges than there are references (a missing retain, or a "
                    "traverse that repeats or invents one) to a ",
                    arc_dbg_record_type(target->record)->name);
        }
    }
}

void arc_dbg_build_graph(arc_dbg_analysis *self) {
    arc_dbg_graph *graph = &self->graph;
    arc_dbg_arena_free(&self->arena, graph->nodes);
    arc_dbg_arena_free(&self->arena, graph->edges.items);
    arc_dbg_arena_free(&self->arena, graph->queue);
    size_t count = arc_dbg_live_count();
    arc_dbg_require_memory(self, count < ARC_DBG_NONE);
    *graph = (arc_dbg_graph){.nodes = ARC_DBG_NEW(self, arc_dbg_node, count + 1)};
    graph->queue = ARC_DBG_NEW(self, uint32_t, count + 1);
    graph->edges.items = ARC_DBG_NEW(self, arc_dbg_edge, count + 1);
    graph->edges.capacity = count + 1;

    reader edges = {.visitor = {visit_strong, visit_observer}, .analysis = self};
    arc_tools_peek_begin();
    arc_dbg_live_each(add_node, self);
    arc_dbg_each_root(add_root, self);
    for (size_t i = 0; i <= count; i++) {
        graph->nodes[i].first_edge = (uint32_t)graph->edges.count;
        if (graph->nodes[i].object)
            read_edges(&edges, &graph->nodes[i]);
    }
    arc_tools_peek_end();
    if (!edges.failed)
        check_counts(&edges);
    arc_dbg_require_memory(self, !edges.failed);
}
