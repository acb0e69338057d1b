/* The report for programs. Version 1 may gain members; it loses and changes none. */
#include "diag/report/report.h"

#include <inttypes.h>

void arc_dbg_put_json_string(FILE *out, const char *before, const char *text) {
    (void)fputs(before, out);
    if (!text) {
        (void)fputs("null", out);
        return;
    }
    (void)fputc('"', out);
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (*at < ' ')
            (void)fprintf(out, "\\u%04x", *at);
        else if (*at == '"' || *at == '\\')
            (void)fprintf(out, "\\%c", *at);
        else
            (void)fputc(*at, out);
    }
    (void)fputc('"', out);
}

static const char *comma(size_t index) {
    return index ? ", " : "";
}

static const char *truth(bool value) {
    return value ? "true" : "false";
}

static void put_texts(FILE *out, const char *before, const arc_dbg_texts *texts) {
    (void)fprintf(out, "%s[", before);
    for (size_t i = 0; i < texts->count; i++)
        arc_dbg_put_json_string(out, comma(i), texts->items[i]);
    (void)fputc(']', out);
}

void arc_dbg_put_json_frames(FILE *out, const char *before, const arc_dbg_frames *frames) {
    (void)fprintf(out, "%s[", before);
    for (size_t i = 0; i < frames->count; i++) {
        const arc_dbg_frame *frame = &frames->items[i];
        arc_dbg_put_json_string(out, i ? ", {\"function\": " : "{\"function\": ", frame->function);
        arc_dbg_put_json_string(out, ", \"file\": ", frame->file);
        arc_dbg_put_json_string(out, ", \"path\": ", frame->path);
        (void)fprintf(out, ", \"line\": %d", frame->line);
        arc_dbg_put_json_string(out, ", \"directory\": ", frame->directory);
        arc_dbg_put_json_string(out, ", \"module\": ", frame->module);
        (void)fprintf(out, ", \"offset\": \"0x%" PRIx64 "\"}", frame->offset);
    }
    (void)fputc(']', out);
}

static void put_path(FILE *out, const arc_dbg_finding *finding) {
    (void)fprintf(out,
                  ",\n   \"on_cycle\": %s, \"shared_candidate\": %s, \"path_length\": %zu, "
                  "\"path_cut\": %s, \"path\": [",
                  truth(finding->on_cycle), truth(finding->shared_candidate), finding->path_length,
                  truth(finding->path_cut));
    for (size_t i = 0; i < finding->path.count; i++) {
        const arc_dbg_step *step = &finding->path.items[i];
        arc_dbg_put_json_string(out, i ? ",\n    {\"type\": " : "\n    {\"type\": ", step->type);
        arc_dbg_put_json_string(out, ", \"field\": ", step->field);
        arc_dbg_put_json_string(out, ", \"label\": ", step->label);
        (void)fprintf(out, ", \"repeat\": %zu, \"span\": %zu, \"weaken\": %s", step->repeat,
                      step->span, truth(step->weaken));
        arc_dbg_put_json_frames(out, ", \"made_at\": ", &step->made_at);
        (void)fputc('}', out);
    }
    put_texts(out, "],\n   \"also_weaken\": ", &finding->also_weaken);
}

static void put_reach(FILE *out, const arc_dbg_reach *reach, bool is_leak) {
    (void)fprintf(out,
                  ",\n   \"leak\": %s, \"lost\": %zu, \"reachable\": %zu, \"over_retained\": %zu",
                  truth(is_leak), reach->lost, reach->reachable, reach->over_retained);
    if (!reach->place)
        return;
    arc_dbg_put_json_string(out, ", \"holder\": {\"place\": ", reach->place);
    arc_dbg_put_json_string(out, ", \"symbol\": ", reach->symbol);
    arc_dbg_put_json_string(out, ", \"text\": ", reach->holder);
    (void)fprintf(out, ", \"references\": %zu, \"pointers\": %zu}", reach->references,
                  reach->pointers);
}

