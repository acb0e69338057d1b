/* From version 1 of the JSON back to a report. Members that were added to it later may be absent.
 */
#include "diag/cli/cli.h"
#include "diag/cli/merge.h"
#include "diag/report/report.h"

typedef struct reader {
    arc_dbg_analysis *into;
    const char *bad_member; /* the first that was missing or of the wrong type */
} reader;

typedef enum need {
    OPTIONAL,
    REQUIRED
} need;

static void require(reader *self, bool holds, const char *name) {
    if (!holds && !self->bad_member)
        self->bad_member = name;
}

/* NULL if the member is absent or null. */
static const json_t *member(reader *self, const json_t *object, const char *name, json_type type,
                            need needed) {
    const json_t *value = json_object_get(object, name);
    bool fits = value && json_typeof(value) == type;
    require(self, fits || (!needed && (!value || json_is_null(value))), name);
    return fits ? value : NULL;
}

static const char *copy_of(reader *self, const char *text) {
    return arc_dbg_atom_for(self->into, &self->into->names, text ? text : "")->bytes;
}

static const char *text(reader *self, const json_t *object, const char *name, need needed) {
    const char *value = json_string_value(member(self, object, name, JSON_STRING, needed));
    return value || needed ? copy_of(self, value) : NULL;
}

static uint64_t wide_count(reader *self, const json_t *object, const char *name, need needed) {
    json_int_t value = json_integer_value(member(self, object, name, JSON_INTEGER, needed));
    require(self, value >= 0, name);
    return (uint64_t)value;
}

/* Counts of objects fit in size_t, though counts of bytes may not. */
static size_t count(reader *self, const json_t *object, const char *name, need needed) {
    return (size_t)wide_count(self, object, name, needed);
}

static bool truth(reader *self, const json_t *object, const char *name, need needed) {
    const json_t *value = json_object_get(object, name);
    require(self, json_is_boolean(value) || (!value && !needed), name);
    return json_is_true(value);
}

