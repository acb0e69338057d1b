/* Paths for the report: a shortest cycle with the edge to weaken, or the way to a held object. */
#include "diag/analysis/stages.h"

#include "arc/base/assert.h"

/* Repeats of up to this many steps are collapsed. */
enum {
    MAX_SPAN = 8,
    MAX_HINTS = 8
};

/* A path as edge numbers, each starting where the one before ends. */
typedef struct route {
    uint32_t start;
    uint32_t *edges;
    size_t length;
} route;

#define START (ARC_DBG_NONE - 1)

/* Breadth first from the `queued` nodes in the queue, within `component` unless that is
 * ARC_DBG_NONE, to the first edge into `goal`. A node's mark is the node that it was reached from.
 * Returns how many nodes it marked, all of them in the queue. */
static uint32_t search(arc_dbg_graph *graph, uint32_t queued, uint32_t component, uint32_t goal,
                       uint32_t *last) {
    for (uint32_t i = 0; i < queued; i++)
        graph->nodes[graph->queue[i]].mark = START;
    for (uint32_t next = 0; next < queued; next++) {
        uint32_t node = graph->queue[next];
        ARC_DBG_EACH_EDGE (edge, graph, node) {
            arc_dbg_node *target = &graph->nodes[edge->target];
            if (edge->target == goal && *last == ARC_DBG_NONE)
                *last = node;
            if (target->mark == ARC_DBG_NONE &&
                (component == ARC_DBG_NONE || target->component == component)) {
                target->mark = node;
                graph->queue[queued++] = edge->target;
            }
        }
    }
    return queued;
}

static uint32_t edge_between(const arc_dbg_graph *graph, uint32_t from, uint32_t to) {
    uint32_t edge = arc_dbg_object_at(graph, from)->first_edge;
    while (arc_dbg_edge_at(graph, edge)->target != to)
        edge++;
    ARC_ASSERT(edge < arc_dbg_edges_end(graph->snapshot, from));
    return edge;
}

static route route_back(arc_dbg_analysis *self, uint32_t last, uint32_t goal) {
    const arc_dbg_graph *graph = &self->graph;
    route found = {goal, NULL, 0};
    for (uint32_t at = last; at < START; at = graph->nodes[at].mark)
        found.length++;
    found.edges = ARC_DBG_NEW(self, uint32_t, found.length);
    size_t place = found.length;
    for (uint32_t at = last; at < START; at = graph->nodes[at].mark) {
        found.edges[--place] = edge_between(graph, at, found.start);
        found.start = at;
    }
    return found;
}

static void unmark(arc_dbg_graph *graph, uint32_t queued) {
    for (uint32_t i = 0; i < queued; i++)
        graph->nodes[graph->queue[i]].mark = ARC_DBG_NONE;
}

static uint32_t node_at(const arc_dbg_graph *graph, route path, size_t index) {
    return index ? arc_dbg_edge_at(graph, path.edges[index - 1])->target : path.start;
}

static uint32_t step_at(const arc_dbg_graph *graph, route path, size_t index) {
    return arc_dbg_edge_at(graph, path.edges[index])->step;
}

static arc_dbg_step *add_step(arc_dbg_analysis *self, arc_dbg_finding *finding, uint32_t node,
                              uint32_t step) {
    arc_dbg_step added = {.type = arc_dbg_text_of(self, arc_dbg_type_name(self->snapshot, node)),
                          .repeat = 1,
                          .span = 1};
    added.field = step == ARC_DBG_NONE
                      ? NULL
                      : arc_dbg_text_of(self, self->snapshot->steps.items[step].field);
    added.label = arc_dbg_label(self, node);
    added.made_at = arc_dbg_frames_of(self, arc_dbg_object_at(&self->graph, node)->site);
    arc_dbg_step *place = ARC_DBG_PUSH(self, finding->path);
    *place = added;
    return place;
}

/* How often the `*span` steps from `index` on come in a row, for the span that covers the most. */
static size_t repeats_at(const arc_dbg_graph *graph, route path, size_t index, size_t *span) {
    size_t best = 1;
    *span = 1;
    for (size_t tried = 1; tried <= MAX_SPAN; tried++) {
        size_t end = index + tried;
        while (end < path.length && step_at(graph, path, end) == step_at(graph, path, end - tried))
            end++;
        size_t times = (end - index) / tried;
        if (times > 1 && times * tried > best * *span) {
            best = times;
            *span = tried;
        }
    }
    return best;
}