static void put_history(FILE *out, const char *before, const arc_dbg_ledger *history) {
    (void)fprintf(out, "%s[", before);
    for (size_t i = 0; i < history->count; i++) {
        const arc_dbg_balance *entry = &history->items[i];
        arc_dbg_put_json_string(out, i ? ",\n    {\"event\": " : "\n    {\"event\": ", entry->what);
        (void)fprintf(out, ", \"change\": %lld, \"unbalanced\": %lld", (long long)entry->times,
                      (long long)entry->left);
        arc_dbg_put_json_frames(out, ", \"at\": ", &entry->at);
        (void)fprintf(out, ", \"guessed\": %s, \"candidate\": %s}", truth(entry->guessed),
                      truth(entry->candidate));
    }
    (void)fputc(']', out);
}

static void put_stack(FILE *out, const arc_dbg_stack *stack, bool only) {
    arc_dbg_put_json_string(out, "\n    {\"stack_signature\": ", stack->signature);
    arc_dbg_put_json_string(out, ", \"former_signature\": ", stack->former);
    arc_dbg_put_json_string(out, ", \"suppression\": ", stack->suppression);
    (void)fprintf(out, ", \"suppressed\": %s, \"baselined\": %s", truth(stack->suppressed),
                  truth(stack->baselined));
    arc_dbg_put_json_string(out, ", \"excess\": ", stack->excess);
    (void)fprintf(out,
                  ",\n   \"instances\": %zu, \"objects\": %zu, \"bytes\": %" PRIu64
                  ", \"kept_bytes\": %" PRIu64 ", "
                  "\"failing_instances\": %zu, \"failing_objects\": %zu",
                  stack->instances, stack->objects, stack->bytes, stack->kept, stack->reach.failing,
                  stack->failing_objects);
    (void)fprintf(out,
                  ",\n   \"failing_kept_bytes\": %" PRIu64 ", \"in_use_instances\": %zu, "
                  "\"in_use_objects\": %zu, \"in_use_kept_bytes\": %" PRIu64,
                  stack->failing_kept, stack->in_use.instances, stack->in_use.objects,
                  stack->in_use.kept);
    put_reach(out, &stack->reach, stack->reach.failing && !arc_dbg_is_excused(stack));
    arc_dbg_put_json_frames(out, ",\n   \"made_at\": ", &stack->frames);
    if (!only)
        put_history(out, ", \"history\": ", &stack->history);
    (void)fputc('}', out);
}

static void put_finding(FILE *out, const arc_dbg_finding *finding) {
    arc_dbg_put_json_string(out, "\n  {\"kind\": ", finding->kind);
    arc_dbg_put_json_string(out, ", \"signature\": ", finding->signature);
    arc_dbg_put_json_string(out, ", \"suppression\": ", finding->suppression);
    (void)fprintf(
        out,
        ", \"suppressed\": %s,\n   \"instances\": %zu, \"objects\": %zu, \"bytes\": %" PRIu64 ", "
        "\"outside_references\": %zu",
        truth(finding->suppressed), finding->instances, finding->objects, finding->bytes,
        finding->outside);
    put_reach(out, &finding->reach, finding->is_leak);
    put_path(out, finding);
    (void)fputs(", \"holds\": [", out);
    for (size_t i = 0; i < finding->holds.count; i++) {
        arc_dbg_put_json_string(out,
                                i ? ", {\"type\": " : "{\"type\": ", finding->holds.items[i].type);
        (void)fprintf(out, ", \"objects\": %zu}", finding->holds.items[i].objects);
    }
    put_texts(out, "],\n   \"members\": ",
              finding->examples.count ? finding->examples.items : &(arc_dbg_texts){0});
    (void)fputs(", \"examples\": [", out);
    for (size_t i = 0; i < finding->examples.count; i++)
        put_texts(out, comma(i), &finding->examples.items[i]);
    put_history(out, "],\n   \"history\": ", &finding->history);
    (void)fprintf(out, ",\n   \"kept_bytes\": %" PRIu64 ", \"baselined\": %s, \"stacks\": [",
                  finding->kept, truth(finding->baselined));
    for (size_t i = 0; i < finding->stacks.count; i++) {
        (void)fputs(i ? "," : "", out);
        put_stack(out, finding->stacks.items[i], finding->stacks.count == 1);
    }
    (void)fputc(']', out);
    if (finding->commands.count) {
        put_texts(out, ",\n   \"commands\": ", &finding->commands);
        (void)fprintf(out, ", \"more_commands\": %zu", finding->more_commands);
    }
    if (finding->unlisted.type) {
        arc_dbg_put_json_string(out,
                                ",\n   \"unlisted_member\": {\"type\": ", finding->unlisted.type);
        (void)fprintf(out, ", \"offset\": %" PRIu64 ", \"stored\": %s}", finding->unlisted.offset,
                      truth(finding->unlisted.stored));
    }
    (void)fputc('}', out);
}

