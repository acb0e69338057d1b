/* The report for a terminal. */
#include "diag/report/page.h"

#include <inttypes.h>
#include <string.h>

enum {
    NOTE_COLUMN = 28,
    CALLERS_SHOWN = 7,
    STACKS_SHOWN = 16,
    EXAMPLES_SHOWN = 8,
    LABELS_SHOWN = 6,
    FINDINGS_SHOWN = 200
};

static void start_note(page *self) {
    do
        put(self, " ");
    while (self->column < NOTE_COLUMN);
}

/* Prints the callers of a frame, at least as far as the one at index `needed`. */
static void put_callers(page *self, const arc_dbg_frames *frames, size_t needed,
                        const char *margin) {
    for (size_t i = 1; i < frames->count && (i <= CALLERS_SHOWN || i <= needed); i++) {
        if (*margin)
            put_styled(self, RED, margin);
        start_note(self);
        style(self, DIM);
        put(self, "   from ");
        put_frame(self, &frames->items[i]);
        style(self, PLAIN);
        end_line(self);
    }
}

static void put_object(page *self, const char *margin, const arc_dbg_step *step) {
    put_styled(self, RED, margin);
    put_styled(self, BOLD, step->type);
    if (step->label) {
        put(self, " \"");
        put(self, step->label);
        put(self, "\"");
    }
    if (step->made_at.count) {
        start_note(self);
        put(self, "made in ");
        put_frame(self, &step->made_at.items[0]);
    }
    end_line(self);
}

/* `group` is the first step of the repeat that this one ends, or NULL. */
static void put_field(page *self, const char *margin, const arc_dbg_step *step,
                      const arc_dbg_step *group, size_t path_length) {
    put_styled(self, RED, margin);
    style(self, CYAN);
    put(self, ".");
    put(self, step->field);
    style(self, PLAIN);
    if (group && group->span == 1)
        self->column += (size_t)fprintf(self->out, " (%zu times)", group->repeat);
    else if (group)
        self->column +=
            (size_t)fprintf(self->out, " (these %zu steps, %zu times)", group->span, group->repeat);
    if (step->weaken) {
        start_note(self);
        put_styled(self, YELLOW,
                   path_length == 1
                       ? "hint: points back to its own object; make it weak or unowned"
                       : "hint: points back to an older object; make it weak or unowned");
    }
    end_line(self);
}

static void put_path(page *self, const arc_dbg_finding *finding) {
    bool ring = finding->on_cycle;
    const arc_dbg_step *first = finding->path.items;
    const arc_dbg_step *group = NULL;
    for (size_t i = 0; i < finding->path.count; i++) {
        const arc_dbg_step *step = first + i;
        bool last = i + 1 == finding->path.count;
        if (last && finding->path_cut) {
            put_styled(self, RED, ring ? "   │   " : "       ");
            (void)fprintf(self->out, "... (%zu steps in all)", finding->path_length);
            end_line(self);
        }
        put_object(self, !ring ? "       " : i == 0 ? "   ┌─▶ " : "   │   ", step);
        /* Several stacks are listed after the path. The path to a held object has none. */
        if (finding->stacks.count == 1 && i == 0)
            put_callers(self, &step->made_at, finding->stacks.items[0]->telling,
                        ring ? "   │" : "");
        else if (finding->stacks.count == 0 && !step->field)
            put_callers(self, &step->made_at, 0, "");
        if (!step->field)
            continue;
        group = step->repeat > 1 ? step : group;
        put_field(self,
                  !ring  ? "         "
                  : last ? "   └──── "
                         : "   │     ",
                  step, group && step == group + group->span - 1 ? group : NULL,
                  finding->path_length);
    }
}

/* Prints the rest of a line of a history, after its count. */
static void put_change(page *self, const arc_dbg_balance *entry) {
    (void)fprintf(self->out, " %s %s", entry->what,
                  entry->at.count ? "in " : "at sites that were not recorded");
    if (entry->at.count)
        put_frame(self, &entry->at.items[0]);
    end_line(self);
    put_callers(self, &entry->at, 0, "");
}

static void put_history(page *self, const arc_dbg_ledger *history) {
    if (history->count)
        (void)fputs("   left unbalanced:\n", self->out);
    for (size_t i = 0; i < history->count; i++) {
        if (!history->items[i].left)
            continue;
        style(self, YELLOW);
        (void)fprintf(self->out, "       %+lld", (long long)history->items[i].left);
        style(self, PLAIN);
        put_change(self, &history->items[i]);
    }
    for (size_t i = 0, shown = 0; i < history->count; i++) {
        if (!history->items[i].candidate)
            continue;
        if (!shown++)
            (void)fputs("   that pairing is a guess; the other candidates are:\n", self->out);
        (void)fprintf(self->out, "       1 of %lld", (long long)history->items[i].times);
        put_change(self, &history->items[i]);
    }
}

