/* From classified nodes to findings. An instance is one component of cycle nodes, or one node held
 * from outside, together with what it is the first to reach. Instances with one signature are one
 * finding. */
#include "diag/analysis.h"

#include "diag/state.h"

typedef struct instance {
    uint32_t oldest; /* of its core: the component, or the one node */
    uint32_t core;   /* the queue holds the core, and then the rest */
    uint32_t size;
} instance;

/* A finding while it is being gathered. */
typedef struct group {
    diag_finding finding;
    uint32_t oldest;
    diag_map held; /* by type name, which Debug keeps one copy of */
} group;

typedef struct collector {
    diag_analysis *analysis;
    diag_atoms by_signature;
    diag_atoms by_steps;
    diag_map by_site;
    DIAG_VECTOR(uint32_t) steps;
    uint32_t *step_seen; /* for each step, the last component that had it, plus one */
} collector;

static uint64_t serial_of(const diag_graph *graph, uint32_t node) {
    return graph->nodes[node].record->serial;
}

/* Adds to the instance what its nodes reach: its component, or else what is held. */
static void gather(diag_graph *graph, instance *found, uint32_t component) {
    for (uint32_t next = 0; next < found->size; next++) {
        diag_class class = graph->nodes[graph->queue[next]].class == DIAG_OUTSTANDING
                               ? DIAG_OUTSTANDING
                               : DIAG_GARBAGE;
        DIAG_EACH_EDGE (edge, graph, graph->queue[next]) {
            diag_node *target = &graph->nodes[edge->target];
            bool belongs = component != DIAG_NONE
                               ? target->component == component
                               : target->class == class && !diag_held_from_outside(target);
            if (belongs && target->mark == DIAG_NONE) {
                target->mark = 0;
                graph->queue[found->size++] = edge->target;
            }
        }
    }
}

static instance instance_at(diag_graph *graph, uint32_t start) {
    instance found = {start, 1, 1};
    graph->queue[0] = start;
    graph->nodes[start].mark = 0;
    if (graph->nodes[start].class == DIAG_CYCLE)
        gather(graph, &found, graph->nodes[start].component);
    found.core = found.size;
    for (uint32_t i = 1; i < found.core; i++)
        if (serial_of(graph, graph->queue[i]) < serial_of(graph, found.oldest))
            found.oldest = graph->queue[i];
    gather(graph, &found, DIAG_NONE);
    return found;
}

static group *group_named(collector *self, const char *kind, const char *signature) {
    diag_analysis *analysis = self->analysis;
    const char *line = diag_need(analysis, diag_suppression_for(&analysis->arena, kind, signature));
    const char *key = diag_format(analysis, "%s:%s", kind, signature);
    diag_atom *atom =
        diag_need(analysis, diag_intern(&analysis->arena, &self->by_signature, key, strlen(key)));
    if (!atom->value) {
        group *added = DIAG_NEW(analysis, group, 1);
        added->finding = (diag_finding){.kind = kind, .signature = signature, .suppression = line};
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
    diag_analysis *analysis = self->analysis;
    size_t count = self->steps.count;
    const char **names = DIAG_NEW(analysis, const char *, count);
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        names[i] = diag_step_name(analysis, self->steps.items[i]);
        size += strlen(names[i]) + 1;
    }
    qsort(names, count, sizeof *names, by_text);
    char *signature = DIAG_NEW(analysis, char, size);
    char *end = signature;
    for (size_t i = 0; i < count; i++)
        end = stpcpy(stpcpy(end, i ? "," : ""), names[i]);
    return signature;
}

static group *group_of_cycle(collector *self, instance found) {
    diag_analysis *analysis = self->analysis;
    const diag_graph *graph = &analysis->graph;
    uint32_t component = graph->nodes[found.oldest].component;
    self->steps.count = 0;
    for (uint32_t i = 0; i < found.core; i++) {
        DIAG_EACH_EDGE (edge, graph, graph->queue[i]) {
            if (graph->nodes[edge->target].component == component &&
                self->step_seen[edge->step] != component + 1) {
                self->step_seen[edge->step] = component + 1;
                *DIAG_PUSH(analysis, self->steps) = edge->step;
            }
        }
    }
    uint32_t *steps = diag_need(analysis, self->steps.items);
    qsort(steps, self->steps.count, sizeof *steps, by_number);
    diag_atom *atom = diag_need(analysis, diag_intern(&analysis->arena, &self->by_steps, steps,
                                                      self->steps.count * sizeof *steps));
    if (!atom->value)
        atom->value = group_named(self, "cycle", join_steps(self));
    return atom->value;
}

static group *group_of_outstanding(collector *self, const diag_record *record) {
    diag_analysis *analysis = self->analysis;
    group *known = diag_map_get(&self->by_site, record->site);
    if (known)
        return known;
    diag_frames frames = diag_frames_of(analysis, record->site);
    const char *signature =
        diag_format(analysis, "%s@%s", diag_text(analysis, diag_record_type(record)->name),
                    frames.count ? frames.items[0].function : "?");
    known = group_named(self, "outstanding", signature);
    return diag_need(analysis, diag_map_put(&analysis->arena, &self->by_site, record->site, known)
                                   ? known
                                   : NULL);
}

static diag_texts labels_of(diag_analysis *self, instance found) {
    diag_texts labels = {0};
    for (uint32_t i = 0; i < found.core && i < DIAG_MAX_MEMBERS; i++) {
        const char *label = diag_label(self, self->graph.queue[i]);
        if (label)
            *DIAG_PUSH(self, labels) = label;
    }
    return labels;
}

