/* Which stacks of a report's findings the suppressions and the baseline excuse. */
#include "diag/analysis/stages.h"

static bool applies(const arc_dbg_suppression *entry, const char *kind,
                    const arc_dbg_stack *stack) {
    return (arc_dbg_suppression_matches(entry, kind, stack->signature) ||
            (stack->former && arc_dbg_suppression_matches(entry, "outstanding", stack->former))) &&
           arc_dbg_suppression_matches_stack(entry, stack->frames);
}

/* An entry whose greatest count is exceeded suppresses nothing. */
static void apply_entry(arc_dbg_analysis *self, const arc_dbg_suppression *entry) {
    arc_dbg_suppression_use use = {
        arc_dbg_text(self,
                     arc_dbg_format(self, "%s%s:%s", entry->kind, entry->conditions, entry->glob)),
        entry->line, 0};
    arc_dbg_stacks matched = {0};
    size_t instances = 0;
    for (size_t i = 0; i < self->report.findings.count; i++) {
        const arc_dbg_finding *finding = self->report.findings.items[i];
        size_t before = matched.count;
        for (size_t k = 0; k < finding->stacks.count; k++) {
            if (applies(entry, finding->kind, finding->stacks.items[k])) {
                *ARC_DBG_PUSH(self, matched) = finding->stacks.items[k];
                instances += finding->stacks.items[k]->instances;
            }
        }
        use.findings += matched.count > before;
    }
    for (size_t i = 0; i < matched.count; i++) {
        if (instances <= entry->most)
            matched.items[i]->suppressed = true;
        else
            matched.items[i]->excess =
                arc_dbg_format(self, "the suppression on line %zu allows %zu, but matches %zu",
                               entry->line, entry->most, instances);
    }
    arc_dbg_arena_free(&self->arena, matched.items);
    *ARC_DBG_PUSH(self, self->report.suppressions) = use;
}

/* What the baseline has of a cycle under its former name, or NULL. The same objects may have been
 * split into instances in another way, so it has grown only if both counts have. */
static const arc_dbg_amount *former_amount(arc_dbg_analysis *self, const arc_dbg_stack *stack) {
    arc_dbg_stack former = {.frames = stack->frames, .signature = stack->former};
    return stack->former
               ? arc_dbg_baseline_find(
                     self->request.baseline,
                     arc_dbg_need(self, arc_dbg_baseline_key(&self->arena, "outstanding", &former)))
               : NULL;
}

static void compare(arc_dbg_analysis *self, arc_dbg_stack *stack, const char *key) {
    const arc_dbg_amount *found = arc_dbg_baseline_find(&self->tally, key);
    const arc_dbg_amount *known = arc_dbg_baseline_find(self->request.baseline, key);
    const arc_dbg_amount *former = known ? NULL : former_amount(self, stack);
    if (former && (found->instances <= former->instances || found->objects <= former->objects)) {
        stack->baselined = true;
        return;
    }
    known = known ? known : former;
    if (!known)
        stack->excess = stack->excess ? stack->excess : "new: the baseline does not have it";
    else if (found->instances > known->instances)
        stack->excess = arc_dbg_format(self, "grown: the baseline has %zu, and this run %zu",
                                       known->instances, found->instances);
    else if (found->objects > known->objects)
        stack->excess =
            arc_dbg_format(self, "grown: the baseline has %zu objects, and this run %zu",
                           known->objects, found->objects);
    else
        stack->baselined = true;
}

void arc_dbg_excuse(arc_dbg_analysis *self) {
    const arc_dbg_request *request = &self->request;
    for (size_t i = 0; request->suppressions && i < request->suppressions->entries.count; i++)
        apply_entry(self, &request->suppressions->entries.items[i]);
    if (!request->baseline && !request->accept_all)
        return;
    arc_dbg_require_memory(self, arc_dbg_baseline_tally(&self->tally, &self->report));
    for (size_t i = 0; i < self->report.findings.count; i++) {
        const arc_dbg_finding *finding = self->report.findings.items[i];
        for (size_t k = 0; k < finding->stacks.count; k++) {
            arc_dbg_stack *stack = finding->stacks.items[k];
            if (stack->suppressed || !stack->reach.failing)
                continue;
            stack->baselined = request->accept_all;
            if (!request->accept_all)
                compare(
                    self, stack,
                    arc_dbg_need(self, arc_dbg_baseline_key(&self->arena, finding->kind, stack)));
        }
    }
}
