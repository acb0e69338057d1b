/* The class of each node, and the strongly connected components of the leaked ones. */
#include "diag/analysis/analysis.h"

static bool is_source(const arc_dbg_graph *graph, const arc_dbg_node *node, arc_dbg_class class) {
    if (class == ARC_DBG_ROOTED)
        return node->root;
    if (class == ARC_DBG_OUTSTANDING)
        return arc_dbg_held_from_outside(node);
    /* An edge that was not read looks like a reference from outside. */
    return node->doubtful || (arc_dbg_held_from_outside(node) && (node->foreign || graph->unread));
}

static void spread(arc_dbg_graph *graph, arc_dbg_class class) {
    uint32_t queued = 0;
    for (uint32_t i = 0; i < graph->count; i++) {
        if (graph->nodes[i].class == ARC_DBG_GARBAGE && is_source(graph, &graph->nodes[i], class)) {
            graph->nodes[i].class = class;
            graph->queue[queued++] = i;
        }
    }
    for (uint32_t next = 0; next < queued; next++) {
        ARC_DBG_EACH_EDGE (edge, graph, graph->queue[next]) {
            if (graph->nodes[edge->target].class == ARC_DBG_GARBAGE) {
                graph->nodes[edge->target].class = class;
                graph->queue[queued++] = edge->target;
            }
        }
    }
}

void arc_dbg_classify(arc_dbg_analysis *self) {
    spread(&self->graph, ARC_DBG_ROOTED);
    spread(&self->graph, ARC_DBG_UNEXAMINED);
    spread(&self->graph, ARC_DBG_OUTSTANDING);
}

/* Tarjan's algorithm, with its recursion in an array. A node's mark is its place on the stack of
 * open nodes, which orders them as a visit number would. */
#define CLOSED (ARC_DBG_NONE - 1)

typedef struct visit {
    uint32_t node;
    uint32_t next_edge;
    uint32_t lowest; /* the earliest open node that it is known to reach */
} visit;

typedef struct search {
    arc_dbg_graph *graph;
    visit *path;
    uint32_t depth;
    uint32_t open; /* how many nodes are in the graph's queue */
} search;

static bool is_leaked(const arc_dbg_node *node) {
    return node->class != ARC_DBG_ROOTED && node->class != ARC_DBG_UNEXAMINED;
}

static void open_node(search *self, uint32_t node) {
    self->graph->nodes[node].mark = self->open;
    self->path[self->depth++] = (visit){node, self->graph->nodes[node].first_edge, self->open};
    self->graph->queue[self->open++] = node;
}

static void close_component(search *self, uint32_t root) {
    arc_dbg_graph *graph = self->graph;
    uint32_t first = graph->nodes[root].mark;
    bool cyclic = self->open - first > 1;
    ARC_DBG_EACH_EDGE (edge, graph, root)
        cyclic |= edge->target == root;
    while (self->open > first) {
        arc_dbg_node *member = &graph->nodes[graph->queue[--self->open]];
        member->mark = CLOSED;
        member->component = cyclic ? graph->components : ARC_DBG_NONE;
        if (cyclic && member->class == ARC_DBG_GARBAGE)
            member->class = ARC_DBG_CYCLE;
    }
    graph->components += cyclic;
}

static void search_from(search *self, uint32_t start) {
    arc_dbg_node *nodes = self->graph->nodes;
    open_node(self, start);
    while (self->depth > 0) {
        visit *top = &self->path[self->depth - 1];
        if (top->next_edge < nodes[top->node + 1].first_edge) {
            uint32_t target = self->graph->edges.items[top->next_edge++].target;
            if (nodes[target].mark == ARC_DBG_NONE && is_leaked(&nodes[target]))
                open_node(self, target);
            else if (nodes[target].mark < top->lowest)
                top->lowest = nodes[target].mark;
            continue;
        }
        self->depth--;
        if (top->lowest == nodes[top->node].mark)
            close_component(self, top->node);
        else if (top->lowest < top[-1].lowest)
            top[-1].lowest = top->lowest;
    }
}

void arc_dbg_find_components(arc_dbg_analysis *self) {
    arc_dbg_graph *graph = &self->graph;
    search tarjan = {graph, ARC_DBG_NEW(self, visit, graph->count), 0, 0};
    for (uint32_t i = 0; i < graph->count; i++)
        if (graph->nodes[i].mark == ARC_DBG_NONE && is_leaked(&graph->nodes[i]))
            search_from(&tarjan, i);
    for (uint32_t i = 0; i < graph->count; i++)
        graph->nodes[i].mark = ARC_DBG_NONE;
    arc_dbg_arena_free(&self->arena, tarjan.path);
}