static void count_held(diag_analysis *self, group *into, const diag_record *record) {
    const char *type = diag_record_type(record)->name;
    diag_held *held = diag_map_get(&into->held, (uintptr_t)type);
    if (!held) {
        held = DIAG_NEW(self, diag_held, 1);
        held->type = diag_text(self, type);
        diag_need(self,
                  diag_map_put(&self->arena, &into->held, (uintptr_t)type, held) ? held : NULL);
    }
    held->objects++;
}

/* The labels of the oldest instance so far are kept first, and only it may push out others. */
static void add_example(diag_analysis *self, group *into, instance found, bool oldest) {
    diag_finding *finding = &into->finding;
    if (!oldest && finding->examples.count == DIAG_MAX_EXAMPLES)
        return;
    diag_texts labels = labels_of(self, found);
    if (labels.count == 0)
        return;
    diag_texts *place = finding->examples.count < DIAG_MAX_EXAMPLES
                            ? DIAG_PUSH(self, finding->examples)
                            : finding->examples.items;
    *place = finding->examples.items[0];
    *(oldest ? finding->examples.items : place) = labels;
}

static void add_instance(collector *self, uint32_t start) {
    diag_analysis *analysis = self->analysis;
    diag_graph *graph = &analysis->graph;
    instance found = instance_at(graph, start);
    bool young = false;
    for (uint32_t i = 0; i < found.size && !young; i++)
        young = serial_of(graph, graph->queue[i]) >= analysis->request.since;
    if (!young)
        return;
    group *into = graph->nodes[start].class == DIAG_CYCLE
                      ? group_of_cycle(self, found)
                      : group_of_outstanding(self, graph->nodes[start].record);
    bool oldest = into->finding.instances++ == 0 ||
                  serial_of(graph, found.oldest) < serial_of(graph, into->oldest);
    into->oldest = oldest ? found.oldest : into->oldest;
    into->finding.objects += found.size;
    for (uint32_t i = 0; i < found.size; i++) {
        const diag_record *record = graph->nodes[graph->queue[i]].record;
        into->finding.bytes += diag_size(record);
        if (i >= found.core)
            count_held(analysis, into, record);
    }
    if (analysis->request.detailed)
        add_example(analysis, into, found, oldest);
}

static int by_objects(const void *first, const void *second) {
    const diag_held *a = first;
    const diag_held *b = second;
    return a->objects != b->objects ? (a->objects < b->objects ? 1 : -1) : strcmp(a->type, b->type);
}

static void finish(diag_analysis *self, group *gathered) {
    diag_finding *finding = &gathered->finding;
    for (size_t i = 0; i < diag_suppressed.entries.count; i++) {
        if (diag_suppression_matches(&diag_suppressed.entries.items[i], finding->kind,
                                     finding->signature)) {
            self->report.suppressions.items[i].findings++;
            finding->suppressed = true;
        }
    }
    bool is_cycle = self->graph.nodes[gathered->oldest].class == DIAG_CYCLE;
    finding->is_leak = !finding->suppressed && (is_cycle || self->request.occasion == DIAG_VERDICT);
    self->report.has_leaks |= finding->is_leak;
    *DIAG_PUSH(self, self->report.findings) = finding;

    for (size_t i = 0; i < gathered->held.capacity; i++)
        if (gathered->held.pairs[i].value)
            *DIAG_PUSH(self, finding->holds) = *(diag_held *)gathered->held.pairs[i].value;
    if (finding->holds.items)
        qsort(finding->holds.items, finding->holds.count, sizeof(diag_held), by_objects);
    if (finding->holds.count > DIAG_MAX_HELD)
        finding->holds.count = DIAG_MAX_HELD;
    if (self->request.detailed)
        diag_trace(self, finding, gathered->oldest);
}

static int by_size(const void *first, const void *second) {
    const diag_finding *a = *(diag_finding *const *)first;
    const diag_finding *b = *(diag_finding *const *)second;
    return a->bytes != b->bytes ? (a->bytes < b->bytes ? 1 : -1)
                                : strcmp(a->suppression, b->suppression);
}

void diag_collect_findings(diag_analysis *self) {
    diag_graph *graph = &self->graph;
    collector all = {.analysis = self,
                     .step_seen = DIAG_NEW(self, uint32_t, self->names.all.count + 1)};
    bool with_outstanding = self->request.detailed && self->request.occasion != DIAG_WATCH;
    for (uint32_t i = 0; i < graph->count; i++) {
        const diag_node *node = &graph->nodes[i];
        if (node->class == DIAG_CYCLE ? node->mark == DIAG_NONE
                                      : with_outstanding && node->class == DIAG_OUTSTANDING &&
                                            diag_held_from_outside(node))
            add_instance(&all, i);
    }
    for (uint32_t i = 0; i < graph->count; i++)
        graph->nodes[i].mark = DIAG_NONE;

    for (size_t i = 0; i < diag_suppressed.entries.count; i++) {
        const diag_suppression *entry = &diag_suppressed.entries.items[i];
        const char *text = diag_text(self, diag_format(self, "%s:%s", entry->kind, entry->glob));
        *DIAG_PUSH(self, self->report.suppressions) = (diag_suppression_use){text, entry->line, 0};
    }
    for (size_t i = 0; i < all.by_signature.all.count; i++)
        finish(self, all.by_signature.all.items[i]->value);
    if (self->report.findings.items)
        qsort(self->report.findings.items, self->report.findings.count, sizeof(void *), by_size);
}
