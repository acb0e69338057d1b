/* Chooses the groups that a report lists, and works out what each retains. Every object is
 * *charged* to the group of the nearest object that dominates it, or is it, and is in a chosen
 * group. So no byte is listed twice. */
#include "diag/analysis/grouping.h"

enum {
    /* A group is chosen if it and the groups below it have a share of the bytes or of the objects.
     * The share starts at a hundredth, and doubles until few enough groups have it. */
    FIRST_DIVISOR = 100,
    MOST_BY_SHARE = 24,

    MANY = 64,      /* objects, of which each may have a part */
    COLLECTION = 8, /* objects that one other holds, and that are chosen however small they are */
    MOST_PARTS = 8,
    MOST_MAKERS = 8
};

/* The objects of one site that are charged to one group. */
typedef struct tally {
    arc_dbg_group *group;
    uint32_t site;
    bool members; /* they are in the group, and not only retained by it */
    arc_dbg_bulk own;
} tally;

/* How the objects of one type that are charged to one group have changed. */
typedef struct shift {
    arc_dbg_group *group;
    uint32_t type; /* the number of its name */
    arc_dbg_bulk growth;
} shift;

typedef struct measure {
    arc_dbg_grouping grouping;
    arc_dbg_analysis *analysis;
    arc_dbg_usage *usage;
    bool *chosen;        /* for each group */
    uint64_t old_serial; /* objects up to this one were there in the earlier snapshot */
    arc_dbg_map tallies_by_key;
    ARC_DBG_VECTOR(tally *) tallies;
    arc_dbg_map shifts_by_key;
    ARC_DBG_VECTOR(shift *) shifts;
} measure;

static void add_bulk(arc_dbg_bulk *sum, arc_dbg_bulk more) {
    sum->objects += more.objects;
    sum->bytes += more.bytes;
}

static int most_first(arc_dbg_bulk a, arc_dbg_bulk b) {
    return a.bytes != b.bytes ? (a.bytes < b.bytes) - (a.bytes > b.bytes)
                              : (a.objects < b.objects) - (a.objects > b.objects);
}

static arc_dbg_bulk net_growth(const arc_dbg_group *group) {
    arc_dbg_bulk growth = arc_dbg_growth(group->retained);
    return (arc_dbg_bulk){growth.objects - group->moved.objects, growth.bytes - group->moved.bytes};
}

static int groups_by_growth(const void *first, const void *second) {
    const arc_dbg_group *a = *(arc_dbg_group *const *)first;
    const arc_dbg_group *b = *(arc_dbg_group *const *)second;
    int order = most_first(net_growth(a), net_growth(b));
    return order ? order : (a->number > b->number) - (a->number < b->number);
}

static int types_by_growth(const void *first, const void *second) {
    const arc_dbg_type_usage *a = first;
    const arc_dbg_type_usage *b = second;
    int order = most_first(arc_dbg_growth(a->own), arc_dbg_growth(b->own));
    return order ? order : strcmp(a->type, b->type);
}

static int tallies_by_bulk(const void *first, const void *second) {
    const tally *a = *(tally *const *)first;
    const tally *b = *(tally *const *)second;
    int order = most_first(a->own, b->own);
    return order ? order : (a->site > b->site) - (a->site < b->site);
}

static bool has_grown(const arc_dbg_bulk bulk[ARC_DBG_TIMES]) {
    return most_first(arc_dbg_growth(bulk), (arc_dbg_bulk){0}) < 0;
}

/* Whether the group is a part of its parent, as keys are of entries: it then has about as many
 * objects as the parent. */
static bool is_part(const arc_dbg_group *group) {
    int64_t count = group->own[ARC_DBG_NOW].objects;
    int64_t wholes = group->parent ? group->parent->own[ARC_DBG_NOW].objects : 0;
    return wholes > MANY && !group->shared && count < 2 * wholes && wholes < 2 * count;
}

static bool is_collection(const arc_dbg_group *group) {
    return group->own[ARC_DBG_NOW].objects >= COLLECTION &&
           group->parent->own[ARC_DBG_NOW].objects == 1;
}

