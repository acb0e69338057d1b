/* The class of each node, and the strongly connected components of the leaked ones. */
#include "diag/analysis/stages.h"

#include "arc/base/assert.h"

/* Marks each object that has more edges to it than references. Unless another thread could have
 * been moving a reference, a retain is missing or a traverse hook is wrong. */
static void check_counts(arc_dbg_graph *graph) {
    arc_dbg_snapshot *snapshot = graph->snapshot;
    for (uint32_t source = 0; source < graph->count; source++) {
        ARC_DBG_EACH_EDGE (edge, graph, source) {
            arc_dbg_node *target = &graph->nodes[edge->target];
            const arc_dbg_object *object = arc_dbg_object_at(graph, edge->target);
            if (target->mark <= object->references || object->flags & ARC_DBG_IS_GONE)
                continue;
            target->doubtful = true;
            arc_dbg_step_row step = snapshot->steps.items[edge->step];
            if (!target->foreign && !graph->nodes[source].foreign)
                arc_dbg_add_problem(
                    snapshot, arc_dbg_string_at(snapshot, step.type),
                    arc_dbg_string_at(snapshot, step.field),
                    "is one of more edges than there are references (a missing retain, or a "
                    "traverse that repeats or invents one) to a ",
                    arc_dbg_string_at(snapshot, arc_dbg_type_name(snapshot, edge->target)));
        }
    }
}

/* Meanwhile a node's mark counts the edges to it. */
static void make_nodes(arc_dbg_analysis *self) {
    arc_dbg_snapshot *snapshot = self->snapshot;
    arc_dbg_graph *graph = &self->graph;
    *graph = (arc_dbg_graph){.snapshot = snapshot, .count = (uint32_t)snapshot->objects.count};
    graph->nodes = ARC_DBG_NEW(self, arc_dbg_node, graph->count);
    graph->queue = ARC_DBG_NEW(self, uint32_t, (size_t)graph->count + 1);
    for (uint32_t i = 0; i < graph->count; i++) {
        unsigned flags = arc_dbg_object_at(graph, i)->flags;
        graph->nodes[i] = (arc_dbg_node){.component = ARC_DBG_NONE,
                                         .root = flags & ARC_DBG_IS_ROOT,
                                         .foreign = flags & ARC_DBG_IS_FOREIGN,
                                         .doubtful = flags & ARC_DBG_IS_DOUBTFUL};
    }
    for (size_t i = 0; i < snapshot->edges.count; i++)
        graph->nodes[snapshot->edges.items[i].target].mark++;
    check_counts(graph);
    for (uint32_t i = 0; i < graph->count; i++) {
        arc_dbg_node *node = &graph->nodes[i];
        uint32_t references = arc_dbg_object_at(graph, i)->references;
        node->outside = references > node->mark ? references - node->mark : 0;
        node->mark = ARC_DBG_NONE;
    }
    arc_dbg_require_memory(self, !snapshot->failed);
}

/* An edge that was not read looks like a reference from outside. The scan, if there was one, has
 * found which objects such an edge could lead to. */
static bool is_in_doubt(const arc_dbg_graph *graph, uint32_t index) {
    const arc_dbg_summary *summary = &graph->snapshot->summary;
    if (graph->nodes[index].foreign && !summary->settled)
        return true;
    if (!summary->scanned)
        return summary->unread;
    if (arc_dbg_object_at(graph, index)->flags & ARC_DBG_IS_UNREAD)
        return true;
    const arc_dbg_holder_row *holder = arc_dbg_holder_of(graph->snapshot, index);
    return holder && holder->place == ARC_DBG_IN_UNREAD;
}

static bool starts_class(const arc_dbg_graph *graph, uint32_t index, arc_dbg_class class) {
    const arc_dbg_node *node = &graph->nodes[index];
    if (class == ARC_DBG_ROOTED)
        return node->root;
    if (class == ARC_DBG_OUTSTANDING)
        return arc_dbg_held_from_outside(node);
    return node->doubtful || (arc_dbg_held_from_outside(node) && is_in_doubt(graph, index));
}

/* Gives the class to the nodes that start it and to all that they reach, unless an earlier class
 * has them. */
