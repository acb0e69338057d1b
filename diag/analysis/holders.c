/* The seeds, and the names of their holders. A name has no thread id and no address, so that it is
 * the same in every snapshot of a program. */
#include "diag/analysis/grouping.h"

#include <inttypes.h>

enum {
    FEWEST_ELEMENTS = 5,      /* of an array with no symbol */
    MOST_UNNAMED_GLOBALS = 64 /* that are in no array, and get a name each */
};

static arc_dbg_seed_rank rank_of(const arc_dbg_graph *graph, uint32_t index) {
    const arc_dbg_node *node = &graph->nodes[index];
    if (!node->root && !node->doubtful && !arc_dbg_held_from_outside(node))
        return node->leads ? ARC_DBG_SEED_OF_CYCLE : ARC_DBG_SEED_OF_NOTHING;
    const arc_dbg_holder_row *row = arc_dbg_holder_of(graph->snapshot, index);
    if (row && (row->place == ARC_DBG_IN_OBJECT || row->place == ARC_DBG_IN_UNREAD) && !node->root)
        return ARC_DBG_SEED_OF_MEMBER;
    if (row && row->origin == ARC_DBG_IN_GLOBAL && row->place != ARC_DBG_IN_OBJECT)
        return ARC_DBG_SEED_OF_GLOBAL;
    if (node->root)
        return ARC_DBG_SEED_OF_ROOT;
    return row ? ARC_DBG_SEED_OF_THREAD : ARC_DBG_SEED_OF_UNKNOWN;
}

void arc_dbg_each_seed(const arc_dbg_graph *graph, arc_dbg_seeder *seeder) {
    unsigned present = 1; /* a bit for each rank; the first pass finds the others */
    for (unsigned rank = 0; rank < ARC_DBG_SEED_RANKS; rank++) {
        bool last_resort = rank >= ARC_DBG_SEED_OF_CYCLE;
        for (uint32_t i = 0; present & 1U << rank && i < graph->count; i++) {
            if (last_resort && graph->nodes[i].mark != ARC_DBG_NONE)
                continue;
            unsigned own = rank_of(graph, i);
            present |= 1U << own;
            if (own != rank)
                continue;
            seeder->take(seeder, i);
            if (last_resort)
                seeder->end_rank(seeder);
        }
        seeder->end_rank(seeder);
    }
}

const arc_dbg_atom *arc_dbg_name(arc_dbg_grouping *self, const char *bytes) {
    const arc_dbg_atom *known = arc_dbg_find_atom(&self->names, bytes, strlen(bytes));
    return known ? known
                 : arc_dbg_atom_for(self->analysis, &self->names,
                                    arc_dbg_text(self->analysis, bytes));
}

static const arc_dbg_atom *remember(arc_dbg_grouping *self, arc_dbg_map *map, uint64_t key,
                                    const arc_dbg_atom *name) {
    arc_dbg_require_memory(
        self->analysis, arc_dbg_map_put(&self->analysis->arena, map, key, (void *)(uintptr_t)name));
    return name;
}

const arc_dbg_atom *arc_dbg_name_of(arc_dbg_grouping *self, arc_dbg_side *side,
                                    arc_dbg_string string) {
    const arc_dbg_atom *known = arc_dbg_map_get(&side->names, string);
    return known ? known
                 : remember(self, &side->names, string,
                            arc_dbg_name(self, arc_dbg_string_at(side->graph.snapshot, string)));
}

/* A global with no symbol. nm can look up its offset in an unstripped copy of the module. */
typedef struct unnamed {
    const char *module; /* or "" */
    uint64_t offset;
} unnamed;

static unnamed locate(const arc_dbg_snapshot *snapshot, uint64_t address) {
    unnamed found = {"", address};
    for (size_t i = 0; i < snapshot->modules.count; i++) {
        const arc_dbg_module *module = &snapshot->modules.items[i];
        if (!module->unloaded && module->start <= address && address < module->end)
            found = (unnamed){arc_dbg_file_name(module->path), address - module->bias};
    }
    return found;
}

/* The unnamed globals of one module that hold one type in one way. */
typedef struct array {
    uint64_t offsets[FEWEST_ELEMENTS]; /* the first distinct ones */
    size_t count;
    uint64_t lowest;
    uint64_t highest;
    const arc_dbg_atom *name; /* or NULL until it is wanted */
} array;

static uint64_t array_key(arc_dbg_grouping *self, const arc_dbg_snapshot *snapshot,
                          const arc_dbg_holder_row *row, unnamed global) {
    const char *type = arc_dbg_string_at(snapshot, arc_dbg_type_name(snapshot, row->object));
    uint64_t key = arc_dbg_mix(row->place, arc_dbg_name(self, global.module)->number);
    return arc_dbg_mix(key, arc_dbg_name(self, type)->number);
}

static void add_element(array *self, uint64_t offset) {
    self->lowest = offset < self->lowest ? offset : self->lowest;
    self->highest = offset > self->highest ? offset : self->highest;
    size_t i = 0;
    while (i < self->count && self->offsets[i] != offset)
        i++;
    if (i == self->count && i < FEWEST_ELEMENTS)
        self->offsets[self->count++] = offset;
}

void arc_dbg_find_arrays(arc_dbg_grouping *self, const arc_dbg_snapshot *snapshot) {
    arc_dbg_analysis *analysis = self->analysis;
    for (size_t i = 0; i < snapshot->holders.count; i++) {
        const arc_dbg_holder_row *row = &snapshot->holders.items[i];
        if (row->symbol || row->origin != ARC_DBG_IN_GLOBAL)
            continue;
        unnamed global = locate(snapshot, row->address);
        uint64_t key = array_key(self, snapshot, row, global);
        array *known = arc_dbg_map_get(&self->arrays, key);
        if (!known) {
            known = ARC_DBG_NEW(analysis, array, 1);
            known->lowest = UINT64_MAX;
            arc_dbg_require_memory(analysis,
                                   arc_dbg_map_put(&analysis->arena, &self->arrays, key, known));
        }
        add_element(known, global.offset);
    }
}

