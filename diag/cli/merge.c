/* Two findings are one if they have the same kind and signature, and two of their stacks if they
 * have the same functions and lines. Counts are added. The path is that of the first process in
 * which the finding is neither excused nor only in use. */
#include "diag/cli/merge.h"

#include "diag/cli/cli.h"
#include "diag/support/stream.h"

#include <ctype.h>
#include <err.h>
#include <errno.h>

/* An analysis is used here for its memory and its last stages; it has no snapshot. */
static arc_dbg_analysis one;
static arc_dbg_analysis all;
static arc_dbg_baseline covered;
static arc_dbg_atoms findings;
static arc_dbg_atoms problems;
static arc_dbg_atoms suppressions; /* the index of each, plus 1 */

static bool is_shown(const arc_dbg_finding *finding) {
    for (size_t i = 0; i < finding->stacks.count; i++)
        if (!arc_dbg_is_excused(finding->stacks.items[i]) &&
            !arc_dbg_is_all_in_use(finding->stacks.items[i]))
            return true;
    return false;
}

static bool is_leak(const arc_dbg_finding *finding) {
    for (size_t i = 0; i < finding->stacks.count; i++)
        if (!arc_dbg_is_excused(finding->stacks.items[i]) &&
            finding->stacks.items[i]->reach.failing)
            return true;
    return false;
}

static void add_command(arc_dbg_finding *into, const char *command) {
    for (size_t i = 0; i < into->commands.count; i++)
        if (strcmp(into->commands.items[i], command) == 0)
            return;
    if (into->commands.count < ARC_DBG_MAX_COMMANDS)
        *ARC_DBG_PUSH(&all, into->commands) = command;
    else
        into->more_commands++;
}

static void add_stack(arc_dbg_finding *into, const arc_dbg_stack *more) {
    arc_dbg_stack *sum = arc_dbg_stack_like(&all, into, more);
    sum->instances += more->instances;
    sum->objects += more->objects;
    sum->bytes += more->bytes;
    sum->kept += more->kept;
    sum->failing_objects += more->failing_objects;
    sum->failing_kept += more->failing_kept;
    arc_dbg_add_share(&sum->in_use, more->in_use);
    arc_dbg_add_reach(&sum->reach, &more->reach);
    sum->excess = sum->excess ? sum->excess : more->excess;
    sum->history = sum->history.count ? sum->history : more->history;
}

static void add_held(arc_dbg_finding *into, arc_dbg_held more) {
    for (size_t i = 0; i < into->holds.count; i++) {
        if (strcmp(into->holds.items[i].type, more.type) == 0) {
            into->holds.items[i].objects += more.objects;
            return;
        }
    }
    *ARC_DBG_PUSH(&all, into->holds) = more;
}

static void add_finding(const arc_dbg_finding *more) {
    arc_dbg_atom *atom = arc_dbg_atom_for(
        &all, &findings, arc_dbg_format(&all, "%s:%s", more->kind, more->signature));
    if (!atom->value)
        *ARC_DBG_PUSH(&all, all.report.findings) = atom->value =
            ARC_DBG_NEW(&all, arc_dbg_finding, 1);
    arc_dbg_finding *sum = atom->value;
    if (!sum->kind || (!is_shown(sum) && is_shown(more))) {
        arc_dbg_finding before = *sum;
        *sum = *more;
        sum->stacks = before.stacks;
        sum->holds = before.holds;
        sum->examples = before.examples;
        sum->examples.count = 0;
        sum->commands = (arc_dbg_texts){0};
        sum->more_commands = 0;
    }
    for (size_t i = 0; i < more->stacks.count; i++)
        add_stack(sum, more->stacks.items[i]);
    for (size_t i = 0; i < more->holds.count; i++)
        add_held(sum, more->holds.items[i]);
    for (size_t i = 0; i < more->examples.count && sum->examples.count < ARC_DBG_MAX_EXAMPLES; i++)
        *ARC_DBG_PUSH(&all, sum->examples) = more->examples.items[i];
    sum->unlisted = sum->unlisted.type ? sum->unlisted : more->unlisted;
    if (!is_leak(more))
        return;
    if (one.report.command)
        add_command(sum, one.report.command);
    for (size_t i = 0; i < more->commands.count; i++)
        add_command(sum, more->commands.items[i]);
    sum->more_commands += more->more_commands;
    all.report.skipped_scopes |= one.report.skipped_scopes && more->outside;
}

