/* From classified nodes to findings. An instance is one component of cycle nodes, or one node held
 * from outside, together with what it is the first to reach. Instances with one signature are one
 * finding, and within it those that one call stack made are one stack. */
#include "diag/analysis/stages.h"

#include "arc/base/assert.h"

typedef struct instance {
    uint32_t oldest; /* the oldest node of the core, which is the component or the one node */
    uint32_t core;   /* the core's size; the graph's queue holds the core, and then the rest */
    uint32_t size;
} instance;

/* A finding while it is being gathered. */
typedef struct group {
    arc_dbg_finding finding;
    uint32_t number;
    uint32_t oldest;
    arc_dbg_map held; /* by type name */
    bool of_concern;  /* some instance is not in use, and only such describe the finding */
} group;

typedef struct collector {
    arc_dbg_analysis *analysis;
    arc_dbg_atoms by_signature;
    arc_dbg_atoms by_steps;
    arc_dbg_map by_site;
    arc_dbg_map stacks;   /* by group and site */
    arc_dbg_map extras;   /* rows of the snapshot, by object */
    arc_dbg_map unlisted; /* rows of the snapshot, by target */
    uint32_t *formers;    /* or NULL: see find_formers */
    ARC_DBG_VECTOR(uint32_t) steps;
    uint32_t *step_seen; /* for each step, the last component that had it, plus one */
} collector;

/* Adds what the instance reaches within `component`; or, for ARC_DBG_NONE, the nodes that it keeps
 * alive and that no other instance has taken. */
static void gather(arc_dbg_graph *graph, instance *found, uint32_t component) {
    for (uint32_t next = 0; next < found->size; next++) {
        arc_dbg_class class = graph->nodes[graph->queue[next]].class == ARC_DBG_OUTSTANDING
                                  ? ARC_DBG_OUTSTANDING
                                  : ARC_DBG_GARBAGE;
        ARC_DBG_EACH_EDGE (edge, graph, graph->queue[next]) {
            arc_dbg_node *target = &graph->nodes[edge->target];
            bool belongs = component != ARC_DBG_NONE
                               ? target->component == component
                               : target->class == class && !arc_dbg_held_from_outside(target);
            if (belongs && target->mark == ARC_DBG_NONE) {
                target->mark = 0;
                graph->queue[found->size++] = edge->target;
            }
        }
    }
}

static instance instance_at(arc_dbg_graph *graph, uint32_t start) {
    ARC_ASSERT(graph->nodes[start].mark == ARC_DBG_NONE);
    instance found = {start, 1, 1};
    graph->queue[0] = start;
    graph->nodes[start].mark = 0;
    if (graph->nodes[start].class == ARC_DBG_CYCLE)
        gather(graph, &found, graph->nodes[start].component);
    found.core = found.size;
    for (uint32_t i = 1; i < found.core; i++)
        if (arc_dbg_serial(graph, graph->queue[i]) < arc_dbg_serial(graph, found.oldest))
            found.oldest = graph->queue[i];
    gather(graph, &found, ARC_DBG_NONE);
    return found;
}

static group *group_named(collector *self, const char *kind, const char *signature) {
    arc_dbg_analysis *analysis = self->analysis;
    const char *key = arc_dbg_format(analysis, "%s:%s", kind, signature);
    arc_dbg_atom *atom = arc_dbg_need(
        analysis, arc_dbg_intern(&analysis->arena, &self->by_signature, key, strlen(key)));
    if (!atom->value) {
        const char *line =
            arc_dbg_need(analysis, arc_dbg_suppression_for(&analysis->arena, kind, signature));
        group *added = ARC_DBG_NEW(analysis, group, 1);
        added->number = atom->number;
        added->oldest = ARC_DBG_NONE;
        added->finding =
            (arc_dbg_finding){.kind = kind, .signature = signature, .suppression = line};
        *ARC_DBG_PUSH(analysis, analysis->report.findings) = &added->finding;
        atom->value = added;
    }
    return atom->value;
}

static int by_number(const void *a, const void *b) {
    return (*(const uint32_t *)a > *(const uint32_t *)b) -
           (*(const uint32_t *)a < *(const uint32_t *)b);
}

static int by_text(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static const char *join_steps(collector *self) {
    arc_dbg_analysis *analysis = self->analysis;
    size_t count = self->steps.count;
    const char **names = ARC_DBG_NEW(analysis, const char *, count);
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        names[i] = arc_dbg_step_name(analysis, self->steps.items[i]);
        size += strlen(names[i]) + 1;
    }
    qsort(names, count, sizeof *names, by_text);
    char *signature = ARC_DBG_NEW(analysis, char, size);
    char *end = signature;
    for (size_t i = 0; i < count; i++)
        end = stpcpy(stpcpy(end, i ? "," : ""), names[i]);
    return signature;
}

