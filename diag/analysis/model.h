/* A report, as every format sees it. All of its text is UTF-8, and it points to no object. */
#ifndef ARC_DBG_MODEL_H
#define ARC_DBG_MODEL_H

#include "diag/track/history.h"
#include "diag/track/stats.h"

/* The limits that keep a finding small, however many objects it has. */
enum {
    ARC_DBG_MAX_STEPS = 32,
    ARC_DBG_MAX_EXAMPLES = 32,
    ARC_DBG_MAX_MEMBERS = 64,
    ARC_DBG_MAX_HELD = 8
};

/* An object on a path, and the field by which the path leaves it. */
typedef struct arc_dbg_step {
    const char *type;
    const char *field; /* NULL at the end of a path that is no cycle */
    const char *label; /* or NULL */
    arc_dbg_frames made_at;
    size_t repeat; /* this step and the `span` - 1 after it come this many times in a row */
    size_t span;
    bool weaken;
} arc_dbg_step;

typedef struct arc_dbg_held {
    const char *type;
    size_t objects;
} arc_dbg_held;

typedef ARC_DBG_VECTOR(const char *) arc_dbg_texts;

typedef struct arc_dbg_finding {
    const char *kind; /* "cycle" or "outstanding" */
    const char *signature;
    const char *suppression; /* the line that would suppress it */
    bool suppressed;
    bool is_leak;
    size_t instances;
    size_t objects;
    size_t bytes;
    ARC_DBG_VECTOR(arc_dbg_held) holds; /* what the instances keep alive, by type, most first */
    ARC_DBG_VECTOR(arc_dbg_texts)
    examples; /* the labels in each of a few instances, the oldest first */

    /* The rest describes the oldest instance. */
    ARC_DBG_VECTOR(arc_dbg_step) path;
    size_t path_length;        /* before repeats were collapsed and the end was cut */
    bool path_cut;             /* steps are left out before the last one */
    bool on_cycle;             /* the path ends where it starts */
    arc_dbg_texts also_weaken; /* steps that close other cycles among the same objects */
    size_t outside;            /* references from outside any object */
    arc_dbg_ledger history;
} arc_dbg_finding;

typedef struct arc_dbg_suppression_use {
    const char *entry;
    size_t line;
    size_t findings;
} arc_dbg_suppression_use;

typedef struct arc_dbg_report {
    arc_diag_counts counts;
    ARC_DBG_VECTOR(arc_dbg_finding *) findings; /* the largest first */
    arc_dbg_texts problems;                     /* misuse that the analysis came across */
    ARC_DBG_VECTOR(arc_dbg_suppression_use) suppressions;
    bool has_leaks;
    bool has_stats;
    arc_dbg_stats stats;

    /* Instead of all that, for a request with a subject: the path to it, and where that starts. */
    arc_dbg_finding holder;
    const char *origin;
} arc_dbg_report;

/* Text is left out when there is nothing to say. */
void arc_dbg_write(const arc_dbg_report *report, arc_diag_format format, FILE *out);

bool arc_dbg_wants_color(FILE *out);
void arc_dbg_write_text(const arc_dbg_report *report, bool color, FILE *out);
void arc_dbg_write_json(const arc_dbg_report *report, FILE *out);
void arc_dbg_write_dot(const arc_dbg_report *report, FILE *out);

/* In text: one finding under a heading, or the holder. */
void arc_dbg_write_finding(const arc_dbg_finding *finding, const char *heading, FILE *out);
void arc_dbg_write_holder(const arc_dbg_report *report, FILE *out);

/* "164 KiB". */
typedef struct arc_dbg_size_text {
    char text[24];
} arc_dbg_size_text;

arc_dbg_size_text arc_dbg_format_size(size_t bytes);

static inline const char *arc_dbg_plural(size_t count) {
    return count == 1 ? "" : "s";
}

#endif
