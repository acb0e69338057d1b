/* The text report on a snapshot. It is meant to fit a screen: two lines of answer, the leaks, and
 * the groups that retain the most. */
#include "diag/report/page.h"

#include <string.h>

enum {
    LINES_FOR_FINDINGS = 20, /* further findings get one line each */
    FINDINGS_SHOWN = 6,
    GROUPS_SHOWN = 8,
    GROUPS_WITH_STACKS = 3,
    FRAMES_SHOWN = 3,
    TYPES_SHOWN = 5,
    PARTS_SHOWN = 3,
    FIRST_STEPS = 2, /* of a long path */
    LAST_STEPS = 4,
    LEAST_GAP = 1 << 20 /* between resident bytes and the objects', that is worth a remark */
};

static void put_bulk(page *self, arc_dbg_bulk bulk, bool sign) {
    (void)fprintf(self->out, "%s object%s, %s", arc_dbg_format_count(bulk.objects, sign).text,
                  bulk.objects == 1 ? "" : "s", arc_dbg_format_bytes(bulk.bytes, sign).text);
}

static void put_links(page *self, const arc_dbg_group *group) {
    for (size_t i = 0; i < group->link_count; i++) {
        put(self, i ? ", " : " → (");
        put_styled(self, CYAN, group->links[i]);
    }
    put(self, group->link_count ? ", repeated)" : "");
}

static void put_way(page *self, const arc_dbg_group *group, uint32_t full_depth) {
    if (!group->parent) {
        put(self, group->holder);
        put_links(self, group);
        return;
    }
    put_way(self, group->parent, full_depth);
    bool hidden = full_depth > FIRST_STEPS + LAST_STEPS + 1 && group->depth > FIRST_STEPS &&
                  group->depth + LAST_STEPS <= full_depth;
    if (hidden && group->depth == FIRST_STEPS + 1)
        (void)fprintf(self->out, " → (%u steps)", full_depth - FIRST_STEPS - LAST_STEPS);
    if (hidden)
        return;
    put(self, group->cut ? " → ... → " : " → ");
    put_styled(self, CYAN, group->step);
    put_links(self, group);
}

static void put_group(page *self, const arc_dbg_group *group, bool compared) {
    put_way(self, group, group->depth);
    put(self, " → ");
    put_styled(self, BOLD, group->type);
    put(self, ": ");
    put_bulk(
        self,
        (arc_dbg_bulk){arc_dbg_growth(group->own).objects, arc_dbg_growth(group->retained).bytes},
        compared);
    if (compared)
        (void)fprintf(self->out, " (to %s, %s)",
                      arc_dbg_format_count(group->own[ARC_DBG_NOW].objects, false).text,
                      arc_dbg_format_bytes(group->retained[ARC_DBG_NOW].bytes, false).text);
    end_line(self);
}

static void put_types(page *self, const arc_dbg_type_usage *types, size_t count, size_t most,
                      bool sign) {
    for (size_t i = 0; i < count && i < most; i++) {
        arc_dbg_bulk bulk = arc_dbg_growth(types[i].own);
        (void)fprintf(self->out, "%s%s ", i ? ", " : "",
                      arc_dbg_format_count(bulk.objects, sign).text);
        put(self, types[i].type);
        (void)fprintf(self->out, " (%s)", arc_dbg_format_bytes(bulk.bytes, sign).text);
    }
    put(self, count > most ? ", ..." : "");
}

static void put_notes(page *self, const arc_dbg_group *group, bool compared, bool with_stack) {
    style(self, DIM);
    if (group->parts.count || group->shared_by) {
        put(self, group->parts.count ? "       with " : "       ");
        put_types(self, group->parts.items, group->parts.count, PARTS_SHOWN, compared);
        if (group->shared_by) {
            put(self, group->parts.count ? "; also held through " : "also held through ");
            put(self, group->shared_by);
        }
        end_line(self);
    }
    if (group->moved.bytes) {
        (void)fprintf(self->out, "       up to %s of that may have moved here from other paths",
                      arc_dbg_format_bytes(group->moved.bytes, false).text);
        end_line(self);
    }
    if (with_stack && group->makers.count) {
        const arc_dbg_maker *maker = &group->makers.items[0];
        (void)fprintf(self->out, "       %s made in ",
                      arc_dbg_format_count(maker->own.objects, false).text);
        for (size_t i = 0; i < maker->frames.count && i < FRAMES_SHOWN; i++) {
            put(self, i ? "; from " : "");
            put_frame(self, &maker->frames.items[i]);
        }
        end_line(self);
    }
    style(self, PLAIN);
}

static void put_heading(page *self, const char *heading, const char *type, const char *rest) {
    end_line(self);
    style(self, BOLD);
    put(self, heading);
    put(self, type);
    put(self, rest);
    style(self, PLAIN);
    end_line(self);
}