/* An entry's count of findings is the most in any one process. */
static void add_use(arc_dbg_suppression_use more) {
    arc_dbg_atom *atom = arc_dbg_atom_for(&all, &suppressions,
                                          arc_dbg_format(&all, "%zu %s", more.line, more.entry));
    if (!atom->value) {
        *ARC_DBG_PUSH(&all, all.report.suppressions) = more;
        atom->value = (void *)all.report.suppressions.count;
    }
    arc_dbg_suppression_use *sum = &all.report.suppressions.items[(uintptr_t)atom->value - 1];
    sum->findings = sum->findings > more.findings ? sum->findings : more.findings;
}

static void add_tally(arc_dbg_tally *sum, arc_dbg_tally more) {
    sum->objects += more.objects;
    sum->sites += more.sites;
}

static void add_totals(arc_dbg_report *sum, const arc_dbg_report *more) {
    sum->pid = sum->processes ? sum->pid : more->pid;
    sum->processes += more->processes ? more->processes : 1;
    sum->counts.live += more->counts.live;
    sum->counts.rooted += more->counts.rooted;
    sum->counts.unexamined += more->counts.unexamined;
    sum->counts.outstanding += more->counts.outstanding;
    sum->counts.cycle += more->counts.cycle;
    sum->counts.held_by_cycle += more->counts.held_by_cycle;
    sum->counts.collectable += more->counts.collectable;
    sum->unread += more->unread;
    sum->why_unread = sum->why_unread ? sum->why_unread : more->why_unread;
    sum->has_stats |= more->has_stats;
    add_tally(&sum->stats.total, more->stats.total);
    for (size_t i = 0; i < ARC_TIERS; i++)
        add_tally(&sum->stats.tiers[i], more->stats.tiers[i]);
    for (size_t i = 0; i < ARC_EVENTS; i++)
        sum->stats.events[i] += more->stats.events[i];
}

static void add_report(void) {
    const arc_dbg_report *more = &one.report;
    arc_dbg_excuse(&one);
    arc_dbg_arena_free_all(&one.tally.arena);
    one.tally = (arc_dbg_baseline){0};
    arc_dbg_require_memory(&one, arc_dbg_baseline_cover(&covered, more));
    add_totals(&all.report, more);
    for (size_t i = 0; i < more->findings.count; i++)
        add_finding(more->findings.items[i]);
    for (size_t i = 0; i < more->suppressions.count; i++)
        add_use(more->suppressions.items[i]);
    for (size_t i = 0; i < more->problems.count; i++) {
        size_t before = problems.all.count;
        arc_dbg_atom_for(&all, &problems, more->problems.items[i]);
        if (problems.all.count > before)
            *ARC_DBG_PUSH(&all, all.report.problems) = more->problems.items[i];
    }
}

/* Skips white space and byte order marks. Returns whether anything else follows. */
static bool has_more(FILE *in) {
    int next = 0;
    do
        next = getc(in);
    while (isspace(next) || next == 0xEF || next == 0xBB || next == 0xBF);
    return ungetc(next, in) != EOF;
}

/* Processes that share a stream write their reports one after another. */
static const char *add_reports(FILE *in) {
    if (!has_more(in))
        return ferror(in) ? strerror(errno) : "it is empty, so its process left no report";
    do {
        json_error_t error;
        json_t *json = json_loadf(in, JSON_DISABLE_EOF_CHECK, &error);
        if (!json)
            return text_of("it is not a whole report made with format=json (line %d: %s)",
                           error.line, error.text);
        const char *problem = read_report(&one, json);
        json_decref(json);
        if (problem)
            return problem;
        add_report();
    } while (has_more(in));
    return ferror(in) ? strerror(errno) : NULL;
}

bool merge_file(const char *path, arc_dbg_request request) {
    if (setjmp(one.no_memory))
        errx(STATUS_UNCHECKED, "out of memory");
    if (setjmp(all.no_memory))
        errx(STATUS_UNCHECKED, "out of memory");
    one.request = request;
    FILE *in = fopen(path, "re");
    const char *problem = in ? add_reports(in) : strerror(errno);
    if (problem)
        warnx("cannot merge %s: %s", path, problem);
    if (in)
        (void)fclose(in);
    return !problem;
}

const arc_dbg_report *merged_report(void) {
    if (setjmp(all.no_memory))
        errx(STATUS_UNCHECKED, "out of memory");
    arc_dbg_rank(&all);
    return &all.report;
}

bool write_merged_baseline(const char *path) {
    FILE *out = arc_dbg_open_report(path);
    bool written = out && arc_dbg_baseline_write(&covered, out);
    if (written)
        warnx("wrote %zu leak%s to the baseline %s", covered.amounts.all.count,
              covered.amounts.all.count == 1 ? "" : "s", path);
    else
        warn("cannot write the baseline to %s", path);
    if (out)
        (void)fclose(out);
    return written;
}
