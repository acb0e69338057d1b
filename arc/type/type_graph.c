#include "arc/type/type_graph.h"

#include "arc/base/fault.h"
#include "arc/type/cursor.h"
#include "arc/type/flaws.h"

#include <stdlib.h>

enum {
    FIRST_ROOM = 64,
    VERTICES_PER_TYPE = 3
};

void arc_type_graph_free(arc_type_graph *graph) {
    for (arc_kept_path *next = NULL; graph->paths; graph->paths = next) {
        next = graph->paths->next;
        free(graph->paths);
    }
    free(graph->vertices);
    free(graph->arrows);
    free(graph->instances);
}

void arc_type_graph_out_of_memory(arc_type_graph *graph) {
    arc_type_graph_free(graph);
    arc_raise(ARC_FAULT_OUT_OF_MEMORY, NULL, "out of memory in arc_type_lint");
}

static void *resized(arc_type_graph *graph, void *array, size_t count, size_t size) {
    array = reallocarray(array, count, size);
    if (!array)
        arc_type_graph_out_of_memory(graph);
    return array;
}

static void add_arrow(arc_type_graph *graph, size_t from, size_t to, const char *name) {
    if (graph->arrow_count >= graph->arrow_room) {
        graph->arrow_room = 2 * graph->arrow_room + FIRST_ROOM;
        graph->arrows = resized(graph, graph->arrows, graph->arrow_room, sizeof(arc_arrow));
    }
    size_t arrow = graph->arrow_count++;
    arc_vertex *source = &graph->vertices[from];
    graph->arrows[arrow] = (arc_arrow){from, to, 0, graph->vertices[to].first_in, name};
    graph->vertices[to].first_in = arrow;
    *(source->last_out ? &graph->arrows[source->last_out].next_out : &source->first_out) = arrow;
    source->last_out = arrow;
}

/* The slot of the hash table that has the type's INSTANCE, or the empty one where it belongs. */
static size_t *slot_of(const arc_type_graph *graph, const arc_type *type) {
    size_t mask = 2 * graph->vertex_room - 1;
    size_t at = (size_t)((uintptr_t)type * UINT64_C(0x9E3779B97F4A7C15) >> 32) & mask;
    while (graph->instances[at] && graph->vertices[graph->instances[at]].type != type)
        at = (at + 1) & mask;
    return &graph->instances[at];
}

static void grow_vertices(arc_type_graph *graph) {
    size_t old = graph->vertex_room;
    size_t room = graph->vertex_room = old ? 2 * old : FIRST_ROOM;
    graph->vertices = resized(graph, graph->vertices, room, sizeof(arc_vertex));
    graph->instances = resized(graph, graph->instances, 2 * room, sizeof(size_t));
    memset(graph->vertices + old, 0, (room - old) * sizeof(arc_vertex));
    memset(graph->instances, 0, 2 * room * sizeof(size_t));
    for (size_t i = 1; i < graph->vertex_count; i += VERTICES_PER_TYPE)
        *slot_of(graph, graph->vertices[i].type) = i;
}

/* The type's INSTANCE. A new type gets its vertices, after its bases have theirs. */
static size_t instance_of(arc_type_graph *graph, const arc_type *type) {
    size_t instance = *slot_of(graph, type);
    if (instance)
        return instance;
    size_t base = type->base ? instance_of(graph, type->base) : 0;
    if (graph->vertex_count + VERTICES_PER_TYPE > graph->vertex_room)
        grow_vertices(graph);
    instance = graph->vertex_count;
    graph->vertex_count += VERTICES_PER_TYPE;
    graph->vertices[instance] = (arc_vertex){.type = type, .base = base};
    *slot_of(graph, type) = instance;
    if (base) {
        add_arrow(graph, instance + ARC_VERTEX_FIELDS, base + ARC_VERTEX_FIELDS, NULL);
        add_arrow(graph, base + ARC_VERTEX_FAMILY, instance + ARC_VERTEX_FAMILY, NULL);
    }
    return instance;
}

