/* Dominators, by Lengauer and Tarjan's algorithm with path compression: O(edges log objects) for
 * any shape, in constant stack.
 *
 * A *vertex* is an object's number in a depth-first order, from 1. Vertex 0 stands for all the
 * holders, and has an edge to each seed. A node's mark is its vertex, and the graph's queue leads
 * back from a vertex to its object. */
#include "diag/analysis/grouping.h"

/* To save memory on large heaps, two members hold other values in the earlier phases. */
typedef struct vertex {
    uint32_t ancestor; /* at first the parent in the depth-first tree */
    uint32_t semi;     /* the semidominator */

    /* The vertex with the least `semi` on the way to `ancestor`. Before that, the next edge for the
     * search to follow; and then where the vertex's part of `sources` starts. */
    uint32_t least;

    /* The dominator. Before that, the first of the vertices whose semidominator this one is; and
     * then the next in the list that this one is in. 0 ends a list. */
    uint32_t dominator;
} vertex;

typedef struct search {
    arc_dbg_seeder seeder;
    arc_dbg_graph *graph;
    vertex *vertices;
    uint32_t count;

    /* For each vertex, the later ones that have an edge to it. */
    uint32_t *sources;
    uint32_t source_count;
} search;

static uint32_t visit(search *self, uint32_t object, uint32_t parent) {
    uint32_t number = self->count++;
    self->graph->nodes[object].mark = number;
    self->graph->queue[number] = object;
    self->vertices[number] =
        (vertex){parent, parent, arc_dbg_object_at(self->graph, object)->first_edge, 0};
    return number;
}

/* An edge from an earlier vertex is dealt with at once, since it needs no search for `semi`. */
static void search_from(arc_dbg_seeder *seeder, uint32_t seed) {
    search *self = (search *)seeder;
    arc_dbg_graph *graph = self->graph;
    if (graph->nodes[seed].mark != ARC_DBG_NONE) {
        self->vertices[graph->nodes[seed].mark].semi = 0;
        return;
    }
    for (uint32_t at = visit(self, seed, 0); at;) {
        vertex *top = &self->vertices[at];
        if (top->least == arc_dbg_edges_end(graph->snapshot, graph->queue[at])) {
            top->least = 0;
            at = top->ancestor;
            continue;
        }
        uint32_t object = arc_dbg_edge_at(graph, top->least++)->target;
        uint32_t target = graph->nodes[object].mark;
        if (target == ARC_DBG_NONE) {
            at = visit(self, object, at);
        } else if (target < at) {
            self->vertices[target].dominator++; /* for the moment, how many sources it has */
            self->source_count++;
        } else if (at < self->vertices[target].semi) {
            self->vertices[target].semi = at;
        }
    }
}

static void do_nothing(arc_dbg_seeder *seeder) {
    (void)seeder;
}

static void list_sources(search *self) {
    const arc_dbg_graph *graph = self->graph;
    for (uint32_t i = 1, end = 0; i < self->count; i++) {
        end += self->vertices[i].dominator;
        self->vertices[i].least = end;
        self->vertices[i].dominator = 0;
    }
    for (uint32_t i = 0; self->source_count && i < graph->count; i++) {
        ARC_DBG_EACH_EDGE (edge, graph, i) {
            uint32_t target = graph->nodes[edge->target].mark;
            if (target < graph->nodes[i].mark)
                self->sources[--self->vertices[target].least] = graph->nodes[i].mark;
        }
    }
}

/* The vertex with the least `semi` on the tree's path from `from` up to, but not including, the
 * first vertex that is no later than `limit`. The way down is kept in reversed ancestors. */
static uint32_t least_above(vertex *vertices, uint32_t from, uint32_t limit) {
    uint32_t below = 0;
    uint32_t at = from;
    while (vertices[at].ancestor > limit) {
        uint32_t above = vertices[at].ancestor;
        vertices[at].ancestor = below;
        below = at;
        at = above;
    }
    uint32_t top = vertices[at].ancestor;
    uint32_t least = vertices[at].least;
    while (below) {
        vertex *next = &vertices[below];
        below = next->ancestor;
        next->ancestor = top;
        if (vertices[next->least].semi < vertices[least].semi)
            least = next->least;
        next->least = least;
    }
    return least;
}

static void settle_list(vertex *vertices, uint32_t owner) {
    for (uint32_t at = vertices[owner].dominator, next = 0; at; at = next) {
        next = vertices[at].dominator;
        uint32_t least = least_above(vertices, at, owner);
        vertices[at].dominator = vertices[least].semi < owner ? least : owner;
    }
}

static void find(search *self) {
    vertex *vertices = self->vertices;
    for (uint32_t at = self->count - 1, end = self->source_count; at; at--) {
        vertex *current = &vertices[at];
        settle_list(vertices, at);
        for (; end > current->least; end--) {
            uint32_t semi = vertices[least_above(vertices, self->sources[end - 1], at)].semi;
            current->semi = semi < current->semi ? semi : current->semi;
        }
        current->least = at;
        current->dominator = vertices[current->semi].dominator;
        vertices[current->semi].dominator = at;
    }
    settle_list(vertices, 0);
    for (uint32_t at = 1; at < self->count; at++)
        if (vertices[at].dominator != vertices[at].semi)
            vertices[at].dominator = vertices[vertices[at].dominator].dominator;
}

uint32_t *arc_dbg_find_dominators(arc_dbg_analysis *self, arc_dbg_graph *graph) {
    search all = {.seeder = {search_from, do_nothing},
                  .graph = graph,
                  .vertices = ARC_DBG_NEW(self, vertex, (size_t)graph->count + 1),
                  .count = 1};
    arc_dbg_each_seed(graph, &all.seeder);
    all.sources = ARC_DBG_NEW(self, uint32_t, all.source_count);
    list_sources(&all);
    find(&all);
    arc_dbg_arena_free(&self->arena, all.sources);

    /* The dominators are kept in the nodes' marks until the vertices are freed, to save memory. */
    graph->queue[0] = ARC_DBG_NONE;
    for (uint32_t at = 1; at < all.count; at++)
        graph->nodes[graph->queue[at]].mark = graph->queue[all.vertices[at].dominator];
    arc_dbg_arena_free(&self->arena, all.vertices);
    uint32_t *dominators = ARC_DBG_NEW(self, uint32_t, graph->count);
    for (uint32_t i = 0; i < graph->count; i++) {
        dominators[i] = graph->nodes[i].mark;
        graph->nodes[i].mark = ARC_DBG_NONE;
    }
    return dominators;
}