static void put_suppressions(FILE *out, const arc_dbg_report *report) {
    size_t used = 0;
    (void)fputs(",\n \"suppressions\": {\"entries\": [", out);
    for (size_t i = 0; i < report->suppressions.count; i++) {
        const arc_dbg_suppression_use *use = &report->suppressions.items[i];
        arc_dbg_put_json_string(out, i ? ",\n  {\"entry\": " : "\n  {\"entry\": ", use->entry);
        (void)fprintf(out, ", \"line\": %zu, \"findings\": %zu}", use->line, use->findings);
        used += use->findings > 0;
    }
    (void)fprintf(out, "], \"used\": %zu, \"unused\": %zu}", used,
                  report->suppressions.count - used);
}

static void put_stats(FILE *out, const arc_dbg_stats *stats) {
    (void)fputs(",\n \"stats\": {\"tiers\": {", out);
    for (size_t i = 0; i < ARC_TIERS; i++)
        (void)fprintf(out, "%s\"%s\": {\"objects\": %" PRIu64 ", \"sites\": %" PRIu64 "}", comma(i),
                      arc_dbg_tier_names[i], stats->tiers[i].objects, stats->tiers[i].sites);
    (void)fprintf(out,
                  "},\n  \"total\": {\"objects\": %" PRIu64 ", \"sites\": %" PRIu64
                  "},\n  \"events\": {",
                  stats->total.objects, stats->total.sites);
    for (size_t i = 0; i < ARC_EVENTS; i++)
        (void)fprintf(out, "%s\"%s\": %" PRIu64, comma(i), arc_dbg_event_names[i],
                      stats->events[i]);
    (void)fputs("}}", out);
}

void arc_dbg_write_json(const arc_dbg_report *report, FILE *out) {
    const arc_diag_counts *counts = &report->counts;
    (void)fprintf(out,
                  "{\"format\": \"arcrt-leaks\", \"version\": 1, \"pid\": %d, \"leaks\": %s,\n"
                  " \"objects\": {\"live\": %zu, \"rooted\": %zu, \"unexamined\": %zu, "
                  "\"outstanding\": %zu, \"cycle\": %zu, \"held_by_cycle\": %zu, "
                  "\"collectable\": %zu},\n \"findings\": [",
                  report->pid, truth(report->has_leaks), counts->live, counts->rooted,
                  counts->unexamined, counts->outstanding, counts->cycle, counts->held_by_cycle,
                  counts->collectable);
    for (size_t i = 0; i < report->findings.count; i++) {
        (void)fputs(i ? "," : "", out);
        put_finding(out, report->findings.items[i]);
    }
    put_texts(out, "],\n \"problems\": ", &report->problems);
    (void)fprintf(out, ",\n \"unread\": %zu", report->unread);
    arc_dbg_put_json_string(out, ", \"why_unread\": ", report->why_unread);
    if (arc_dbg_platform_limits())
        arc_dbg_put_json_string(out, ", \"limits\": ", arc_dbg_platform_limits());
    if (report->command)
        arc_dbg_put_json_string(out, ", \"command\": ", report->command);
    if (report->skipped_scopes)
        (void)fputs(", \"skipped_scopes\": true", out);
    if (report->processes)
        (void)fprintf(out, ", \"processes\": %zu", report->processes);
    put_suppressions(out, report);
    if (report->usage)
        arc_dbg_put_json_usage(out, report->usage);
    if (report->has_stats)
        put_stats(out, &report->stats);
    (void)fputs("}\n", out);
}