static void put_list(page *self, const arc_dbg_texts *texts, size_t most) {
    for (size_t i = 0; i < texts->count && i <= most; i++) {
        put(self, i ? ", " : "");
        put(self, i < most ? texts->items[i] : "...");
    }
}

static bool starts_like_an_earlier(const arc_dbg_texts *examples, size_t index) {
    for (size_t i = 0; i < index; i++)
        if (strcmp(examples[i].items[0], examples[index].items[0]) == 0)
            return true;
    return false;
}

static void put_unlisted(page *self, const arc_dbg_unlisted *member) {
    style(self, YELLOW);
    (void)fprintf(self->out, "   hint: %s the member at offset %" PRIu64 " of ",
                  member->stored ? "stored in" : "pointed to by", member->offset);
    put(self, member->type);
    put(self, ", which is missing from the table of fields; ");
    put(self,
        member->stored ? "list it in ARC_FIELDS" : "if it owns the object, list it in ARC_FIELDS");
    style(self, PLAIN);
    end_line(self);
}

static void put_details(page *self, const arc_dbg_finding *finding) {
    if (finding->unlisted.type)
        put_unlisted(self, &finding->unlisted);
    if (finding->also_weaken.count) {
        put_styled(self, YELLOW, "   hint: other cycles among these objects close through ");
        put_list(self, &finding->also_weaken, SIZE_MAX);
        end_line(self);
    }
    for (size_t i = 0; i < finding->holds.count; i++) {
        (void)fprintf(self->out, "%s%zu ", i ? ", " : "   also holds ",
                      finding->holds.items[i].objects);
        put(self, finding->holds.items[i].type);
    }
    if (finding->holds.count)
        end_line(self);
    for (size_t i = 1; i < finding->examples.count && i <= EXAMPLES_SHOWN; i++) {
        if (starts_like_an_earlier(finding->examples.items, i))
            continue;
        put(self, "   likewise: ");
        put_list(self, &finding->examples.items[i], LABELS_SHOWN);
        end_line(self);
    }
    if (finding->stacks.count < 2)
        put_history(self, &finding->history);
}

static void put_reach(page *self, const arc_dbg_reach *reach) {
    if (reach->lost)
        (void)fprintf(self->out, "   %zu lost: no global, stack or register leads to %s\n",
                      reach->lost, reach->lost == 1 ? "it" : "them");
    if (!reach->reachable)
        return;
    (void)fprintf(self->out, "   %zu reachable%s: held by ", reach->reachable,
                  reach->failing > reach->lost ? "" : ", and perhaps in use");
    put(self, reach->holder);
    end_line(self);
    if (reach->over_retained)
        (void)fprintf(self->out, "   %zu look%s over-retained: %zu references, but %zu pointer%s\n",
                      reach->over_retained, reach->over_retained == 1 ? "s" : "", reach->references,
                      reach->pointers, arc_dbg_plural(reach->pointers));
}

static void put_suggestion(page *self, const char *line) {
    style(self, DIM);
    put(self, "   to suppress: ");
    put(self, line);
    style(self, PLAIN);
    end_line(self);
}

static void put_verdict(page *self, const arc_dbg_stack *stack) {
    put_reach(self, &stack->reach);
    if (stack->excess) {
        put(self, "   ");
        put_styled(self, YELLOW, stack->excess);
        end_line(self);
    }
}

static void put_stacks(page *self, const arc_dbg_stacks *stacks) {
    for (size_t i = 0; i < stacks->count && i < STACKS_SHOWN; i++) {
        const arc_dbg_stack *stack = stacks->items[i];
        end_line(self);
        style(self, BOLD);
        self->column += (size_t)fprintf(self->out, "   %zu time%s (%s)", stack->instances,
                                        arc_dbg_plural(stack->instances),
                                        arc_dbg_format_size(stack->kept).text);
        style(self, PLAIN);
        if (stack->frames.count) {
            start_note(self);
            put(self, "made in ");
            put_frame(self, stack->frames.items);
        }
        end_line(self);
        put_callers(self, &stack->frames, stack->telling, "");
        put_verdict(self, stack);
        put_history(self, &stack->history);
        if (stack->suppression)
            put_suggestion(self, stack->suppression);
    }
    end_line(self);
    if (stacks->count > STACKS_SHOWN)
        (void)fprintf(self->out, "   %zu smaller stacks are left out; format=json has them all\n",
                      stacks->count - STACKS_SHOWN);
}

