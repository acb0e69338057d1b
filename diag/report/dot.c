/* The report as a Graphviz picture: one instance of each of the largest findings. */
#include "diag/report/report.h"

enum {
    FINDINGS_DRAWN = 8,
    LONGEST_NAME = 255 /* Graphviz refuses a string of 16 KiB, and a very wide node */
};

#define CYCLE_COLOR "\"#c62828\""

/* Graphviz reads backslash escapes and HTML entities in a label, and SVG
 * cannot hold control characters, U+FFFE or U+FFFF. */
void arc_dbg_put_dot_text(FILE *out, const char *before, const char *text) {
    (void)fputs(before, out);
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if ((const char *)at - text >= LONGEST_NAME && (*at & 0xC0) != 0x80) {
            (void)fputs("...", out);
            return;
        }
        if (*at < ' ' || *at == 0x7F)
            (void)fprintf(out, "\\\\x%02x", *at);
        else if (*at == '"' || *at == '\\')
            (void)fprintf(out, "\\%c", *at);
        else if (*at == '&')
            (void)fputs("&amp;", out);
        else if (at[0] == 0xEF && at[1] == 0xBF && at[2] >= 0xBE)
            (void)fprintf(out, "\\\\ufff%c", *(at += 2) == 0xBE ? 'e' : 'f');
        else
            (void)fputc(*at, out);
    }
}

static void put_object(FILE *out, size_t number, size_t index, const arc_dbg_finding *finding) {
    const arc_dbg_step *step = &finding->path.items[index];
    (void)fprintf(out, "    n%zu_%zu [", number, index);
    arc_dbg_put_dot_text(out, "label=\"", step->type);
    if (step->label) {
        arc_dbg_put_dot_text(out, " \\\"", step->label);
        (void)fputs("\\\"", out);
    }
    if (step->made_at.count) {
        arc_dbg_put_dot_text(out, "\\n", step->made_at.items[0].function);
        arc_dbg_put_dot_text(out, ", ", step->made_at.items[0].file);
        (void)fputs(arc_dbg_format_place(step->made_at.items).text, out);
    }
    (void)fputs(finding->on_cycle ? "\", color=" CYCLE_COLOR
                                    ", fillcolor=\"#ffebee\", penwidth=2];\n"
                                  : "\", color=\"#ef6c00\", fillcolor=\"#fff3e0\", penwidth=2];\n",
                out);
}

static void put_cycle(FILE *out, size_t number, const arc_dbg_finding *finding) {
    size_t count = finding->path.count;
    size_t repeat = 1;
    for (size_t i = 0, repeated_until = 0; i < count; i++) {
        const arc_dbg_step *step = &finding->path.items[i];
        if (i >= repeated_until) {
            repeat = step->repeat;
            repeated_until = i + step->span;
        }
        (void)fprintf(out, "    n%zu_%zu -> n%zu_%zu [", number, i, number, (i + 1) % count);
        arc_dbg_put_dot_text(out, "label=\" .", step->field);
        if (repeat > 1)
            (void)fprintf(out, " (%zu times)", repeat);
        if (finding->path_cut && i + 2 == count)
            (void)fprintf(out, "\\n ... (%zu steps in all)", finding->path_length);
        (void)fprintf(out,
                      "%s \", color=" CYCLE_COLOR ", fontcolor=" CYCLE_COLOR ", penwidth=2%s];\n",
                      step->weaken ? "\\n make it weak" : "", step->weaken ? ", style=dashed" : "");
    }
}

static void put_finding(FILE *out, size_t number, const arc_dbg_finding *finding) {
    (void)fprintf(out,
                  "  subgraph cluster_%zu {\n    label=\"#%zu %s, %zu time%s\\nkeeping %zu "
                  "object%s (%s)\";\n",
                  number, number, arc_dbg_heading(finding, &finding->reach), finding->instances,
                  arc_dbg_plural(finding->instances), finding->objects,
                  arc_dbg_plural(finding->objects), arc_dbg_format_size(finding->kept).text);
    for (size_t i = 0; i < finding->path.count; i++)
        put_object(out, number, i, finding);
    if (finding->on_cycle)
        put_cycle(out, number, finding);
    if (finding->outside)
        (void)fprintf(
            out,
            "    outside%zu [label=\"%zu reference%s not released\", shape=plain, style=\"\"];\n"
            "    outside%zu -> n%zu_0 [color=\"#ef6c00\", penwidth=2];\n",
            number, finding->outside, arc_dbg_plural(finding->outside), number, number);
    if (finding->holds.count) {
        (void)fprintf(out, "    held%zu [label=\"also holds", number);
        for (size_t i = 0; i < finding->holds.count; i++) {
            (void)fprintf(out, "\\n%zu ", finding->holds.items[i].objects);
            arc_dbg_put_dot_text(out, "", finding->holds.items[i].type);
        }
        (void)fprintf(out, "\"];\n    n%zu_%zu -> held%zu [style=dotted];\n", number,
                      finding->path.count - 1, number);
    }
    (void)fputs("  }\n", out);
}

void arc_dbg_write_dot(const arc_dbg_report *report, FILE *out) {
    (void)fputs("digraph leaks {\n"
                "  graph [fontname=\"sans-serif\", fontsize=12, labelloc=t, style=rounded, "
                "color=\"#9e9e9e\"];\n"
                "  node [fontname=\"sans-serif\", fontsize=11, shape=box, "
                "style=\"rounded,filled\", color=\"#9e9e9e\", fillcolor=\"#f5f5f5\"];\n"
                "  edge [fontname=\"sans-serif\", fontsize=11, color=\"#757575\"];\n",
                out);
    size_t number = report->shown.count;
    for (size_t i = 0; i < number && i < FINDINGS_DRAWN; i++)
        put_finding(out, i + 1, report->shown.items[i]);
    if (number == 0 || number > FINDINGS_DRAWN || report->counts.unexamined ||
        report->problems.count)
        (void)fprintf(
            out, "  note [label=\"%zu finding%s, %zu drawn\\n%zu unexamined, %zu misused\"];\n",
            number, arc_dbg_plural(number), number < FINDINGS_DRAWN ? number : FINDINGS_DRAWN,
            report->counts.unexamined, report->problems.count);
    if (report->usage)
        arc_dbg_put_dot_usage(out, report->usage);
    (void)fputs("}\n", out);
}