static void spread(arc_dbg_graph *graph, arc_dbg_class class) {
    uint32_t queued = 0;
    for (uint32_t i = 0; i < graph->count; i++) {
        if (graph->nodes[i].class == ARC_DBG_GARBAGE && starts_class(graph, i, class)) {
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

/* A reference that is being moved is in two places at once, so a live cycle can look unreachable.
 * Returns whether there was any such object. */
static bool doubt_garbage_in_use(arc_dbg_graph *graph) {
    bool any = false;
    for (uint32_t i = 0; i < graph->count; i++)
        if (graph->nodes[i].class == ARC_DBG_GARBAGE &&
            arc_dbg_object_at(graph, i)->flags & ARC_DBG_IS_IN_USE)
            any = graph->nodes[i].doubtful = true;
    return any;
}

void arc_dbg_classify(arc_dbg_analysis *self) {
    make_nodes(self);
    spread(&self->graph, ARC_DBG_ROOTED);
    spread(&self->graph, ARC_DBG_UNEXAMINED);
    spread(&self->graph, ARC_DBG_OUTSTANDING);
    for (uint32_t i = 0; i < self->graph.count; i++)
        if (self->graph.nodes[i].class == ARC_DBG_GARBAGE &&
            arc_dbg_object_at(&self->graph, i)->flags & ARC_DBG_IS_COLLECTABLE)
            self->graph.nodes[i].class = ARC_DBG_COLLECTABLE;
    if (doubt_garbage_in_use(&self->graph))
        spread(&self->graph, ARC_DBG_UNEXAMINED);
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
    ARC_ASSERT(self->open < self->graph->count);
    self->graph->nodes[node].mark = self->open;
    self->path[self->depth++] =
        (visit){node, arc_dbg_object_at(self->graph, node)->first_edge, self->open};
    self->graph->queue[self->open++] = node;
}

/* So that cycles of one shape all start alike. Release does not know the objects' ages. */
static bool leads_before(const arc_dbg_graph *graph, uint32_t node, uint32_t other) {
    const arc_dbg_snapshot *snapshot = graph->snapshot;
    if (!snapshot->summary.release)
        return arc_dbg_serial(graph, node) < arc_dbg_serial(graph, other);
    return strcmp(arc_dbg_string_at(snapshot, arc_dbg_type_name(snapshot, node)),
                  arc_dbg_string_at(snapshot, arc_dbg_type_name(snapshot, other))) < 0;
}

static uint32_t leader_of(const arc_dbg_graph *graph, const uint32_t *members, uint32_t count) {
    uint32_t leader = members[0];
    for (uint32_t i = 1; i < count; i++)
        leader = leads_before(graph, members[i], leader) ? members[i] : leader;
    return leader;
}

static void close_component(search *self, uint32_t root) {
    arc_dbg_graph *graph = self->graph;
    uint32_t first = graph->nodes[root].mark;
    bool cyclic = self->open - first > 1;
    ARC_DBG_EACH_EDGE (edge, graph, root)
        cyclic |= edge->target == root;
    if (cyclic && graph->nodes[root].class != ARC_DBG_OUTSTANDING)
        graph->nodes[leader_of(graph, graph->queue + first, self->open - first)].leads = true;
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
        if (top->next_edge < arc_dbg_edges_end(self->graph->snapshot, top->node)) {
            uint32_t target = arc_dbg_edge_at(self->graph, top->next_edge++)->target;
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

static void find_components(arc_dbg_analysis *self) {
    arc_dbg_graph *graph = &self->graph;
    search tarjan = {graph, ARC_DBG_NEW(self, visit, graph->count), 0, 0};
    for (uint32_t i = 0; i < graph->count; i++)
        if (graph->nodes[i].mark == ARC_DBG_NONE && is_leaked(&graph->nodes[i]))
            search_from(&tarjan, i);
    for (uint32_t i = 0; i < graph->count; i++)
        graph->nodes[i].mark = ARC_DBG_NONE;
    ARC_ASSERT(tarjan.open == 0);
    arc_dbg_arena_free(&self->arena, tarjan.path);
}

/* A thread that is half way through a store can make one live cycle look unreachable, and need not
 * have a pointer to it at hand. So cycles that other memory points to are in doubt, unless there
 * are more of them than there were threads at work. Returns whether any is. */
static bool doubt_cycles_pointed_at(arc_dbg_analysis *self) {
    arc_dbg_graph *graph = &self->graph;
    bool *pointed_at = ARC_DBG_NEW(self, bool, graph->components);
    uint32_t cycles = 0;
    for (uint32_t i = 0; i < graph->count; i++) {
        const arc_dbg_node *node = &graph->nodes[i];
        if (node->class != ARC_DBG_CYCLE ||
            !(arc_dbg_object_at(graph, i)->flags & ARC_DBG_IS_POINTED_AT))
            continue;
        cycles += !pointed_at[node->component];
        pointed_at[node->component] = true;
    }
    /* A cycle that another owns needs no thread of its own to be live. */
    bool *owned = ARC_DBG_NEW(self, bool, graph->components);
    uint32_t first_cycles = cycles;
    for (uint32_t i = 0; cycles && i < graph->count; i++) {
        if (graph->nodes[i].class != ARC_DBG_CYCLE && graph->nodes[i].class != ARC_DBG_GARBAGE)
            continue;
        ARC_DBG_EACH_EDGE (edge, graph, i) {
            uint32_t held = graph->nodes[edge->target].component;
            if (held != ARC_DBG_NONE && held != graph->nodes[i].component && pointed_at[held]) {
                first_cycles -= !owned[held];
                owned[held] = true;
            }
        }
    }
    bool any = cycles > 0 && first_cycles <= graph->snapshot->summary.busy_threads;
    for (uint32_t i = 0; any && i < graph->count; i++) {
        arc_dbg_node *node = &graph->nodes[i];
        if (node->class == ARC_DBG_CYCLE) {
            node->doubtful = node->may_be_changing = pointed_at[node->component];
            node->class = ARC_DBG_GARBAGE;
        }
        node->component = ARC_DBG_NONE;
        node->leads = false;
    }
    arc_dbg_arena_free(&self->arena, owned);
    arc_dbg_arena_free(&self->arena, pointed_at);
    return any;
}

void arc_dbg_find_components(arc_dbg_analysis *self) {
    find_components(self);
    if (self->request.trusts_cycles || !doubt_cycles_pointed_at(self))
        return;
    spread(&self->graph, ARC_DBG_UNEXAMINED);
    self->graph.components = 0;
    find_components(self);
}