static void put_groups(page *self, const arc_dbg_usage *usage) {
    if (usage->type)
        put_heading(self, usage->compared ? "Where " : "What holds ", usage->type,
                    usage->compared ? " grew, most first:" : ", by the shortest paths:");
    else
        put_heading(self, usage->compared ? "What grew, most first:" : "What retains the most:", "",
                    "");
    int64_t rest = 0;
    for (size_t i = 0; i < usage->listed.count; i++) {
        const arc_dbg_group *group = usage->listed.items[i];
        if (i >= GROUPS_SHOWN) {
            rest += arc_dbg_growth(group->retained).bytes;
            continue;
        }
        put(self, "   ");
        put_group(self, group, usage->compared);
        put_notes(self, group, usage->compared,
                  (usage->compared || usage->type) && i < GROUPS_WITH_STACKS);
    }
    if (usage->listed.count > GROUPS_SHOWN)
        (void)fprintf(self->out, "   and %zu more, %s in all; --format json has them\n",
                      usage->listed.count - GROUPS_SHOWN,
                      arc_dbg_format_bytes(rest, usage->compared).text);
}

static void put_usage(page *self, const arc_dbg_usage *usage) {
    if (usage->listed.count)
        put_groups(self, usage);
    if (usage->types.count && !(usage->type && usage->of_type[ARC_DBG_NOW].objects)) {
        end_line(self);
        put_styled(self, BOLD, "By type: ");
        put_types(self, usage->types.items, usage->types.count, TYPES_SHOWN, usage->compared);
        end_line(self);
    }
}

static bool far_exceeds(int64_t resident, int64_t objects) {
    return resident >= LEAST_GAP && resident / 2 > objects;
}

static void put_unexplained_growth(page *self, const arc_dbg_usage *usage) {
    int64_t resident = usage->resident[ARC_DBG_NOW] - usage->resident[ARC_DBG_BEFORE];
    int64_t objects = arc_dbg_growth(usage->total).bytes;
    if (usage->type || !usage->resident[ARC_DBG_BEFORE] || !far_exceeds(resident, objects))
        return;
    (void)fprintf(self->out, "arcrt: resident memory grew by %s, and the objects %s%s\n",
                  arc_dbg_format_bytes(resident, false).text, objects > 0 ? "by only " : "did not",
                  objects > 0 ? arc_dbg_format_bytes(objects, false).text : "");
}

/* Prints the process's resident memory, so that the reader can compare it with the objects'. */
static void put_resident(page *self, const arc_dbg_usage *usage) {
    int64_t now = usage->resident[ARC_DBG_NOW];
    int64_t before = usage->resident[ARC_DBG_BEFORE];
    if (!now || usage->type)
        return;
    if (!usage->types.count)
        end_line(self);
    put_styled(self, BOLD, "Resident: ");
    put(self, arc_dbg_format_bytes(now, false).text);
    if (before)
        (void)fprintf(self->out, " (%s)", arc_dbg_format_bytes(now - before, true).text);
    put(self, " in the whole process.");
    if (before ? far_exceeds(now - before, arc_dbg_growth(usage->total).bytes)
               : far_exceeds(now, usage->total[ARC_DBG_NOW].bytes))
        put(self, " A malloc block counts above only as a buffer or extra_size.");
    end_line(self);
}

static void put_size(page *self, const arc_dbg_report *report) {
    const arc_dbg_usage *usage = report->usage;
    const arc_dbg_bulk *bulk = usage->type ? usage->of_type : usage->total;
    style(self, BOLD);
    (void)fprintf(self->out, "arcrt: process %d has ", report->pid);
    if (usage->type && !bulk[ARC_DBG_NOW].objects)
        put(self, "no objects");
    else
        put_bulk(self, bulk[ARC_DBG_NOW], false);
    if (usage->type) {
        put(self, bulk[ARC_DBG_NOW].objects ? ", of the type " : " of the type ");
        put(self, usage->type);
    }
    if (usage->compared) {
        put(self, "; since the earlier snapshot, ");
        put_bulk(self, arc_dbg_growth(bulk), true);
    }
    style(self, PLAIN);
    end_line(self);
    put_unexplained_growth(self, usage);
    if (usage->listed.count) {
        put(self, usage->compared ? "arcrt: most growth: " : "arcrt: most retained: ");
        put_group(self, usage->listed.items[0], usage->compared);
    } else if (usage->compared) {
        (void)fputs("arcrt: nothing grew\n", self->out);
    }
}