static group *group_of_cycle(collector *self, instance found) {
    arc_dbg_analysis *analysis = self->analysis;
    const arc_dbg_graph *graph = &analysis->graph;
    uint32_t component = graph->nodes[found.oldest].component;
    self->steps.count = 0;
    for (uint32_t i = 0; i < found.core; i++) {
        ARC_DBG_EACH_EDGE (edge, graph, graph->queue[i]) {
            if (graph->nodes[edge->target].component == component &&
                self->step_seen[edge->step] != component + 1) {
                self->step_seen[edge->step] = component + 1;
                *ARC_DBG_PUSH(analysis, self->steps) = edge->step;
            }
        }
    }
    uint32_t *steps = arc_dbg_need(analysis, self->steps.items);
    qsort(steps, self->steps.count, sizeof *steps, by_number);
    arc_dbg_atom *atom =
        arc_dbg_need(analysis, arc_dbg_intern(&analysis->arena, &self->by_steps, steps,
                                              self->steps.count * sizeof *steps));
    if (!atom->value)
        atom->value = group_named(self, "cycle", join_steps(self));
    return atom->value;
}

/* "Type@function". */
static const char *outstanding_signature(arc_dbg_analysis *self, uint32_t node) {
    arc_dbg_frames frames = arc_dbg_frames_of(self, arc_dbg_object_at(&self->graph, node)->site);
    return arc_dbg_format(self, "%s@%s",
                          arc_dbg_text_of(self, arc_dbg_type_name(self->snapshot, node)),
                          frames.count ? frames.items[0].function : "?");
}

static group *group_of_outstanding(collector *self, uint32_t node) {
    arc_dbg_analysis *analysis = self->analysis;
    uint32_t site = arc_dbg_object_at(&analysis->graph, node)->site;
    group *known = arc_dbg_map_get(&self->by_site, site);
    if (known)
        return known;
    known = group_named(self, "outstanding", outstanding_signature(analysis, node));
    arc_dbg_require_memory(analysis,
                           arc_dbg_map_put(&analysis->arena, &self->by_site, site, known));
    return known;
}

/* Frames are slow to get, and a check that only wants a verdict seldom needs them. */
static bool needs_frames(const arc_dbg_request *request) {
    bool needed = request->detailed || request->baseline;
    for (size_t i = 0; !needed && request->suppressions && i < request->suppressions->entries.count;
         i++)
        needed = request->suppressions->entries.items[i].frames.count > 0;
    return needed;
}

/* Where hidden edges are not seen, as on Release and in 1.x, their targets look lost, and each is
 * an instance with all that it reaches. Suppressions and baselines may know a cycle by that name.
 * So this gives each node its *former*: the target that would have it, plus 1; or 0. */
static void find_formers(collector *self) {
    arc_dbg_analysis *analysis = self->analysis;
    const arc_dbg_snapshot *snapshot = analysis->snapshot;
    arc_dbg_graph *graph = &analysis->graph;
    bool any = false;
    for (uint32_t i = 0; i < snapshot->steps.count; i++)
        any |= arc_dbg_is_hidden_step(snapshot, i);
    if (!any)
        return;
    uint32_t *formers = self->formers = ARC_DBG_NEW(analysis, uint32_t, graph->count);
    uint32_t queued = 0;
    for (size_t i = 0; i < snapshot->edges.count; i++) {
        arc_dbg_edge edge = snapshot->edges.items[i];
        if (!formers[edge.target] && arc_dbg_is_hidden_step(snapshot, edge.step)) {
            formers[edge.target] = edge.target + 1;
            graph->queue[queued++] = edge.target;
        }
    }
    for (uint32_t next = 0; next < queued; next++) {
        ARC_DBG_EACH_EDGE (edge, graph, graph->queue[next]) {
            if (!formers[edge->target]) {
                formers[edge->target] = formers[graph->queue[next]];
                graph->queue[queued++] = edge->target;
            }
        }
    }
}

/* ARC_DBG_NONE if it has none. */
static uint32_t former_of(const collector *self, uint32_t node) {
    bool is_cycle = self->analysis->graph.nodes[node].class == ARC_DBG_CYCLE;
    return self->formers && is_cycle ? self->formers[node] - 1 : ARC_DBG_NONE;
}

/* A cycle that has a former is taken to be made where that is. */
static arc_dbg_stack *stack_of(collector *self, group *within, uint32_t node) {
    arc_dbg_analysis *analysis = self->analysis;
    uint32_t former = former_of(self, node);
    node = former == ARC_DBG_NONE ? node : former;
    uint32_t site = arc_dbg_object_at(&analysis->graph, node)->site;
    uint64_t key = ((uint64_t)within->number << 32 | site) << 1 | (former == node);
    arc_dbg_stack *known = arc_dbg_map_get(&self->stacks, key);
    if (known)
        return known;
    arc_dbg_stack model = {.signature = within->finding.signature};
    if (former == node)
        model.former = outstanding_signature(analysis, node);
    if (needs_frames(&analysis->request))
        model.frames = arc_dbg_frames_of(analysis, site);
    known = arc_dbg_stack_like(analysis, &within->finding, &model);
    arc_dbg_require_memory(analysis, arc_dbg_map_put(&analysis->arena, &self->stacks, key, known));
    return known;
}