static void put_commands(page *self, const arc_dbg_finding *finding) {
    for (size_t i = 0; i < finding->commands.count; i++) {
        put(self, "   leaked by: ");
        put(self, finding->commands.items[i]);
        end_line(self);
    }
    if (finding->more_commands)
        (void)fprintf(self->out, "   and by %zu more\n", finding->more_commands);
}

void arc_dbg_put_finding(page *self, const arc_dbg_finding *finding, const char *heading) {
    style(self, BOLD);
    (void)fprintf(self->out, "%s %s%s", heading, arc_dbg_heading(finding, &finding->reach),
                  finding->outside && finding->on_cycle ? ", and also on a strong cycle" : "");
    style(self, PLAIN);
    (void)fprintf(self->out, ", %zu time%s, keeping %zu object%s (%s)\n", finding->instances,
                  arc_dbg_plural(finding->instances), finding->objects,
                  arc_dbg_plural(finding->objects), arc_dbg_format_size(finding->kept).text);
    put_path(self, finding);
    if (finding->stacks.count == 1)
        put_verdict(self, finding->stacks.items[0]);
    if (finding->shared_candidate && !finding->outside)
        (void)fputs(
            "   note: this cycle is shared, so once a thread has started, a collector needs "
            "ARC_COLLECTOR_THREADS_STOPPED to free it; arc_store_private does not publish\n",
            self->out);
    put_details(self, finding);
    if (finding->stacks.count > 1)
        put_stacks(self, &finding->stacks);
    if (finding->excused)
        (void)fprintf(self->out, "   %zu more, made elsewhere, %s suppressed or in the baseline\n",
                      finding->excused, finding->excused == 1 ? "is" : "are");
    if (finding->outside && !finding->history.count) {
        (void)fprintf(
            self->out,
            "   %zu reference%s not released; to see whose, %sadd to ARC_OPTIONS: history=",
            finding->outside, arc_dbg_plural(finding->outside),
            self->of_release ? "use Debug and " : "");
        const char *type = finding->path.items[0].type;
        const char *quote = strpbrk(type, ": ") ? "\"" : "";
        put(self, quote);
        put(self, type);
        put(self, quote);
        end_line(self);
    }
    put_commands(self, finding);
    put(self, "   signature: ");
    put(self, finding->signature);
    end_line(self);
    const char *narrower =
        finding->stacks.count == 1 ? finding->stacks.items[0]->suppression : NULL;
    put_suggestion(self, narrower ? narrower : finding->suppression);
}

void arc_dbg_write_finding(const arc_dbg_finding *finding, const char *heading, arc_dbg_color color,
                           FILE *out) {
    page self = {.out = out, .color = arc_dbg_wants_color(color, out)};
    arc_dbg_put_finding(&self, finding, heading);
}

void arc_dbg_write_holder(const arc_dbg_report *report, arc_dbg_color color, FILE *out) {
    page self = {.out = out, .color = arc_dbg_wants_color(color, out)};
    (void)fprintf(out, "arcrt: the object is not dead; it is held by %s\n", report->held_by);
    put_path(&self, &report->holder);
    put_details(&self, &report->holder);
}

/* Returns whether there was any finding to sum up. */
static bool put_summary(page *self, const arc_dbg_report *report, bool leaks) {
    arc_dbg_share sum = {0};
    for (size_t i = 0; i < report->shown.count; i++) {
        const arc_dbg_finding *finding = report->shown.items[i];
        if (finding->is_leak != leaks)
            continue;
        sum.instances++;
        for (size_t k = 0; k < finding->stacks.count; k++) {
            const arc_dbg_stack *stack = finding->stacks.items[k];
            sum.objects += leaks ? stack->failing_objects : stack->objects;
            sum.kept += leaks ? stack->failing_kept : stack->kept;
        }
    }
    if (!sum.instances)
        return false;
    style(self, leaks ? RED : BOLD);
    (void)fprintf(self->out, "arcrt: %zu object%s (%s) %s, %zu finding%s", sum.objects,
                  arc_dbg_plural(sum.objects), arc_dbg_format_size(sum.kept).text,
                  leaks ? "leaked" : "outstanding", sum.instances, arc_dbg_plural(sum.instances));
    if (report->processes > 1)
        (void)fprintf(self->out, ", from the reports of %zu processes", report->processes);
    style(self, PLAIN);
    end_line(self);
    return true;
}