static void put_verdict(page *self, const arc_dbg_report *report) {
    size_t findings = 0;
    size_t others = 0;
    size_t objects = 0;
    for (size_t i = 0; i < report->shown.count; i++) {
        const arc_dbg_finding *finding = report->shown.items[i];
        findings += finding->is_leak;
        others += !finding->is_leak && finding->reach.over_retained;
        for (size_t k = 0; k < finding->stacks.count; k++)
            objects += finding->stacks.items[k]->failing_objects;
    }
    style(self, findings ? RED : PLAIN);
    if (findings)
        (void)fprintf(self->out, "arcrt: %s object%s leaked, %zu finding%s",
                      arc_dbg_format_count((int64_t)objects, false).text, arc_dbg_plural(objects),
                      findings, arc_dbg_plural(findings));
    else
        put(self, report->unread ? "arcrt: no leak among the objects that could be judged"
                                 : "arcrt: no leaked cycle, and no lost object");
    size_t excused = report->findings.count - report->shown.count;
    if (excused)
        (void)fprintf(self->out, ", apart from %zu suppressed or in the baseline", excused);
    if (others)
        (void)fprintf(self->out, "; %zu %sfinding%s over-retained", others,
                      findings ? "other " : "", others == 1 ? " looks" : "s look");
    style(self, PLAIN);
    end_line(self);
}

/* How many lines the finding takes when it is written in full; SIZE_MAX if memory runs out. */
static size_t lines_of(const arc_dbg_finding *finding) {
    char *text = NULL;
    size_t size = 0;
    page draft = {.out = open_memstream(&text, &size)};
    if (!draft.out)
        return SIZE_MAX;
    arc_dbg_put_finding(&draft, finding, "\n");
    size_t lines = fclose(draft.out) == 0 && text ? 0 : SIZE_MAX;
    for (size_t i = 0; lines != SIZE_MAX && i < size; i++)
        lines += text[i] == '\n';
    free(text);
    return lines;
}

static void put_briefly(page *self, const arc_dbg_finding *finding, const char *heading) {
    style(self, BOLD);
    (void)fprintf(self->out, "%s %s", heading,
                  !finding->outside              ? "strong cycle"
                  : finding->is_leak             ? "lost"
                  : finding->reach.over_retained ? "looks over-retained"
                                                 : "perhaps in use");
    style(self, PLAIN);
    (void)fprintf(self->out, ", %zu time%s, keeping %zu object%s (%s): ", finding->instances,
                  arc_dbg_plural(finding->instances), finding->objects,
                  arc_dbg_plural(finding->objects), arc_dbg_format_size(finding->kept).text);
    put(self, finding->signature);
    end_line(self);
}

static bool concerns(const arc_dbg_finding *finding, const char *type) {
    bool found = false;
    for (size_t i = 0; i < finding->path.count; i++)
        found |= strcmp(finding->path.items[i].type, type) == 0;
    for (size_t i = 0; i < finding->holds.count; i++)
        found |= strcmp(finding->holds.items[i].type, type) == 0;
    return found;
}

/* Under --type, that type's findings are shown in full. Under --since, each takes one line. */
static void put_findings(page *self, const arc_dbg_report *report) {
    const char *type = report->usage->type;
    size_t room = report->usage->compared || type ? 0 : LINES_FOR_FINDINGS;
    size_t left_out = 0;
    size_t brief = 0;
    bool after_brief = false;
    for (size_t i = 0; i < report->shown.count; i++) {
        const arc_dbg_finding *finding = report->shown.items[i];
        size_t lines = room ? lines_of(finding) : SIZE_MAX;
        bool in_full = type ? concerns(finding, type) : lines <= room;
        room = in_full && !type ? room - lines : 0;
        char heading[24];
        (void)snprintf(heading, sizeof heading, "%s#%zu", after_brief && !in_full ? "" : "\n",
                       i + 1);
        if (in_full) {
            arc_dbg_put_finding(self, finding, heading);
        } else if (i < FINDINGS_SHOWN) {
            put_briefly(self, finding, heading);
            brief++;
        } else {
            left_out++;
        }
        after_brief = !in_full;
    }
    if (left_out)
        (void)fprintf(self->out, "   and %zu more; --format json has them\n", left_out);
    if (brief) {
        put_styled(self, DIM, "   --type TYPE shows the findings of one type in full");
        end_line(self);
    }
}

void arc_dbg_put_overview(page *self, const arc_dbg_report *report) {
    bool asked = report->usage->compared || report->usage->type;
    self->of_release = report->usage->from_release;
    if (report->has_leaks && !asked)
        put_verdict(self, report);
    put_size(self, report);
    if (!report->has_leaks || asked)
        put_verdict(self, report);
    arc_dbg_put_doubts(self, report);
    if (report->no_hooks)
        (void)fputs("arcrt: " ARC_DBG_NO_HOOKS "\n", self->out);
    if (!asked)
        put_findings(self, report);
    put_usage(self, report->usage);
    put_resident(self, report->usage);
    if (asked)
        put_findings(self, report);
    if (report->usage->from_release && (asked || report->shown.count)) {
        put_styled(self, DIM,
                   "The process uses Release. With Debug, this would also show the call stacks "
                   "that made the objects.");
        end_line(self);
    }
}