/* Repeated steps are collapsed, unless the objects have labels and the whole path fits. The step at
 * index `weaken` is marked, and shown even if the path must be cut. */
static void add_route(arc_dbg_analysis *self, arc_dbg_finding *finding, route path, size_t weaken) {
    const arc_dbg_graph *graph = &self->graph;
    bool labelled = false;
    for (size_t i = 0; i < path.length && path.length < ARC_DBG_MAX_STEPS; i++)
        labelled |= arc_dbg_label(self, node_at(graph, path, i)) != NULL;
    finding->path_length = path.length;
    for (size_t index = 0; index < path.length;) {
        size_t span = 1;
        size_t repeat = labelled ? 1 : repeats_at(graph, path, index, &span);
        size_t end = index + repeat * span;
        if (finding->path.count + span + (end < path.length || !finding->on_cycle) >
            ARC_DBG_MAX_STEPS) {
            size_t shown = weaken >= index ? weaken : path.length - 1;
            finding->path_cut = true;
            if (finding->on_cycle)
                add_step(self, finding, node_at(graph, path, shown), step_at(graph, path, shown))
                    ->weaken = shown == weaken;
            return;
        }
        for (size_t i = 0; i < span; i++) {
            arc_dbg_step *step = add_step(self, finding, node_at(graph, path, index + i),
                                          step_at(graph, path, index + i));
            step->repeat = i ? 1 : repeat;
            step->span = i ? 1 : span;
            step->weaken = weaken >= index && weaken < end && (weaken - index) % span == i;
        }
        index = end;
    }
}

static bool can_weaken(const arc_dbg_analysis *self, uint32_t step) {
    return strcmp(arc_dbg_string_at(self->snapshot, self->snapshot->steps.items[step].field),
                  ARC_DBG_OWNER_FIELD) != 0;
}

/* Finds the steps that would still close cycles once the hinted step is weak. The component's nodes
 * are in the queue. Each node's mark counts the other edges to it, and nodes with none are peeled
 * off until only cycles and what they hold remain. Every cycle has an edge to an object that is no
 * younger than its source, and those edges are the hints. */
static void hint_further(arc_dbg_analysis *self, arc_dbg_finding *finding, uint32_t size,
                         uint32_t hinted) {
    arc_dbg_graph *graph = &self->graph;
    uint32_t *peeled = ARC_DBG_NEW(self, uint32_t, size);
    uint32_t count = 0;
    for (uint32_t i = 0; i < size; i++)
        graph->nodes[graph->queue[i]].mark = 0;
    for (uint32_t i = 0; i < size; i++)
        ARC_DBG_EACH_EDGE (edge, graph, graph->queue[i])
            if (edge->step != hinted && graph->nodes[edge->target].mark != ARC_DBG_NONE)
                graph->nodes[edge->target].mark++;
    for (uint32_t i = 0; i < size; i++)
        if (graph->nodes[graph->queue[i]].mark == 0)
            peeled[count++] = graph->queue[i];
    for (uint32_t next = 0; next < count; next++)
        ARC_DBG_EACH_EDGE (edge, graph, peeled[next])
            if (edge->step != hinted && graph->nodes[edge->target].mark != ARC_DBG_NONE &&
                --graph->nodes[edge->target].mark == 0)
                peeled[count++] = edge->target;
    arc_dbg_arena_free(&self->arena, peeled);

    for (uint32_t i = 0; count < size && i < size; i++) {
        const arc_dbg_node *node = &graph->nodes[graph->queue[i]];
        ARC_DBG_EACH_EDGE (edge, graph, graph->queue[i]) {
            const arc_dbg_node *target = &graph->nodes[edge->target];
            bool fresh =
                node->mark && target->mark && target->mark != ARC_DBG_NONE &&
                edge->step != hinted &&
                arc_dbg_serial(graph, edge->target) <= arc_dbg_serial(graph, graph->queue[i]) &&
                can_weaken(self, edge->step);
            for (size_t k = 0; fresh && k < finding->also_weaken.count; k++)
                fresh = finding->also_weaken.items[k] != arc_dbg_step_name(self, edge->step);
            if (fresh && finding->also_weaken.count < MAX_HINTS)
                *ARC_DBG_PUSH(self, finding->also_weaken) = arc_dbg_step_name(self, edge->step);
        }
    }
}

