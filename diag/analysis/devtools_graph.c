/* Copies every object and edge into the report, and adds a node for each holder. */
#include "diag/analysis/grouping.h"

/* An id is twice a number below this, plus 3. The ids above those are left for a format's own. */
#define ID_NUMBERS (UINT32_C(1) << 29)

typedef ARC_DBG_VECTOR(uint32_t) seeds;

typedef struct copier {
    arc_dbg_seeder seeder;
    arc_dbg_grouping grouping;
    arc_dbg_side side;
    arc_dbg_devtools_graph *devtools;
    arc_dbg_map seeds_by_holder;
    ARC_DBG_VECTOR(const arc_dbg_atom *) holders;
    uint32_t *ids; /* a hash set of those in use */
    size_t id_slots;
    uint32_t *places;  /* for each site, the note of its place, plus 1 */
    arc_dbg_map notes; /* by name */
    uint32_t queued;
    uint32_t done;
} copier;

static uint32_t index_of(const arc_dbg_atom *name) {
    return name->number - 1;
}

static uint32_t name_index(copier *self, arc_dbg_string string) {
    return index_of(arc_dbg_name_of(&self->grouping, &self->side, string));
}

/* 0 for the empty name. */
static uint32_t note_for(copier *self, uint32_t name) {
    arc_dbg_analysis *analysis = self->grouping.analysis;
    uintptr_t note = (uintptr_t)arc_dbg_map_get(&self->notes, name);
    if (name && !note) {
        *ARC_DBG_PUSH(analysis, self->devtools->notes) = name;
        note = self->devtools->notes.count;
        arc_dbg_require_memory(analysis,
                               arc_dbg_map_put(&analysis->arena, &self->notes, name, (void *)note));
    }
    return (uint32_t)note;
}

static bool claim_id(copier *self, uint32_t id) {
    size_t slot = arc_dbg_mix(0, id) % self->id_slots;
    while (self->ids[slot] && self->ids[slot] != id)
        slot = (slot + 1) % self->id_slots;
    bool unused = !self->ids[slot];
    self->ids[slot] = id;
    return unused;
}

/* A viewer takes nodes with one id in two snapshots for one object. `identity` is a serial number,
 * which is used as it is while it is small, or else an address or a hash. */
static uint32_t id_for(copier *self, uint64_t identity) {
    uint64_t number = identity && identity < ID_NUMBERS ? identity : arc_dbg_mix(1, identity);
    while (!claim_id(self, (uint32_t)(number % ID_NUMBERS) * 2 + 3))
        number = arc_dbg_mix(number, self->devtools->nodes.count + 1) + 1;
    return (uint32_t)(number % ID_NUMBERS) * 2 + 3;
}

static uint32_t place_of(copier *self, uint32_t site) {
    arc_dbg_analysis *analysis = self->grouping.analysis;
    if (!self->places[site]) {
        arc_dbg_frames frames = arc_dbg_frames_of(analysis, site);
        const char *text = "";
        for (size_t i = 0; i < frames.count && i < 3; i++) {
            const arc_dbg_frame *frame = &frames.items[i];
            text = arc_dbg_format(analysis, frame->line ? "%s%s%s, %s:%d" : "%s%s%s, %s", text,
                                  i ? " < " : "", frame->function, frame->file, frame->line);
        }
        self->places[site] = note_for(self, index_of(arc_dbg_name(&self->grouping, text))) + 1;
    }
    return self->places[site] - 1;
}

static void add_object(copier *self, uint32_t index) {
    arc_dbg_analysis *analysis = self->grouping.analysis;
    const arc_dbg_snapshot *snapshot = analysis->snapshot;
    arc_dbg_label(analysis, index);
    const arc_dbg_object *object = &snapshot->objects.items[index];
    arc_dbg_devtools_node node = {.size = object->size,
                                  .id = id_for(self, object->serial),
                                  .name = name_index(self, arc_dbg_type_name(snapshot, index)),
                                  .label = note_for(self, name_index(self, object->label)),
                                  .made_at = place_of(self, object->site),
                                  .first_edge = (uint32_t)self->devtools->edges.count,
                                  .edges = arc_dbg_edges_end(snapshot, index) - object->first_edge};
    *ARC_DBG_PUSH(analysis, self->devtools->nodes) = node;
    ARC_DBG_EACH_EDGE (edge, &self->side.graph, index) {
        arc_dbg_devtools_edge copy = {edge->target,
                                      name_index(self, snapshot->steps.items[edge->step].field)};
        *ARC_DBG_PUSH(analysis, self->devtools->edges) = copy;
    }
}