static void choose_by_share(measure *self) {
    const arc_dbg_groups *groups = &self->grouping.groups;
    arc_dbg_bulk *weights = ARC_DBG_NEW(self->analysis, arc_dbg_bulk, groups->count);
    arc_dbg_bulk whole = {0};
    for (size_t i = groups->count; i--;) {
        const arc_dbg_group *group = groups->items[i];
        if (has_grown(group->own))
            add_bulk(&weights[i], arc_dbg_growth(group->own));
        add_bulk(group->parent ? &weights[group->parent->number] : &whole, weights[i]);
    }
    size_t count = SIZE_MAX;
    for (int64_t divisor = FIRST_DIVISOR; count > MOST_BY_SHARE && divisor > 1; divisor /= 2) {
        count = 0;
        for (size_t i = 0; i < groups->count; i++) {
            const arc_dbg_group *group = groups->items[i];
            self->chosen[i] = !is_part(group) && (weights[i].bytes > whole.bytes / divisor ||
                                                  weights[i].objects > whole.objects / divisor);
            count += self->chosen[i];
        }
    }
    /* A cycle is one row, however many types it passes through. */
    for (size_t i = 0; i < groups->count; i++) {
        const arc_dbg_group *group = groups->items[i];
        self->chosen[i] = !group->parent || (strcmp(group->holder, ARC_DBG_CYCLE_HOLDER) != 0 &&
                                             strcmp(group->holder, ARC_DBG_GARBAGE_HOLDER) != 0 &&
                                             (self->chosen[i] || is_collection(group)));
    }
}

static void choose(measure *self) {
    const arc_dbg_groups *groups = &self->grouping.groups;
    bool all = self->analysis->request.view == ARC_DBG_VIEW_PROFILE;
    self->chosen = ARC_DBG_NEW(self->analysis, bool, groups->count);
    if (!all && !self->usage->type) {
        choose_by_share(self);
        return;
    }
    for (size_t i = 0; i < groups->count; i++)
        self->chosen[i] = all || groups->items[i]->type == self->usage->type;
}

static void add_to_tally(measure *self, arc_dbg_group *group, uint32_t site, bool members,
                         arc_dbg_bulk more) {
    arc_dbg_analysis *analysis = self->analysis;
    uint64_t key = ((uint64_t)group->number << 32 | site) << 1 | members;
    tally *known = arc_dbg_map_get(&self->tallies_by_key, key);
    if (!known) {
        known = ARC_DBG_NEW(analysis, tally, 1);
        *known = (tally){group, site, members, {0}};
        *ARC_DBG_PUSH(analysis, self->tallies) = known;
        arc_dbg_require_memory(
            analysis, arc_dbg_map_put(&analysis->arena, &self->tallies_by_key, key, known));
    }
    add_bulk(&known->own, more);
}

static void add_to_shift(measure *self, arc_dbg_side *side, uint32_t object, arc_dbg_group *group,
                         arc_dbg_bulk bulk) {
    arc_dbg_analysis *analysis = self->analysis;
    uint32_t type =
        arc_dbg_name_of(&self->grouping, side, arc_dbg_type_name(side->graph.snapshot, object))
            ->number;
    uint64_t key = (uint64_t)group->number << 32 | type;
    shift *known = arc_dbg_map_get(&self->shifts_by_key, key);
    if (!known) {
        known = ARC_DBG_NEW(analysis, shift, 1);
        *known = (shift){group, type, {0}};
        *ARC_DBG_PUSH(analysis, self->shifts) = known;
        arc_dbg_require_memory(analysis,
                               arc_dbg_map_put(&analysis->arena, &self->shifts_by_key, key, known));
    }
    add_bulk(&known->growth,
             side->time == ARC_DBG_NOW ? bulk : (arc_dbg_bulk){-bulk.objects, -bulk.bytes});
}

/* What the groups have gained and lost of one type, in objects or in bytes. */
typedef struct flow {
    int64_t gained;
    int64_t lost;
} flow;

static void add_flow(flow *self, int64_t growth) {
    *(growth > 0 ? &self->gained : &self->lost) += growth > 0 ? growth : -growth;
}

static int64_t moved_part(flow all, int64_t growth) {
    if (growth <= 0)
        return 0;
    return all.lost >= all.gained
               ? growth
               : (int64_t)((double)growth * (double)all.lost / (double)all.gained);
}

/* What some groups have lost of a type is shared among those that have gained it, by their gains.
 */