static void trace_cycle(arc_dbg_analysis *self, arc_dbg_finding *finding, uint32_t node) {
    arc_dbg_graph *graph = &self->graph;
    uint32_t last = ARC_DBG_NONE;
    graph->queue[0] = node;
    uint32_t size = search(graph, 1, graph->nodes[node].component, node, &last);
    ARC_ASSERT(last != ARC_DBG_NONE);
    route path = route_back(self, last, node);

    /* The edge into the cycle's oldest object, or the nearest before it that is a field. */
    size_t weaken = 0;
    for (size_t i = 1; i < path.length; i++)
        if (arc_dbg_serial(graph, node_at(graph, path, i)) <
            arc_dbg_serial(graph, node_at(graph, path, weaken)))
            weaken = i;
    for (size_t tries = 0; tries < path.length; tries++) {
        weaken = (weaken ? weaken : path.length) - 1;
        if (can_weaken(self, step_at(graph, path, weaken)))
            break;
    }
    finding->on_cycle = true;
    for (size_t i = 0; i < path.length; i++)
        finding->shared_candidate |= (self->snapshot->objects.items[node_at(graph, path, i)].flags &
                                      ARC_DBG_IS_SHARED_CANDIDATE) != 0;
    add_route(self, finding, path, weaken);
    if (self->snapshot->summary.release) {
        /* A hint goes by the objects' ages, which Release does not know. */
        for (size_t i = 0; i < finding->path.count && path.length > 1; i++)
            finding->path.items[i].weaken = false;
    } else {
        hint_further(self, finding, size, step_at(graph, path, weaken));
    }
    unmark(graph, size);
    arc_dbg_arena_free(&self->arena, path.edges);
}

static void add_history(arc_dbg_analysis *self, arc_dbg_finding *finding, uint32_t node) {
    finding->outside = self->graph.nodes[node].root ? 0 : self->graph.nodes[node].outside;
    if (finding->outside)
        finding->history = arc_dbg_balance_history(self, node);
}

void arc_dbg_trace(arc_dbg_analysis *self, arc_dbg_finding *finding, uint32_t node) {
    if (self->graph.nodes[node].component != ARC_DBG_NONE)
        trace_cycle(self, finding, node);
    else
        add_step(self, finding, node, ARC_DBG_NONE);
    add_history(self, finding, node);
}

static bool can_start_path(const arc_dbg_node *node, arc_dbg_class class) {
    if (class == ARC_DBG_ROOTED || class == ARC_DBG_GARBAGE)
        return class == ARC_DBG_ROOTED ? node->root : node->class == ARC_DBG_CYCLE;
    if (class == ARC_DBG_COLLECTABLE)
        return node->class == class && node->component != ARC_DBG_NONE;
    return node->class == class && (node->doubtful || arc_dbg_held_from_outside(node));
}

void arc_dbg_explain_holder(arc_dbg_analysis *self) {
    static const char *const holders[] = {
        [ARC_DBG_GARBAGE] = "a leaked cycle",
        [ARC_DBG_ROOTED] =
            "a root: an immortal, stack or region object, or a slot given to arc_diag_root",
        [ARC_DBG_UNEXAMINED] = "something that could not be examined, such as another thread",
        [ARC_DBG_OUTSTANDING] = "a reference from outside any object",
        [ARC_DBG_COLLECTABLE] = "garbage that a collector has yet to free",
        [ARC_DBG_CYCLE] = "a strong cycle that it is on",
    };
    arc_dbg_graph *graph = &self->graph;
    arc_dbg_finding *holder = &self->report.holder;
    uint32_t goal = self->request.subject;
    arc_dbg_class class = goal != ARC_DBG_NONE ? graph->nodes[goal].class : ARC_DBG_ROOTED;
    self->report.held_by = holders[class];
    if (goal == ARC_DBG_NONE)
        return;
    if (class == ARC_DBG_CYCLE || can_start_path(&graph->nodes[goal], class)) {
        arc_dbg_trace(self, holder, goal);
        return;
    }
    uint32_t queued = 0;
    uint32_t last = ARC_DBG_NONE;
    for (uint32_t i = 0; i < graph->count; i++)
        if (can_start_path(&graph->nodes[i], class))
            graph->queue[queued++] = i;
    search(graph, queued, ARC_DBG_NONE, goal, &last);
    route path = route_back(self, last, goal);
    add_route(self, holder, path, SIZE_MAX);
    add_step(self, holder, goal, ARC_DBG_NONE);
    add_history(self, holder, path.start);
}