/* Whether arc_summarize would accept the type. Asking it would read every inherited field again. */
static bool is_within_limits(const arc_type *type) {
    size_t depth = 0;
    size_t room = ARC_MAX_FIELDS;
    for (const arc_type *level = type; level; level = level->base) {
        if (depth++ == ARC_MAX_TYPE_DEPTH || !arc_table_fits(level, room))
            return false;
        room -= level->field_count;
    }
    return type->size >= sizeof(arc_header);
}

/* Lists the type, unless it is listed already, and returns its FAMILY. */
static size_t list(arc_type_graph *graph, const arc_type *type) {
    if (!is_within_limits(type)) {
        arc_type_graph_free(graph);
        (void)arc_summarize(type, SIZE_MAX); /* raises the fault that names the limit */
        abort();
    }
    size_t instance = instance_of(graph, type);
    if (!graph->vertices[instance].listed) {
        graph->vertices[instance].listed = true;
        size_t last = graph->last_listed;
        *(last ? &graph->vertices[last].next_listed : &graph->first_listed) = instance;
        graph->last_listed = instance;
        add_arrow(graph, instance + ARC_VERTEX_FAMILY, instance, NULL);
        add_arrow(graph, ARC_VERTEX_ANYTHING, instance, NULL);
    }
    return instance + ARC_VERTEX_FAMILY;
}

/* The name of the cursor's entry, for as long as the graph lasts. */
static const char *keep_path(arc_type_graph *graph, const arc_cursor *cursor) {
    if (cursor->depth == 0)
        return arc_field_name(arc_cursor_field(cursor));
    arc_path path;
    size_t size = strlen(arc_cursor_path(cursor, &path)) + 1;
    arc_kept_path *kept = resized(graph, NULL, 1, sizeof *kept + size);
    kept->next = graph->paths;
    graph->paths = kept;
    return memcpy(kept->text, path.text, size);
}

static void add_own_fields(arc_type_graph *graph, size_t instance) {
    const arc_type *level = graph->vertices[instance].type;
    graph->vertices[instance].has_fields = true;
    if (!arc_layouts_fit(level)) {
        arc_type_graph_free(graph);
        arc_refuse_layouts(level);
    }
    ARC_EACH_SLOT (cursor, NULL, level->fields, level->field_count) {
        const arc_field *field = arc_cursor_field(&cursor);
        if (arc_embeds(field))
            continue;
        const arc_type *target = arc_target_of(field);
        size_t to = target ? list(graph, target) : ARC_VERTEX_ANYTHING;
        if (arc_traits_of(field).holding != ARC_HOLDS_OBSERVER)
            add_arrow(graph, instance + ARC_VERTEX_FIELDS, to, keep_path(graph, &cursor));
    }
}

static void add_edges(arc_type_graph *graph, size_t instance) {
    bool traverses = false;
    for (size_t level = instance; level; level = graph->vertices[level].base) {
        traverses = traverses || graph->vertices[level].type->traverse;
        if (!graph->vertices[level].has_fields)
            add_own_fields(graph, level);
    }
    add_arrow(graph, instance, instance + ARC_VERTEX_FIELDS, NULL);
    if (traverses)
        add_arrow(graph, instance, ARC_VERTEX_ANYTHING, "(traverse)");
    const arc_header *owner = arc_type_owner(graph->vertices[instance].type);
    if (owner)
        add_arrow(graph, instance, list(graph, owner->type), ARC_OWNER_EDGE);
}

arc_type_graph arc_type_graph_of(const arc_type *const *types, size_t count) {
    arc_type_graph graph = {.vertex_count = 1, .arrow_count = 1};
    grow_vertices(&graph);
    for (size_t i = 0; i < count; i++)
        if (types[i])
            (void)list(&graph, types[i]);
    for (size_t at = graph.first_listed; at; at = graph.vertices[at].next_listed)
        graph.given++;
    for (size_t at = graph.first_listed; at; at = graph.vertices[at].next_listed)
        add_edges(&graph, at);
    return graph;
}