static void find_what_moved(measure *self) {
    size_t names = self->grouping.names.all.count + 1;
    flow *objects = ARC_DBG_NEW(self->analysis, flow, names);
    flow *bytes = ARC_DBG_NEW(self->analysis, flow, names);
    for (size_t i = 0; i < self->shifts.count; i++) {
        const shift *next = self->shifts.items[i];
        add_flow(&objects[next->type], next->growth.objects);
        add_flow(&bytes[next->type], next->growth.bytes);
    }
    for (size_t i = 0; i < self->shifts.count; i++) {
        const shift *next = self->shifts.items[i];
        add_bulk(&next->group->moved,
                 (arc_dbg_bulk){moved_part(objects[next->type], next->growth.objects),
                                moved_part(bytes[next->type], next->growth.bytes)});
    }
}

static void charge_object(measure *self, arc_dbg_side *side, uint32_t index, uint32_t payer,
                          arc_dbg_bulk bulk) {
    if (payer == ARC_DBG_NONE)
        return;
    const arc_dbg_object *object = arc_dbg_object_at(&side->graph, index);
    arc_dbg_group *group = self->grouping.groups.items[payer];
    bool member = side->graph.nodes[index].mark == payer;
    add_bulk(&group->retained[side->time], bulk);
    if (self->usage->compared)
        add_to_shift(self, side, index, group, bulk);
    if (side->time == ARC_DBG_NOW && (!self->old_serial || object->serial > self->old_serial))
        add_to_tally(self, group, object->site, member, bulk);
}

/* Each object's dominator is replaced by the number of the group that it is charged to. An object
 * that only the holders together dominate is charged to its own, unless the question is a type. */
static void charge(measure *self, arc_dbg_side *side) {
    const arc_dbg_graph *graph = &side->graph;
    uint32_t *payers = side->dominators;
    for (uint32_t i = 0; i < graph->count; i++) {
        uint32_t object = graph->queue[i];
        uint32_t own = graph->nodes[object].mark;
        if (self->chosen[own] || (payers[object] == ARC_DBG_NONE && !self->usage->type))
            payers[object] = own;
        else if (payers[object] != ARC_DBG_NONE)
            payers[object] = payers[payers[object]];
    }
    for (uint32_t i = 0; i < graph->count; i++)
        charge_object(self, side, i, payers[i],
                      (arc_dbg_bulk){1, (int64_t)arc_dbg_object_at(graph, i)->size});
    for (size_t i = 0; i < graph->snapshot->extras.count; i++) {
        arc_dbg_extra_row row = graph->snapshot->extras.items[i];
        charge_object(self, side, row.object, payers[row.object],
                      (arc_dbg_bulk){0, (int64_t)row.bytes});
    }
}

static void add_part(measure *self, arc_dbg_group *group, const char *type, arc_dbg_bulk more) {
    size_t i = 0;
    while (i < group->parts.count && group->parts.items[i].type != type)
        i++;
    if (i == MOST_PARTS)
        return;
    if (i == group->parts.count)
        ARC_DBG_PUSH(self->analysis, group->parts)->type = type;
    add_bulk(&group->parts.items[i].own[ARC_DBG_NOW], more);
}

static void add_parts_and_makers(measure *self, arc_dbg_side *side) {
    arc_dbg_analysis *analysis = self->analysis;
    bool all = analysis->request.view == ARC_DBG_VIEW_PROFILE;
    if (self->tallies.count)
        qsort(self->tallies.items, self->tallies.count, sizeof(void *), tallies_by_bulk);
    for (size_t i = 0; i < self->tallies.count; i++) {
        const tally *next = self->tallies.items[i];
        arc_dbg_group *group = next->group;
        arc_dbg_string type = analysis->snapshot->sites.items[next->site].type;
        if (!has_grown(group->retained))
            continue;
        if (!next->members && (self->old_serial || !self->usage->compared)) {
            add_part(self, group, arc_dbg_name_of(&self->grouping, side, type)->bytes, next->own);
        } else if (next->members && (all || group->makers.count < MOST_MAKERS)) {
            arc_dbg_maker maker = {arc_dbg_frames_of(analysis, next->site), next->own};
            if (all || maker.frames.count)
                *ARC_DBG_PUSH(analysis, group->makers) = maker;
        }
    }
}

static void list_groups(measure *self) {
    arc_dbg_groups *listed = &self->usage->listed;
    for (size_t i = 0; i < self->grouping.groups.count; i++) {
        arc_dbg_group *group = self->grouping.groups.items[i];
        if (most_first(net_growth(group), (arc_dbg_bulk){0}) < 0)
            *ARC_DBG_PUSH(self->analysis, *listed) = group;
        if (group->parts.count)
            qsort(group->parts.items, group->parts.count, sizeof *group->parts.items,
                  types_by_growth);
    }
    if (listed->count)
        qsort(listed->items, listed->count, sizeof(void *), groups_by_growth);
}