static void index_extras(collector *self) {
    arc_dbg_analysis *analysis = self->analysis;
    for (size_t i = 0; i < analysis->snapshot->extras.count; i++) {
        arc_dbg_extra_row *row = &analysis->snapshot->extras.items[i];
        const arc_dbg_node *node = &analysis->graph.nodes[row->object];
        if (node->class != ARC_DBG_ROOTED && node->mark == ARC_DBG_NONE)
            arc_dbg_require_memory(
                analysis, arc_dbg_map_put(&analysis->arena, &self->extras, row->object, row));
    }
}

/* Keeps, for each object that no table accounts for, the best evidence of an unlisted member. */
static void index_unlisted(collector *self) {
    arc_dbg_analysis *analysis = self->analysis;
    for (size_t i = 0; i < analysis->snapshot->unlisted.count; i++) {
        arc_dbg_unlisted_row *row = &analysis->snapshot->unlisted.items[i];
        if ((arc_dbg_held_from_outside(&analysis->graph.nodes[row->target]) ||
             former_of(self, row->target) == row->target) &&
            (row->stored || !arc_dbg_map_get(&self->unlisted, row->target)))
            arc_dbg_require_memory(
                analysis, arc_dbg_map_put(&analysis->arena, &self->unlisted, row->target, row));
    }
}

static void add_unlisted(collector *self, arc_dbg_finding *finding, uint32_t node) {
    const arc_dbg_unlisted_row *row = arc_dbg_map_get(&self->unlisted, node);
    if (row && (!finding->unlisted.type || (row->stored && !finding->unlisted.stored)))
        finding->unlisted = (arc_dbg_unlisted){arc_dbg_text_of(self->analysis, row->type),
                                               row->offset, row->stored};
}

static arc_dbg_texts labels_of(arc_dbg_analysis *self, instance found) {
    arc_dbg_texts labels = {0};
    for (uint32_t i = 0; i < found.core && i < ARC_DBG_MAX_MEMBERS; i++) {
        const char *label = arc_dbg_label(self, self->graph.queue[i]);
        if (label)
            *ARC_DBG_PUSH(self, labels) = label;
    }
    return labels;
}

static void count_held(arc_dbg_analysis *self, group *into, uint32_t node) {
    arc_dbg_string type = arc_dbg_type_name(self->snapshot, node);
    arc_dbg_held *held = arc_dbg_map_get(&into->held, type);
    if (!held) {
        held = ARC_DBG_NEW(self, arc_dbg_held, 1);
        held->type = arc_dbg_text_of(self, type);
        arc_dbg_require_memory(self, arc_dbg_map_put(&self->arena, &into->held, type, held));
    }
    held->objects++;
}

/* The first example is always the oldest instance so far. Once the list is full, only an older
 * instance gets in, in place of that one. */
static void add_example(arc_dbg_analysis *self, group *into, instance found, bool oldest) {
    arc_dbg_finding *finding = &into->finding;
    if (!oldest && finding->examples.count == ARC_DBG_MAX_EXAMPLES)
        return;
    arc_dbg_texts labels = labels_of(self, found);
    if (labels.count == 0)
        return;
    arc_dbg_texts *place = finding->examples.count < ARC_DBG_MAX_EXAMPLES
                               ? ARC_DBG_PUSH(self, finding->examples)
                               : finding->examples.items;
    *place = finding->examples.items[0];
    *(oldest ? finding->examples.items : place) = labels;
}

static bool is_older(const arc_dbg_graph *graph, uint32_t node, uint32_t other) {
    return other == ARC_DBG_NONE || arc_dbg_serial(graph, node) < arc_dbg_serial(graph, other);
}