static void reach(copier *self, uint32_t object) {
    arc_dbg_graph *graph = &self->side.graph;
    if (graph->nodes[object].mark == ARC_DBG_NONE) {
        graph->nodes[object].mark = 0;
        graph->queue[self->queued++] = object;
    }
}

static void take_seed(arc_dbg_seeder *seeder, uint32_t seed) {
    copier *self = (copier *)seeder;
    arc_dbg_analysis *analysis = self->grouping.analysis;
    const arc_dbg_atom *holder = arc_dbg_holder_name(&self->grouping, &self->side, seed);
    seeds *held = arc_dbg_map_get(&self->seeds_by_holder, holder->number);
    if (!held) {
        held = ARC_DBG_NEW(analysis, seeds, 1);
        *ARC_DBG_PUSH(analysis, self->holders) = holder;
        arc_dbg_require_memory(analysis, arc_dbg_map_put(&analysis->arena, &self->seeds_by_holder,
                                                         holder->number, held));
    }
    *ARC_DBG_PUSH(analysis, *held) = seed;
    reach(self, seed);
}

static void spread(arc_dbg_seeder *seeder) {
    copier *self = (copier *)seeder;
    while (self->done < self->queued) {
        uint32_t object = self->side.graph.queue[self->done++];
        ARC_DBG_EACH_EDGE (edge, &self->side.graph, object)
            reach(self, edge->target);
    }
}

static void add_holder(copier *self, const arc_dbg_atom *holder) {
    arc_dbg_analysis *analysis = self->grouping.analysis;
    const seeds *held = arc_dbg_map_get(&self->seeds_by_holder, holder->number);
    uint64_t hash = 0;
    for (size_t i = 0; i < holder->length; i++)
        hash = arc_dbg_mix(hash, (unsigned char)holder->bytes[i]);
    arc_dbg_devtools_node node = {.id = id_for(self, hash),
                                  .name = index_of(holder),
                                  .first_edge = (uint32_t)self->devtools->edges.count,
                                  .edges = (uint32_t)held->count};
    *ARC_DBG_PUSH(analysis, self->devtools->nodes) = node;
    for (size_t i = 0; i < held->count; i++)
        ARC_DBG_PUSH(analysis, self->devtools->edges)->target = held->items[i];
}

void arc_dbg_make_devtools_graph(arc_dbg_analysis *self) {
    const arc_dbg_snapshot *snapshot = self->snapshot;
    arc_dbg_devtools_graph *devtools = ARC_DBG_NEW(self, arc_dbg_devtools_graph, 1);
    copier all = {.seeder = {take_seed, spread},
                  .grouping = {.analysis = self},
                  .side = {.graph = self->graph, .source = self->request.source},
                  .devtools = devtools,
                  .places = ARC_DBG_NEW(self, uint32_t, snapshot->sites.count)};
    arc_dbg_name(&all.grouping, "");
    arc_dbg_each_seed(&all.side.graph, &all.seeder);
    devtools->objects = self->graph.count;
    devtools->first_free_id = 2 * ID_NUMBERS + 3;
    all.id_slots = 2 * (devtools->objects + all.holders.count) + 1;
    arc_dbg_require_memory(self, all.id_slots < ID_NUMBERS);
    all.ids = ARC_DBG_NEW(self, uint32_t, all.id_slots);
    for (uint32_t i = 0; i < self->graph.count; i++) {
        self->graph.nodes[i].mark = ARC_DBG_NONE;
        add_object(&all, i);
    }
    for (size_t i = 0; i < snapshot->extras.count; i++)
        devtools->nodes.items[snapshot->extras.items[i].object].extra +=
            snapshot->extras.items[i].bytes;
    for (size_t i = 0; i < all.holders.count; i++)
        add_holder(&all, all.holders.items[i]);
    for (size_t i = 0; i < all.grouping.names.all.count; i++)
        *ARC_DBG_PUSH(self, devtools->names) = all.grouping.names.all.items[i]->bytes;
    arc_dbg_arena_free(&self->arena, all.ids);
    self->report.devtools = devtools;
}
