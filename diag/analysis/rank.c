/* The verdict on each finding, and the two orders of a report: JSON's, and the one that people see.
 */
#include "diag/analysis/stages.h"

void arc_dbg_add_reach(arc_dbg_reach *sum, const arc_dbg_reach *more) {
    arc_dbg_reach before = *sum;
    if (!before.reachable || (more->over_retained && !before.over_retained))
        *sum = *more;
    sum->lost = before.lost + more->lost;
    sum->reachable = before.reachable + more->reachable;
    sum->over_retained = before.over_retained + more->over_retained;
    sum->failing = before.failing + more->failing;
}

static int most_first(uint64_t a, uint64_t b) {
    return (a < b) - (a > b);
}

static int by_own_bytes(const void *first, const void *second) {
    const arc_dbg_finding *a = *(arc_dbg_finding *const *)first;
    const arc_dbg_finding *b = *(arc_dbg_finding *const *)second;
    return a->bytes != b->bytes ? most_first(a->bytes, b->bytes)
                                : strcmp(a->suppression, b->suppression);
}

static int by_urgency(const void *first, const void *second) {
    const arc_dbg_finding *a = *(arc_dbg_finding *const *)first;
    const arc_dbg_finding *b = *(arc_dbg_finding *const *)second;
    int order = arc_dbg_reach_rank(&a->reach) - arc_dbg_reach_rank(&b->reach);
    order = order ? order : most_first(a->kept, b->kept);
    return order ? order : strcmp(a->suppression, b->suppression);
}

static int stacks_by_urgency(const void *first, const void *second) {
    const arc_dbg_stack *a = *(arc_dbg_stack *const *)first;
    const arc_dbg_stack *b = *(arc_dbg_stack *const *)second;
    int order = arc_dbg_reach_rank(&a->reach) - arc_dbg_reach_rank(&b->reach);
    order = order ? order : most_first(a->kept, b->kept);
    return order ? order : most_first(b->number, a->number);
}

static int by_objects(const void *first, const void *second) {
    const arc_dbg_held *a = first;
    const arc_dbg_held *b = second;
    return a->objects != b->objects ? most_first(a->objects, b->objects) : strcmp(a->type, b->type);
}

/* Sets the finding's totals from its stacks. */
static void sum_up(arc_dbg_finding *finding) {
    finding->instances = finding->objects = finding->bytes = finding->kept = 0;
    finding->reach = (arc_dbg_reach){0};
    for (size_t i = 0; i < finding->stacks.count; i++) {
        const arc_dbg_stack *stack = finding->stacks.items[i];
        finding->instances += stack->instances;
        finding->objects += stack->objects;
        finding->bytes += stack->bytes;
        finding->kept += stack->kept;
        arc_dbg_add_reach(&finding->reach, &stack->reach);
    }
}

static arc_dbg_stack *without_what_is_in_use(arc_dbg_analysis *self, const arc_dbg_stack *stack) {
    arc_dbg_stack *rest = ARC_DBG_NEW(self, arc_dbg_stack, 1);
    *rest = *stack;
    rest->instances -= stack->in_use.instances;
    rest->objects -= stack->in_use.objects;
    rest->kept -= stack->in_use.kept;
    rest->reach.reachable -= stack->in_use.instances;
    rest->reach.holder = rest->reach.reachable ? rest->reach.holder : NULL;
    rest->in_use = (arc_dbg_share){0};
    return rest;
}

/* The finding as people see it. It may have no stacks. */
static arc_dbg_finding *shown_part_of(arc_dbg_analysis *self, const arc_dbg_finding *finding) {
    arc_dbg_finding *shown = ARC_DBG_NEW(self, arc_dbg_finding, 1);
    *shown = *finding;
    shown->stacks = (arc_dbg_stacks){0};
    for (size_t i = 0; i < finding->stacks.count; i++) {
        const arc_dbg_stack *stack = finding->stacks.items[i];
        if (arc_dbg_is_excused(stack)) {
            shown->excused += stack->instances;
            continue;
        }
        arc_dbg_add_share(&self->report.in_use, stack->in_use);
        if (!arc_dbg_is_all_in_use(stack))
            *ARC_DBG_PUSH(self, shown->stacks) = without_what_is_in_use(self, stack);
    }
    if (shown->stacks.count > 1)
        qsort(shown->stacks.items, shown->stacks.count, sizeof(void *), stacks_by_urgency);
    sum_up(shown);
    if (shown->excused)
        shown->holds.count = shown->examples.count = 0;
    return shown;
}

static void conclude(arc_dbg_analysis *self, arc_dbg_finding *finding) {
    if (finding->holds.items)
        qsort(finding->holds.items, finding->holds.count, sizeof(arc_dbg_held), by_objects);
    if (finding->holds.count > ARC_DBG_MAX_HELD)
        finding->holds.count = ARC_DBG_MAX_HELD;
    qsort(finding->stacks.items, finding->stacks.count, sizeof(void *), stacks_by_urgency);
    arc_dbg_tell_stacks_apart(self, finding);
    sum_up(finding);
    finding->suppressed = true;
    for (size_t i = 0; i < finding->stacks.count; i++)
        finding->suppressed &= finding->stacks.items[i]->suppressed;

    arc_dbg_finding *shown = shown_part_of(self, finding);
    finding->baselined = !finding->suppressed && shown->excused == finding->instances;
    finding->is_leak = shown->is_leak = shown->reach.failing > 0;
    self->report.has_leaks |= finding->is_leak;
    if (shown->stacks.count)
        *ARC_DBG_PUSH(self, self->report.shown) = shown;
}

void arc_dbg_rank(arc_dbg_analysis *self) {
    arc_dbg_report *report = &self->report;
    for (size_t i = 0; i < report->findings.count; i++)
        conclude(self, report->findings.items[i]);
    if (report->findings.items)
        qsort(report->findings.items, report->findings.count, sizeof(void *), by_own_bytes);
    if (report->shown.items)
        qsort(report->shown.items, report->shown.count, sizeof(void *), by_urgency);
}
