/* Sorts the objects into groups, by a breadth-first search from the seeds. */
#include "diag/analysis/grouping.h"

enum {
    /* A graph of many types can have a path for each object. Past this many groups, or past
     * ARC_DBG_MAX_DEPTH, a new path keeps only its start and its last step. */
    MOST_GROUPS = 1 << 15,
    RECENT = 1 << 10
};

/* Where a step leads from a group, for a target that was made at a site. */
typedef struct move {
    const arc_dbg_group *from;
    uint32_t step;
    uint32_t site;
    arc_dbg_group *to;
} move;

typedef struct search {
    arc_dbg_seeder seeder;
    arc_dbg_grouping *grouping;
    arc_dbg_side *side;
    uint32_t queued;
    uint32_t done;
    const char **steps; /* the name of each, once it is known */
    move *recent;
} search;

static const char *step_name(search *self, uint32_t step) {
    const arc_dbg_snapshot *snapshot = self->side->graph.snapshot;
    arc_dbg_step_row row = snapshot->steps.items[step];
    if (!self->steps[step])
        self->steps[step] =
            arc_dbg_name(self->grouping, arc_dbg_format(self->grouping->analysis, "%s.%s",
                                                        arc_dbg_string_at(snapshot, row.type),
                                                        arc_dbg_string_at(snapshot, row.field)))
                ->bytes;
    return self->steps[step];
}

static const char *type_name(search *self, uint32_t object) {
    return arc_dbg_name_of(self->grouping, self->side,
                           arc_dbg_type_name(self->side->graph.snapshot, object))
        ->bytes;
}

/* The group with the model's path. NULL if there is none, and `may_add` is false. */
static arc_dbg_group *group_like(arc_dbg_grouping *self, arc_dbg_group model, bool may_add) {
    arc_dbg_analysis *analysis = self->analysis;
    const uintptr_t key[] = {(uintptr_t)model.parent, (uintptr_t)model.holder,
                             (uintptr_t)model.step, (uintptr_t)model.type, model.cut};
    arc_dbg_atom *atom = arc_dbg_find_atom(&self->by_path, key, sizeof key);
    if (atom || !may_add)
        return atom ? atom->value : NULL;
    arc_dbg_group *added = ARC_DBG_NEW(analysis, arc_dbg_group, 1);
    *added = model;
    added->number = (uint32_t)self->groups.count;
    added->depth = model.parent ? model.parent->depth + 1 : 0;
    *ARC_DBG_PUSH(analysis, self->groups) = added;
    atom =
        arc_dbg_need(analysis, arc_dbg_intern(&analysis->arena, &self->by_path, key, sizeof key));
    atom->value = added;
    return added;
}

/* A path repeats when it comes to the type that it leaves, or takes two steps that it has taken
 * before. One step would not do: a table within a table's value is no repeat of the outer one. */
static const arc_dbg_group *repeated_group(const arc_dbg_group *from, const char *step,
                                           const char *type) {
    if (from->type == type)
        return from;
    for (const arc_dbg_group *at = from; at->parent; at = at->parent)
        if (at->step == step && at->type == type && at->parent->step == from->step)
            return at;
    return NULL;
}

static void add_link(arc_dbg_group *group, const char *step) {
    for (size_t i = 0; i < group->link_count; i++)
        if (group->links[i] == step)
            return;
    if (group->link_count < ARC_DBG_MAX_LINKS)
        group->links[group->link_count++] = step;
}

static arc_dbg_group *follow(arc_dbg_grouping *self, const arc_dbg_group *from, const char *step,
                             const char *type) {
    const arc_dbg_group *repeated = repeated_group(from, step, type);
    if (repeated) {
        arc_dbg_group *group = self->groups.items[repeated->number];
        if (repeated == from) {
            add_link(group, step);
            return group;
        }
        add_link(group, from->step);
        add_link(group, step);
        return group;
    }
    arc_dbg_group model = {.parent = from, .holder = from->holder, .step = step, .type = type};
    arc_dbg_group *group = group_like(
        self, model, self->groups.count < MOST_GROUPS && from->depth < ARC_DBG_MAX_DEPTH);
    if (group)
        return group;
    while (model.parent->parent)
        model.parent = model.parent->parent;
    model.cut = model.parent != from;
    return group_like(self, model, true);
}

