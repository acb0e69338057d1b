/* The usage in a Graphviz picture: the largest groups, each at the end of its path. */
#include "diag/report/report.h"

enum {
    GROUPS_DRAWN = 8
};

#define GROUP_COLOR "\"#1565c0\""

static size_t drawn_count(const arc_dbg_usage *usage) {
    return usage->listed.count < GROUPS_DRAWN ? usage->listed.count : GROUPS_DRAWN;
}

static bool is_listed(const arc_dbg_usage *usage, const arc_dbg_group *group) {
    for (size_t i = 0; i < drawn_count(usage); i++)
        if (usage->listed.items[i] == group)
            return true;
    return false;
}

/* Whether the path of one of the first `count` listed groups has drawn the group. */
static bool is_drawn(const arc_dbg_usage *usage, size_t count, const arc_dbg_group *group) {
    for (size_t i = 0; i < count; i++)
        for (const arc_dbg_group *at = usage->listed.items[i]; at; at = at->parent)
            if (at == group)
                return true;
    return false;
}

static void put_group(FILE *out, const arc_dbg_usage *usage, const arc_dbg_group *group) {
    int64_t objects = arc_dbg_growth(group->own).objects;
    (void)fprintf(out, "    g%u [", group->number);
    arc_dbg_put_dot_text(out, "label=\"", group->type);
    if (is_listed(usage, group))
        (void)fprintf(
            out,
            "\\n%s object%s, %s\", color=" GROUP_COLOR ", fillcolor=\"#e3f2fd\", penwidth=2];\n",
            arc_dbg_format_count(objects, usage->compared).text, objects == 1 ? "" : "s",
            arc_dbg_format_bytes(arc_dbg_growth(group->retained).bytes, usage->compared).text);
    else
        (void)fputs("\"];\n", out);
    for (size_t i = 0; i < group->link_count; i++) {
        if (i == 0)
            (void)fprintf(out, "    g%u -> g%u [label=\"", group->number, group->number);
        arc_dbg_put_dot_text(out, i ? "\\n " : " ", group->links[i]);
    }
    (void)fputs(group->link_count ? "\"];\n" : "", out);
}

/* Names are atoms, so the groups of one holder have one pointer. */
static size_t holder_number(const arc_dbg_usage *usage, const char *holder) {
    size_t number = 0;
    while (usage->listed.items[number]->holder != holder)
        number++;
    return number;
}

static void put_way_in(FILE *out, const arc_dbg_usage *usage, const arc_dbg_group *group) {
    if (!group->parent) {
        (void)fprintf(out, "    holder%zu -> g%u;\n", holder_number(usage, group->holder),
                      group->number);
        return;
    }
    (void)fprintf(out, "    g%u -> g%u [", group->parent->number, group->number);
    arc_dbg_put_dot_text(out, group->cut ? "label=\" ... " : "label=\" ", group->step);
    (void)fputs(" \"];\n", out);
}

void arc_dbg_put_dot_usage(FILE *out, const arc_dbg_usage *usage) {
    (void)fprintf(out, "  subgraph cluster_usage {\n    label=\"%s",
                  usage->compared ? "what grew" : "what retains the most");
    if (usage->type)
        arc_dbg_put_dot_text(out, ", of the type ", usage->type);
    (void)fputs("\";\n", out);
    for (size_t i = 0; i < drawn_count(usage); i++) {
        const arc_dbg_group *group = usage->listed.items[i];
        if (holder_number(usage, group->holder) == i) {
            (void)fprintf(out, "    holder%zu [shape=plain, style=\"\", ", i);
            arc_dbg_put_dot_text(out, "label=\"", group->holder);
            (void)fputs("\"];\n", out);
        }
        for (; group && !is_drawn(usage, i, group); group = group->parent) {
            put_group(out, usage, group);
            put_way_in(out, usage, group);
        }
    }
    (void)fputs("  }\n", out);
}