static void list_types(measure *self) {
    arc_dbg_usage *usage = self->usage;
    arc_dbg_grouping *grouping = &self->grouping;
    size_t count = grouping->names.all.count;
    arc_dbg_type_usage *by_name = ARC_DBG_NEW(self->analysis, arc_dbg_type_usage, count);
    for (size_t i = 0; i < grouping->groups.count; i++) {
        const arc_dbg_group *group = grouping->groups.items[i];
        arc_dbg_type_usage *row = &by_name[arc_dbg_name(grouping, group->type)->number - 1];
        row->type = group->type;
        for (int time = 0; time < ARC_DBG_TIMES; time++) {
            add_bulk(&row->own[time], group->own[time]);
            add_bulk(&usage->total[time], group->own[time]);
            if (group->type == usage->type)
                add_bulk(&usage->of_type[time], group->own[time]);
        }
    }
    for (size_t i = 0; i < count; i++)
        if (has_grown(by_name[i].own))
            *ARC_DBG_PUSH(self->analysis, usage->types) = by_name[i];
    if (usage->types.count)
        qsort(usage->types.items, usage->types.count, sizeof *by_name, types_by_growth);
}

static void group_side(measure *self, arc_dbg_side *side) {
    side->dominators = arc_dbg_find_dominators(self->analysis, &side->graph);
    arc_dbg_group_objects(&self->grouping, side);
}

static arc_dbg_graph classified(arc_dbg_analysis *self, arc_dbg_snapshot *snapshot) {
    arc_dbg_graph own = self->graph;
    self->snapshot = snapshot;
    arc_dbg_classify(self);
    arc_dbg_find_components(self);
    arc_dbg_graph graph = self->graph;
    self->graph = own;
    self->snapshot = own.snapshot;
    return graph;
}

/* The highest serial number in the earlier snapshot, or 0 if serial numbers cannot tell the new
 * objects from the old. */
static uint64_t last_serial(const arc_dbg_snapshot *before, const arc_dbg_snapshot *now) {
    uint64_t last = 0;
    if (before->summary.release || now->summary.release || before->summary.pid != now->summary.pid)
        return 0;
    for (size_t i = 0; i < before->objects.count; i++)
        last = before->objects.items[i].serial > last ? before->objects.items[i].serial : last;
    return last;
}

void arc_dbg_measure_usage(arc_dbg_analysis *self) {
    const arc_dbg_request *request = &self->request;
    arc_dbg_usage *usage = ARC_DBG_NEW(self, arc_dbg_usage, 1);
    measure all = {.grouping = {.analysis = self}, .analysis = self, .usage = usage};
    usage->compared = request->earlier != NULL;
    usage->from_release = self->snapshot->summary.release;
    usage->resident[ARC_DBG_NOW] = (int64_t)self->snapshot->summary.resident;
    if (request->earlier)
        usage->resident[ARC_DBG_BEFORE] = (int64_t)request->earlier->summary.resident;
    usage->type = request->type ? arc_dbg_name(&all.grouping, request->type)->bytes : NULL;

    arc_dbg_side now = {.graph = self->graph, .time = ARC_DBG_NOW, .source = request->source};
    arc_dbg_side before = {.time = ARC_DBG_BEFORE};
    if (!request->source)
        arc_dbg_find_arrays(&all.grouping, self->snapshot);
    if (request->earlier)
        arc_dbg_find_arrays(&all.grouping, request->earlier);
    group_side(&all, &now);
    if (request->earlier) {
        before.graph = classified(self, request->earlier);
        group_side(&all, &before);
        all.old_serial = last_serial(request->earlier, self->snapshot);
    }
    choose(&all);
    charge(&all, &now);
    if (request->earlier)
        charge(&all, &before);
    find_what_moved(&all);
    add_parts_and_makers(&all, &now);
    list_groups(&all);
    list_types(&all);
    for (uint32_t i = 0; i < self->graph.count; i++)
        self->graph.nodes[i].mark = ARC_DBG_NONE;
    *(request->view == ARC_DBG_VIEW_PROFILE ? &self->report.profile : &self->report.usage) = usage;
}