static void enter(search *self, uint32_t object, arc_dbg_group *group) {
    arc_dbg_graph *graph = &self->side->graph;
    graph->nodes[object].mark = group->number;
    graph->queue[self->queued++] = object;
    group->own[self->side->time].objects++;
    group->own[self->side->time].bytes += (int64_t)arc_dbg_object_at(graph, object)->size;
}

static void take_seed(arc_dbg_seeder *seeder, uint32_t seed) {
    search *self = (search *)seeder;
    if (self->side->graph.nodes[seed].mark != ARC_DBG_NONE)
        return;
    arc_dbg_group model = {.holder = arc_dbg_holder_name(self->grouping, self->side, seed)->bytes,
                           .type = type_name(self, seed)};
    enter(self, seed, group_like(self->grouping, model, true));
}

static arc_dbg_group *destination(search *self, const arc_dbg_group *from, arc_dbg_edge edge) {
    uint32_t site = arc_dbg_object_at(&self->side->graph, edge.target)->site;
    move *known =
        &self->recent[arc_dbg_mix(from->number, (uint64_t)edge.step << 32 | site) % RECENT];
    if (known->from != from || known->step != edge.step || known->site != site)
        *known = (move){
            from, edge.step, site,
            follow(self->grouping, from, step_name(self, edge.step), type_name(self, edge.target))};
    return known->to;
}

/* An object that its parent on the shortest path does not dominate has another path too. */
static void spread(arc_dbg_seeder *seeder) {
    search *self = (search *)seeder;
    const arc_dbg_graph *graph = &self->side->graph;
    while (self->done < self->queued) {
        uint32_t object = graph->queue[self->done++];
        const arc_dbg_group *from = self->grouping->groups.items[graph->nodes[object].mark];
        ARC_DBG_EACH_EDGE (edge, graph, object) {
            if (graph->nodes[edge->target].mark != ARC_DBG_NONE)
                continue;
            arc_dbg_group *group = destination(self, from, *edge);
            enter(self, edge->target, group);
            group->shared +=
                self->side->time == ARC_DBG_NOW && self->side->dominators[edge->target] != object;
        }
    }
}

static bool is_way_in(const arc_dbg_group *group, const char *step) {
    bool found = step == group->step;
    for (size_t i = 0; i < group->link_count; i++)
        found |= step == group->links[i];
    return found;
}

/* An edge from an object that the target dominates keeps nothing alive. The search for that goes
 * only as far as back pointers usually do. */
static bool points_back(const uint32_t *dominators, uint32_t source, uint32_t target) {
    for (int i = 0; i < 4 && source != ARC_DBG_NONE; i++, source = dominators[source])
        if (source == target)
            return true;
    return false;
}

static void name_other_paths(search *self) {
    const arc_dbg_graph *graph = &self->side->graph;
    const uint32_t *dominators = self->side->dominators;
    size_t wanted = 0;
    for (size_t i = 0; i < self->grouping->groups.count; i++)
        wanted += self->grouping->groups.items[i]->shared > 0;
    for (uint32_t i = 0; wanted && i < graph->count; i++) {
        ARC_DBG_EACH_EDGE (edge, graph, i) {
            arc_dbg_group *group = self->grouping->groups.items[graph->nodes[edge->target].mark];
            if (!group->shared || group->shared_by || dominators[edge->target] == i ||
                is_way_in(group, step_name(self, edge->step)) ||
                points_back(dominators, i, edge->target))
                continue;
            group->shared_by = step_name(self, edge->step);
            wanted--;
        }
    }
}

void arc_dbg_group_objects(arc_dbg_grouping *self, arc_dbg_side *side) {
    const arc_dbg_snapshot *snapshot = side->graph.snapshot;
    search all = {.seeder = {take_seed, spread},
                  .grouping = self,
                  .side = side,
                  .steps = ARC_DBG_NEW(self->analysis, const char *, snapshot->steps.count),
                  .recent = ARC_DBG_NEW(self->analysis, move, RECENT)};
    arc_dbg_each_seed(&side->graph, &all.seeder);
    for (size_t i = 0; i < snapshot->extras.count; i++) {
        arc_dbg_extra_row row = snapshot->extras.items[i];
        self->groups.items[side->graph.nodes[row.object].mark]->own[side->time].bytes +=
            (int64_t)row.bytes;
    }
    if (side->time == ARC_DBG_NOW)
        name_other_paths(&all);
}
