/* From classified nodes to findings. An instance is one component of cycle nodes, or one node held
 * from outside, together with what it is the first to reach. Instances with one signature are one
 * finding. */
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
    uint32_t oldest;
    arc_dbg_map held; /* by type name */
} group;

typedef struct collector {
    arc_dbg_analysis *analysis;
    arc_dbg_atoms by_signature;
    arc_dbg_atoms by_steps;
    arc_dbg_map by_site;
    arc_dbg_map unlisted; /* rows of the snapshot, by target */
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
        added->finding =
            (arc_dbg_finding){.kind = kind, .signature = signature, .suppression = line};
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

static group *group_of_outstanding(collector *self, uint32_t node) {
    arc_dbg_analysis *analysis = self->analysis;
    uint32_t site = arc_dbg_object_at(&analysis->graph, node)->site;
    group *known = arc_dbg_map_get(&self->by_site, site);
    if (known)
        return known;
    arc_dbg_frames frames = arc_dbg_frames_of(analysis, site);
    const char *type = arc_dbg_text_of(analysis, arc_dbg_type_name(analysis->snapshot, node));
    const char *signature =
        arc_dbg_format(analysis, "%s@%s", type, frames.count ? frames.items[0].function : "?");
    known = group_named(self, "outstanding", signature);
    arc_dbg_require_memory(analysis,
                           arc_dbg_map_put(&analysis->arena, &self->by_site, site, known));
    return known;
}

/* Keeps, for each object that is held from outside, the best evidence of an unlisted member. */
static void index_unlisted(collector *self) {
    arc_dbg_analysis *analysis = self->analysis;
    for (size_t i = 0; i < analysis->snapshot->unlisted.count; i++) {
        arc_dbg_unlisted_row *row = &analysis->snapshot->unlisted.items[i];
        if (arc_dbg_held_from_outside(&analysis->graph.nodes[row->target]) &&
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

static void add_instance(collector *self, uint32_t start) {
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
    add_unlisted(self, &into->finding, start);
    arc_dbg_note_reach(analysis, &into->finding, start);
    bool oldest = into->finding.instances++ == 0 ||
                  arc_dbg_serial(graph, found.oldest) < arc_dbg_serial(graph, into->oldest);
    into->oldest = oldest ? found.oldest : into->oldest;
    for (uint32_t i = 0; i < found.size; i++) {
        const arc_dbg_object *object = arc_dbg_object_at(graph, graph->queue[i]);
        if (object->serial <= analysis->snapshot->summary.fork_serial)
            continue;
        into->finding.objects++;
        into->finding.bytes += object->size;
        if (i >= found.core)
            count_held(analysis, into, graph->queue[i]);
    }
    if (analysis->request.detailed)
        add_example(analysis, into, found, oldest);
}

static int by_objects(const void *first, const void *second) {
    const arc_dbg_held *a = first;
    const arc_dbg_held *b = second;
    return a->objects != b->objects ? (a->objects < b->objects ? 1 : -1) : strcmp(a->type, b->type);
}

static void finish(arc_dbg_analysis *self, group *gathered) {
    arc_dbg_finding *finding = &gathered->finding;
    for (size_t i = 0; i < self->request.suppressions->entries.count; i++) {
        if (arc_dbg_suppression_matches(&self->request.suppressions->entries.items[i],
                                        finding->kind, finding->signature)) {
            self->report.suppressions.items[i].findings++;
            finding->suppressed = true;
        }
    }
    finding->is_leak = !finding->suppressed && finding->reach.failing;
    self->report.has_leaks |= finding->is_leak;
    *ARC_DBG_PUSH(self, self->report.findings) = finding;

    for (size_t i = 0; i < gathered->held.capacity; i++)
        if (gathered->held.pairs[i].value)
            *ARC_DBG_PUSH(self, finding->holds) = *(arc_dbg_held *)gathered->held.pairs[i].value;
    if (finding->holds.items)
        qsort(finding->holds.items, finding->holds.count, sizeof(arc_dbg_held), by_objects);
    if (finding->holds.count > ARC_DBG_MAX_HELD)
        finding->holds.count = ARC_DBG_MAX_HELD;
    if (self->request.detailed)
        arc_dbg_trace(self, finding, gathered->oldest);
}

static int by_size(const void *first, const void *second) {
    const arc_dbg_finding *a = *(arc_dbg_finding *const *)first;
    const arc_dbg_finding *b = *(arc_dbg_finding *const *)second;
    return a->bytes != b->bytes ? (a->bytes < b->bytes ? 1 : -1)
                                : strcmp(a->suppression, b->suppression);
}

void arc_dbg_collect_findings(arc_dbg_analysis *self) {
    arc_dbg_graph *graph = &self->graph;
    collector all = {.analysis = self,
                     .step_seen = ARC_DBG_NEW(self, uint32_t, self->snapshot->steps.count)};
    index_unlisted(&all);
    bool with_outstanding = self->request.detailed && self->request.occasion != ARC_DBG_WATCH;
    for (uint32_t i = 0; i < graph->count; i++) {
        const arc_dbg_node *node = &graph->nodes[i];
        if (node->class == ARC_DBG_CYCLE ? node->mark == ARC_DBG_NONE
                                         : with_outstanding && node->class == ARC_DBG_OUTSTANDING &&
                                               arc_dbg_held_from_outside(node))
            add_instance(&all, i);
    }
    for (uint32_t i = 0; i < graph->count; i++)
        graph->nodes[i].mark = ARC_DBG_NONE;

    for (size_t i = 0; i < self->request.suppressions->entries.count; i++) {
        const arc_dbg_suppression *entry = &self->request.suppressions->entries.items[i];
        const char *text =
            arc_dbg_text(self, arc_dbg_format(self, "%s:%s", entry->kind, entry->glob));
        *ARC_DBG_PUSH(self, self->report.suppressions) =
            (arc_dbg_suppression_use){text, entry->line, 0};
    }
    for (size_t i = 0; i < all.by_signature.all.count; i++)
        finish(self, all.by_signature.all.items[i]->value);
    if (self->report.findings.items)
        qsort(self->report.findings.items, self->report.findings.count, sizeof(void *), by_size);
}
