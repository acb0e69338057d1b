#include "diag/analysis/stages.h"

#ifdef __wasm__
/* There is no longjmp, so the analysis cannot be abandoned. */
#define RAN_OUT_OF_MEMORY(self) false

void arc_dbg_require_memory(arc_dbg_analysis *self, bool enough) {
    (void)self;
    if (enough)
        return;
    (void)fputs("arcrt: out of memory while looking for leaks\n", stderr);
    abort();
}
#else
#define RAN_OUT_OF_MEMORY(self) setjmp((self)->no_memory)

void arc_dbg_require_memory(arc_dbg_analysis *self, bool enough) {
    if (!enough)
        longjmp(self->no_memory, 1);
}
#endif

void *arc_dbg_need(arc_dbg_analysis *self, void *memory) {
    arc_dbg_require_memory(self, memory != NULL);
    return memory;
}

static void count_classes(arc_dbg_analysis *self) {
    arc_diag_counts *counts = &self->report.counts;
    size_t *const of_class[] = {
        [ARC_DBG_GARBAGE] = &counts->held_by_cycle,   [ARC_DBG_ROOTED] = &counts->rooted,
        [ARC_DBG_UNEXAMINED] = &counts->unexamined,   [ARC_DBG_OUTSTANDING] = &counts->outstanding,
        [ARC_DBG_COLLECTABLE] = &counts->collectable, [ARC_DBG_CYCLE] = &counts->cycle};
    for (uint32_t i = 0; i < self->graph.count; i++) {
        if (arc_dbg_serial(&self->graph, i) >= self->request.since) {
            ++*of_class[self->graph.nodes[i].class];
            counts->live++;
        }
    }
}

static bool make_report(arc_dbg_analysis *self) {
    if (RAN_OUT_OF_MEMORY(self))
        return false;
    const arc_dbg_snapshot *snapshot = self->snapshot;
    self->step_names = ARC_DBG_NEW(self, const char *, snapshot->steps.count);
    self->report.pid = snapshot->summary.pid;
    arc_dbg_classify(self);
    arc_dbg_find_components(self);
    if (self->request.explain) {
        arc_dbg_explain_holder(self);
        return true;
    }
    count_classes(self);
    arc_dbg_count_unread(self);
    arc_dbg_collect_findings(self);
    for (size_t i = 0; i < snapshot->problems.count; i++)
        *ARC_DBG_PUSH(self, self->report.problems) =
            arc_dbg_text_of(self, snapshot->problems.items[i]);
    if (self->request.view == ARC_DBG_VIEW_DEVTOOLS)
        arc_dbg_make_devtools_graph(self);
    else if (self->request.view != ARC_DBG_VIEW_NONE)
        arc_dbg_measure_usage(self);
    if (self->request.command)
        self->report.command = arc_dbg_text(self, self->request.command);
    self->report.skipped_scopes = self->request.exiting_thread != 0;
    self->report.no_lines = snapshot->summary.no_lines;
    self->report.no_hooks = snapshot->summary.no_hooks;
    self->report.has_stats = snapshot->summary.has_stats;
    self->report.stats = snapshot->summary.stats;
    return true;
}

static arc_dbg_report *analyze_once(arc_dbg_snapshot *snapshot, arc_dbg_request request) {
    arc_dbg_analysis *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    if (request.since <= snapshot->summary.fork_serial)
        request.since = snapshot->summary.fork_serial + 1;
    self->request = request;
    self->snapshot = snapshot;
    if (make_report(self))
        return &self->report;
    arc_dbg_report_free(&self->report);
    return NULL;
}

/* Whether a cycle in doubt is a leak does not matter if it would be excused. */
arc_dbg_report *arc_dbg_analyze(arc_dbg_snapshot *snapshot, arc_dbg_request request) {
    arc_dbg_report *report = analyze_once(snapshot, request);
    if (!report || !report->unread || report->has_leaks || report->problems.count ||
        !snapshot->summary.busy_threads || !(request.suppressions || request.baseline))
        return report;
    request.trusts_cycles = true;
    arc_dbg_report *other = analyze_once(snapshot, request);
    bool is_excused = other && !other->unread && !other->has_leaks;
    arc_dbg_report_free(is_excused ? report : other);
    return is_excused ? other : report;
}

void arc_dbg_report_free(arc_dbg_report *report) {
    arc_dbg_analysis *self = (arc_dbg_analysis *)report;
    if (!self)
        return;
    arc_dbg_arena_free_all(&self->tally.arena);
    arc_dbg_arena_free_all(&self->arena);
    free(self);
}