/* "app+0x4010..0x4208", or NULL if the row's global is in no array. */
static const arc_dbg_atom *unnamed_array(arc_dbg_grouping *self, const arc_dbg_snapshot *snapshot,
                                         const arc_dbg_holder_row *row) {
    unnamed global = locate(snapshot, row->address);
    array *known = arc_dbg_map_get(&self->arrays, array_key(self, snapshot, row, global));
    if (!known || known->count < FEWEST_ELEMENTS)
        return NULL;
    if (!known->name)
        known->name = arc_dbg_name(
            self, arc_dbg_format(self->analysis, "%.255s%s0x%" PRIx64 "..0x%" PRIx64, global.module,
                                 *global.module ? "+" : "", known->lowest, known->highest));
    return known->name;
}

/* "app+0x4010" */
static const arc_dbg_atom *unnamed_global(arc_dbg_grouping *self, const arc_dbg_snapshot *snapshot,
                                          uint64_t address) {
    unnamed global = locate(snapshot, address);
    char text[300];
    (void)snprintf(text, sizeof text, "%.255s%s0x%" PRIx64, global.module,
                   *global.module ? "+" : "", global.offset);
    if (arc_dbg_find_atom(&self->names, text, strlen(text)) ||
        self->unnamed_globals++ < MOST_UNNAMED_GLOBALS)
        return arc_dbg_name(self, text);
    return arc_dbg_name(self, "others with no symbol");
}

static const arc_dbg_atom *global_of(arc_dbg_grouping *self, arc_dbg_side *side,
                                     const arc_dbg_holder_row *row) {
    arc_dbg_snapshot *snapshot = side->graph.snapshot;
    const arc_dbg_atom *known = row->symbol ? NULL : unnamed_array(self, snapshot, row);
    known = known ? known : arc_dbg_map_get(&side->symbols, row->address);
    if (known && !row->symbol)
        return known;
    if (!row->symbol && row->address && side->source && side->source->add_symbol) {
        side->source->add_symbol(side->source, (uint32_t)(row - snapshot->holders.items));
        arc_dbg_require_memory(self->analysis, !snapshot->failed);
    }
    known = row->symbol ? arc_dbg_name_of(self, side, row->symbol)
                        : unnamed_global(self, snapshot, row->address);
    /* Objects that are reached through one global share its address, so only a global that
     * points straight to the object can be part of an array. */
    return row->place == ARC_DBG_IN_GLOBAL ? known
                                           : remember(self, &side->symbols, row->address, known);
}

static const arc_dbg_atom *name_from_row(arc_dbg_grouping *self, arc_dbg_side *side,
                                         const arc_dbg_holder_row *row) {
    arc_dbg_analysis *analysis = self->analysis;
    const arc_dbg_atom *global =
        row->origin == ARC_DBG_IN_GLOBAL ? global_of(self, side, row) : NULL;
    const char *origin = global                                   ? global->bytes
                         : row->origin == ARC_DBG_IN_THREAD_LOCAL ? "thread-local storage"
                         : row->origin == ARC_DBG_IN_EPOLL        ? "an epoll registration"
                         : row->origin == ARC_DBG_IN_STACK || row->origin == ARC_DBG_IN_REGISTER
                             ? "a thread's stack"
                             : "a rooted object";
    const arc_dbg_atom *type = arc_dbg_name_of(self, side, row->type);
    uint64_t key = arc_dbg_mix(arc_dbg_mix(row->place, (uintptr_t)origin), type->number);
    const arc_dbg_atom *known = arc_dbg_map_get(&side->holders, key);
    if (known)
        return known;
    const char *way = row->place == ARC_DBG_IN_MALLOC    ? " → (malloc block)"
                      : row->place == ARC_DBG_IN_MAPPING ? " → (mapped memory)"
                      : row->place == ARC_DBG_IN_UNREAD  ? " → (unread object)"
                      : row->place == ARC_DBG_IN_OBJECT
                          ? arc_dbg_format(analysis, " → (a member of %s)", type->bytes)
                          : "";
    const char *name = arc_dbg_format(analysis, "%s%s%s", origin, global ? " (global)" : "", way);
    return remember(self, &side->holders, key, arc_dbg_name(self, name));
}

const arc_dbg_atom *arc_dbg_holder_name(arc_dbg_grouping *self, arc_dbg_side *side, uint32_t seed) {
    const arc_dbg_graph *graph = &side->graph;
    arc_dbg_seed_rank rank = rank_of(graph, seed);
    if (rank == ARC_DBG_SEED_OF_ROOT)
        return arc_dbg_name(self, "(rooted)");
    if (rank == ARC_DBG_SEED_OF_CYCLE)
        return arc_dbg_name(self, graph->nodes[seed].class == ARC_DBG_COLLECTABLE
                                      ? ARC_DBG_GARBAGE_HOLDER
                                      : ARC_DBG_CYCLE_HOLDER);
    if (rank < ARC_DBG_SEED_OF_UNKNOWN)
        return name_from_row(self, side, arc_dbg_holder_of(graph->snapshot, seed));
    bool lost = graph->nodes[seed].class == ARC_DBG_OUTSTANDING &&
                graph->snapshot->summary.scanned &&
                !(arc_dbg_object_at(graph, seed)->flags & ARC_DBG_IS_REACHED);
    return arc_dbg_name(self, lost ? "(lost)" : "(unknown holder)");
}