#define EACH_ITEM(item, array)                                                                     \
    for (size_t item##_index = 0, item##_count = json_array_size(array), item##_once = 1;          \
         item##_once; item##_once = 0)                                                             \
        for (const json_t *item;                                                                   \
             item##_index < item##_count && (item = json_array_get(array, item##_index));          \
             item##_index++)

#define EACH_IN(item, self, object, name)                                                          \
    EACH_ITEM (item, member(self, object, name, JSON_ARRAY, REQUIRED))

static arc_dbg_texts read_texts(reader *self, const json_t *array, const char *name) {
    arc_dbg_texts texts = {0};
    require(self, json_is_array(array), name);
    EACH_ITEM (item, array) {
        require(self, json_is_string(item), name);
        *ARC_DBG_PUSH(self->into, texts) = copy_of(self, json_string_value(item));
    }
    return texts;
}

static arc_dbg_frames read_frames(reader *self, const json_t *object, const char *name) {
    arc_dbg_frames frames = {0};
    EACH_IN (frame, self, object, name) {
        const char *offset = text(self, frame, "offset", OPTIONAL);
        *ARC_DBG_PUSH(self->into, frames) =
            (arc_dbg_frame){.function = text(self, frame, "function", REQUIRED),
                            .path = text(self, frame, "path", REQUIRED),
                            .file = text(self, frame, "file", REQUIRED),
                            .line = (int)count(self, frame, "line", REQUIRED),
                            .directory = text(self, frame, "directory", OPTIONAL),
                            .module = text(self, frame, "module", OPTIONAL),
                            .offset = offset ? strtoull(offset, NULL, 16) : 0};
    }
    return frames;
}

static arc_dbg_ledger read_history(reader *self, const json_t *object) {
    arc_dbg_ledger ledger = {0};
    EACH_IN (entry, self, object, "history") {
        const char *event = text(self, entry, "event", REQUIRED);
        bool known = false;
        for (int change = 0; change <= ARC_DBG_RELEASED_BY_FIELD; change++)
            known |= strcmp(event, arc_dbg_change_name((arc_dbg_change)change)) == 0;
        require(self, known, "event");
        *ARC_DBG_PUSH(self->into, ledger) = (arc_dbg_balance){
            .what = event,
            .times = json_integer_value(member(self, entry, "change", JSON_INTEGER, REQUIRED)),
            .left = json_integer_value(member(self, entry, "unbalanced", JSON_INTEGER, REQUIRED)),
            .at = read_frames(self, entry, "at"),
            .guessed = truth(self, entry, "guessed", OPTIONAL),
            .candidate = truth(self, entry, "candidate", OPTIONAL)};
    }
    return ledger;
}

static arc_dbg_reach read_reach(reader *self, const json_t *object) {
    arc_dbg_reach reach = {.lost = count(self, object, "lost", OPTIONAL),
                           .reachable = count(self, object, "reachable", OPTIONAL),
                           .over_retained = count(self, object, "over_retained", OPTIONAL),
                           .failing = count(self, object, "failing_instances", OPTIONAL)};
    const json_t *holder =
        member(self, object, "holder", JSON_OBJECT, reach.reachable ? REQUIRED : OPTIONAL);
    if (holder) {
        reach.place = text(self, holder, "place", REQUIRED);
        reach.symbol = text(self, holder, "symbol", OPTIONAL);
        reach.holder = text(self, holder, "text", REQUIRED);
        reach.references = count(self, holder, "references", REQUIRED);
        reach.pointers = count(self, holder, "pointers", REQUIRED);
    }
    return reach;
}

/* A finding has the members of a stack, apart from the frames. */
static arc_dbg_stack *add_stack(reader *self, arc_dbg_finding *finding, const json_t *json) {
    arc_dbg_stack *stack = ARC_DBG_NEW(self->into, arc_dbg_stack, 1);
    /* A finding with no stacks stands for its own. */
    const char *name = json_object_get(json, "stack_signature") ? "stack_signature" : "signature";
    *stack = (arc_dbg_stack){.signature = text(self, json, name, REQUIRED),
                             .instances = count(self, json, "instances", REQUIRED),
                             .objects = count(self, json, "objects", REQUIRED),
                             .bytes = wide_count(self, json, "bytes", REQUIRED),
                             .kept = wide_count(self, json, "kept_bytes", OPTIONAL),
                             .reach = read_reach(self, json),
                             .failing_objects = count(self, json, "failing_objects", OPTIONAL),
                             .history = json_object_get(json, "history") ? read_history(self, json)
                                                                         : finding->history,
                             .suppressed = truth(self, json, "suppressed", REQUIRED),
                             .baselined = truth(self, json, "baselined", OPTIONAL),
                             .excess = text(self, json, "excess", OPTIONAL)};
    if (strcmp(finding->kind, "cycle") == 0)
        stack->former = text(self, json, "former_signature", OPTIONAL);
    stack->failing_kept = json_object_get(json, "failing_kept_bytes")
                              ? wide_count(self, json, "failing_kept_bytes", REQUIRED)
                          : stack->objects
                              ? (uint64_t)((double)stack->kept *
                                           (double)arc_min(stack->failing_objects, stack->objects) /
                                           (double)stack->objects)
                              : 0;
    stack->in_use = (arc_dbg_share){count(self, json, "in_use_instances", OPTIONAL),
                                    count(self, json, "in_use_objects", OPTIONAL),
                                    wide_count(self, json, "in_use_kept_bytes", OPTIONAL)};
    require(self,
            stack->in_use.instances <= arc_min(stack->instances, stack->reach.reachable) &&
                stack->in_use.objects <= stack->objects && stack->in_use.kept <= stack->kept,
            "in_use_instances");
    return *ARC_DBG_PUSH(self->into, finding->stacks) = stack;
}

/* A report with no "stacks" has only the oldest instance's stack, and one verdict in all. */
static void read_stacks(reader *self, arc_dbg_finding *finding, const json_t *json, bool leaks) {
    if (json_object_get(json, "stacks")) {
        EACH_IN (stack, self, json, "stacks")
            add_stack(self, finding, stack)->frames = read_frames(self, stack, "made_at");
    } else if (finding->path.count) {
        arc_dbg_stack *stack = add_stack(self, finding, json);
        stack->frames = finding->path.items[0].made_at;
        stack->kept = stack->bytes;
        stack->reach.failing = leaks ? stack->instances : 0;
        stack->failing_objects = leaks ? stack->objects : 0;
        stack->failing_kept = leaks ? stack->kept : 0;
    }
    require(self, finding->stacks.count > 0, "stacks");
}

static void read_path(reader *self, arc_dbg_finding *finding, const json_t *json) {
    finding->on_cycle = truth(self, json, "on_cycle", REQUIRED);
    finding->shared_candidate = truth(self, json, "shared_candidate", OPTIONAL);
    finding->path_cut = truth(self, json, "path_cut", REQUIRED);
    finding->path_length = count(self, json, "path_length", REQUIRED);
    EACH_IN (step, self, json, "path") {
        bool weaken = truth(self, step, "weaken", REQUIRED);
        size_t span = count(self, step, "span", REQUIRED);
        require(self, span >= 1 && span <= step_count - step_index, "span");
        *ARC_DBG_PUSH(self->into, finding->path) = (arc_dbg_step){
            .type = text(self, step, "type", REQUIRED),
            .field = text(self, step, "field", finding->on_cycle || weaken ? REQUIRED : OPTIONAL),
            .label = text(self, step, "label", OPTIONAL),
            .made_at = read_frames(self, step, "made_at"),
            .repeat = count(self, step, "repeat", REQUIRED),
            .span = span,
            .weaken = weaken};
    }
    require(self, finding->path.count > 0, "path");
    finding->also_weaken = read_texts(self, json_object_get(json, "also_weaken"), "also_weaken");
}

static arc_dbg_finding *read_finding(reader *self, const json_t *json, bool leaks) {
    arc_dbg_finding *finding = ARC_DBG_NEW(self->into, arc_dbg_finding, 1);
    finding->kind = text(self, json, "kind", REQUIRED);
    require(self, !strcmp(finding->kind, "cycle") || !strcmp(finding->kind, "outstanding"), "kind");
    finding->signature = text(self, json, "signature", REQUIRED);
    finding->suppression = text(self, json, "suppression", REQUIRED);
    finding->outside = count(self, json, "outside_references", REQUIRED);
    finding->history = read_history(self, json);
    read_path(self, finding, json);
    read_stacks(self, finding, json, leaks);
    EACH_IN (held, self, json, "holds")
        *ARC_DBG_PUSH(self->into, finding->holds) = (arc_dbg_held){
            text(self, held, "type", REQUIRED), count(self, held, "objects", REQUIRED)};
    EACH_IN (example, self, json, "examples") {
        require(self, json_array_size(example) > 0, "examples");
        *ARC_DBG_PUSH(self->into, finding->examples) = read_texts(self, example, "examples");
    }
    if (json_object_get(json, "commands"))
        finding->commands = read_texts(self, json_object_get(json, "commands"), "commands");
    finding->more_commands = count(self, json, "more_commands", OPTIONAL);
    const json_t *unlisted = member(self, json, "unlisted_member", JSON_OBJECT, OPTIONAL);
    if (unlisted)
        finding->unlisted = (arc_dbg_unlisted){text(self, unlisted, "type", REQUIRED),
                                               wide_count(self, unlisted, "offset", REQUIRED),
                                               truth(self, unlisted, "stored", REQUIRED)};
    return finding;
}

static arc_dbg_tally read_tally(reader *self, const json_t *json) {
    return (arc_dbg_tally){count(self, json, "objects", REQUIRED),
                           count(self, json, "sites", REQUIRED)};
}

static void read_totals(reader *self, arc_dbg_report *report, const json_t *json) {
    const json_t *objects = member(self, json, "objects", JSON_OBJECT, REQUIRED);
    report->counts =
        (arc_diag_counts){.live = count(self, objects, "live", REQUIRED),
                          .rooted = count(self, objects, "rooted", REQUIRED),
                          .unexamined = count(self, objects, "unexamined", REQUIRED),
                          .outstanding = count(self, objects, "outstanding", REQUIRED),
                          .cycle = count(self, objects, "cycle", REQUIRED),
                          .held_by_cycle = count(self, objects, "held_by_cycle", REQUIRED),
                          .collectable = count(self, objects, "collectable", OPTIONAL)};
    report->unread = count(self, json, "unread", OPTIONAL);
    report->why_unread = text(self, json, "why_unread", report->unread ? REQUIRED : OPTIONAL);
    const json_t *stats = member(self, json, "stats", JSON_OBJECT, OPTIONAL);
    if (!stats)
        return;
    report->has_stats = true;
    report->stats.total = read_tally(self, json_object_get(stats, "total"));
    for (size_t i = 0; i < ARC_TIERS; i++)
        report->stats.tiers[i] = read_tally(
            self, json_object_get(json_object_get(stats, "tiers"), arc_dbg_tier_names[i]));
    for (size_t i = 0; i < ARC_EVENTS; i++)
        report->stats.events[i] =
            count(self, json_object_get(stats, "events"), arc_dbg_event_names[i], OPTIONAL);
}

const char *read_report(arc_dbg_analysis *into, const json_t *json) {
    reader self = {into, NULL};
    if (strcmp(text(&self, json, "format", REQUIRED), "arcrt-leaks") != 0)
        return "it is JSON, but not a report of arcrt's";
    if (count(&self, json, "version", REQUIRED) != 1)
        return "this arc-leaks reads only version 1 of the report";
    arc_dbg_report *report = &into->report;
    *report = (arc_dbg_report){.pid = (int)count(&self, json, "pid", REQUIRED),
                               .processes = count(&self, json, "processes", OPTIONAL),
                               .command = text(&self, json, "command", OPTIONAL),
                               .skipped_scopes = truth(&self, json, "skipped_scopes", OPTIONAL)};
    read_totals(&self, report, json);
    bool leaks = truth(&self, json, "leaks", REQUIRED);
    EACH_IN (finding, &self, json, "findings")
        *ARC_DBG_PUSH(into, report->findings) = read_finding(&self, finding, leaks);
    report->problems = read_texts(&self, json_object_get(json, "problems"), "problems");
    EACH_IN (use, &self, json_object_get(json, "suppressions"), "entries")
        *ARC_DBG_PUSH(into, report->suppressions) = (arc_dbg_suppression_use){
            text(&self, use, "entry", REQUIRED), count(&self, use, "line", REQUIRED),
            count(&self, use, "findings", REQUIRED)};
    return self.bad_member ? text_of("its member \"%s\" is missing or wrong", self.bad_member)
                           : NULL;
}