static void put_suppressions(page *self, const arc_dbg_report *report) {
    size_t used = 0;
    size_t suppressed = 0;
    for (size_t i = 0; i < report->suppressions.count; i++)
        used += report->suppressions.items[i].findings > 0;
    for (size_t i = 0; i < report->findings.count; i++)
        suppressed += report->findings.items[i]->suppressed;
    (void)fprintf(self->out,
                  "\narcrt: %zu finding%s suppressed; suppressions: %zu used, %zu unused\n",
                  suppressed, arc_dbg_plural(suppressed), used, report->suppressions.count - used);
    for (size_t i = 0, shown = 0; i < report->suppressions.count && shown < EXAMPLES_SHOWN; i++) {
        if (report->suppressions.items[i].findings)
            continue;
        shown++;
        (void)fprintf(self->out, "   unused, line %zu: ", report->suppressions.items[i].line);
        put(self, report->suppressions.items[i].entry);
        end_line(self);
    }
}

static void put_stats(FILE *out, const arc_dbg_stats *stats) {
    (void)fprintf(out, "arcrt: %-18s %12s %8s\n", "tier", "objects", "sites");
    for (size_t i = 0; i <= ARC_TIERS; i++) {
        arc_dbg_tally tally = i < ARC_TIERS ? stats->tiers[i] : stats->total;
        (void)fprintf(out, "       %-18s %12" PRIu64 " %8" PRIu64 "\n",
                      i < ARC_TIERS ? arc_dbg_tier_names[i] : "total", tally.objects, tally.sites);
    }
    (void)fprintf(out, "arcrt: %-18s %12s\n", "event", "times");
    for (size_t i = 0; i < ARC_EVENTS; i++)
        (void)fprintf(out, "       %-18s %12" PRIu64 "\n", arc_dbg_event_names[i],
                      stats->events[i]);
}

void arc_dbg_put_doubts(page *self, const arc_dbg_report *report) {
    if (report->counts.collectable)
        (void)fprintf(self->out, "arcrt: %zu object%s garbage that a collector will free\n",
                      report->counts.collectable,
                      report->counts.collectable == 1 ? " is" : "s are");
    if (report->counts.unexamined)
        (void)fprintf(self->out, "arcrt: %zu object%s unexamined: %s\n", report->counts.unexamined,
                      arc_dbg_plural(report->counts.unexamined),
                      report->unread ? report->why_unread : "dying, miscounted, or being changed");
    else if (report->unread)
        (void)fprintf(self->out, "arcrt: %zu object%s not judged: %s\n", report->unread,
                      arc_dbg_plural(report->unread), report->why_unread);
    for (size_t i = 0; i < report->problems.count; i++) {
        put_styled(self, RED, "arcrt: misuse: ");
        put(self, report->problems.items[i]);
        end_line(self);
    }
}

void arc_dbg_write_text(const arc_dbg_report *report, bool color, FILE *out) {
    page self = {.out = out, .color = color};
    if (report->usage) {
        arc_dbg_put_overview(&self, report);
        return;
    }
    bool any = put_summary(&self, report, true);
    any |= put_summary(&self, report, false);
    if (any && report->in_use.objects)
        (void)fprintf(
            out, "arcrt: %zu other object%s (%s) still in use; format=json lists what holds them\n",
            report->in_use.objects, arc_dbg_plural(report->in_use.objects),
            arc_dbg_format_size(report->in_use.kept).text);
    if (arc_dbg_blames_exit(report))
        (void)fputs("arcrt: " ARC_DBG_SKIPPED_SCOPES "\n", out);
    arc_dbg_put_doubts(&self, report);
    size_t number = report->shown.count;
    for (size_t i = 0; i < number && i < FINDINGS_SHOWN; i++) {
        char heading[24];
        (void)snprintf(heading, sizeof heading, "\n#%zu", i + 1);
        arc_dbg_put_finding(&self, report->shown.items[i], heading);
    }
    if (number > FINDINGS_SHOWN)
        (void)fprintf(out, "\narcrt: %zu smaller findings are left out; format=json has them all\n",
                      number - FINDINGS_SHOWN);
    const char *limits = arc_dbg_platform_limits();
    if (number && limits)
        (void)fprintf(out, "\narcrt: %s\n", limits);
    if (number && report->no_lines)
        (void)fputs("\narcrt: no files or lines: the Debug library was built without libdw\n", out);
    if (report->suppressions.count && (any || report->has_stats))
        put_suppressions(&self, report);
    if (report->has_stats)
        put_stats(out, &report->stats);
}