static void add_instance(collector *self, uint32_t start, bool in_use) {
    arc_dbg_analysis *analysis = self->analysis;
    arc_dbg_graph *graph = &analysis->graph;
    instance found = instance_at(graph, start);
    bool young = false;
    for (uint32_t i = 0; i < found.size && !young; i++)
        young = arc_dbg_serial(graph, graph->queue[i]) >= analysis->request.since;
    if (!young)
        return;
    group *into = graph->nodes[start].class == ARC_DBG_CYCLE ? group_of_cycle(self, found)
                                                             : group_of_outstanding(self, start);
    if (!in_use && !into->of_concern) {
        into->of_concern = true;
        into->oldest = ARC_DBG_NONE;
        into->held = (arc_dbg_map){0};
        into->finding.examples.count = 0;
    }
    uint32_t former = former_of(self, found.oldest);
    add_unlisted(self, &into->finding, former == ARC_DBG_NONE ? start : former);
    bool oldest = is_older(graph, found.oldest, into->oldest);
    into->oldest = oldest ? found.oldest : into->oldest;
    arc_dbg_stack *stack = stack_of(self, into, found.oldest);
    if (is_older(graph, found.oldest, stack->oldest) || (!in_use && arc_dbg_is_all_in_use(stack)))
        stack->oldest = found.oldest;
    size_t failing = stack->reach.failing;
    arc_dbg_note_reach(analysis, &stack->reach, start);
    arc_dbg_share share = {.instances = 1};
    for (uint32_t i = 0; i < found.size; i++) {
        const arc_dbg_object *object = arc_dbg_object_at(graph, graph->queue[i]);
        if (object->serial <= analysis->snapshot->summary.fork_serial)
            continue;
        const arc_dbg_extra_row *extra = arc_dbg_map_get(&self->extras, graph->queue[i]);
        share.objects++;
        stack->bytes += object->size;
        share.kept += object->size + (extra ? extra->bytes : 0);
        if (i >= found.core)
            count_held(analysis, into, graph->queue[i]);
    }
    stack->instances++;
    stack->objects += share.objects;
    stack->kept += share.kept;
    if (in_use)
        arc_dbg_add_share(&stack->in_use, share);
    if (stack->reach.failing > failing) {
        stack->failing_objects += share.objects;
        stack->failing_kept += share.kept;
    }
    if (analysis->request.detailed)
        add_example(analysis, into, found, oldest);
}

static void finish(arc_dbg_analysis *self, group *gathered) {
    arc_dbg_finding *finding = &gathered->finding;
    for (size_t i = 0; i < gathered->held.capacity; i++)
        if (gathered->held.pairs[i].value)
            *ARC_DBG_PUSH(self, finding->holds) = *(arc_dbg_held *)gathered->held.pairs[i].value;
    if (!self->request.detailed)
        return;
    uint32_t shown = ARC_DBG_NONE;
    for (size_t i = 0; i < finding->stacks.count; i++) {
        arc_dbg_stack *stack = finding->stacks.items[i];
        if (!arc_dbg_is_excused(stack) && !arc_dbg_is_all_in_use(stack) &&
            is_older(&self->graph, stack->oldest, shown))
            shown = stack->oldest;
        if (self->graph.nodes[stack->oldest].outside)
            stack->history = arc_dbg_balance_history(self, stack->oldest);
    }
    arc_dbg_trace(self, finding, shown == ARC_DBG_NONE ? gathered->oldest : shown);
}

/* What is in use comes first, so that no leak counts an object that it shares with that. A report
 * on a running process leaves it out altogether. */
static void take_what_is_in_use(collector *self) {
    arc_dbg_analysis *analysis = self->analysis;
    arc_dbg_graph *graph = &analysis->graph;
    for (uint32_t i = 0; i < graph->count; i++) {
        if (graph->nodes[i].class != ARC_DBG_OUTSTANDING ||
            !arc_dbg_held_from_outside(&graph->nodes[i]) || !arc_dbg_is_in_use(analysis, i))
            continue;
        if (analysis->request.running)
            instance_at(graph, i);
        else
            add_instance(self, i, true);
    }
}

void arc_dbg_collect_findings(arc_dbg_analysis *self) {
    arc_dbg_graph *graph = &self->graph;
    collector all = {.analysis = self,
                     .step_seen = ARC_DBG_NEW(self, uint32_t, self->snapshot->steps.count)};
    find_formers(&all);
    index_unlisted(&all);
    if (self->request.running)
        take_what_is_in_use(&all);
    index_extras(&all);
    bool with_outstanding = self->request.detailed && self->request.occasion != ARC_DBG_WATCH;
    if (with_outstanding && !self->request.running)
        take_what_is_in_use(&all);
    for (uint32_t i = 0; i < graph->count; i++) {
        const arc_dbg_node *node = &graph->nodes[i];
        bool outstanding = node->class == ARC_DBG_OUTSTANDING && arc_dbg_held_from_outside(node);
        if (node->mark == ARC_DBG_NONE &&
            (node->class == ARC_DBG_CYCLE || (with_outstanding && outstanding)))
            add_instance(&all, i, false);
    }
    for (uint32_t i = 0; i < graph->count; i++)
        graph->nodes[i].mark = ARC_DBG_NONE;

    arc_dbg_excuse(self);
    for (size_t i = 0; i < all.by_signature.all.count; i++)
        finish(self, all.by_signature.all.items[i]->value);
    arc_dbg_rank(self);
}
