/* A baseline: the leaks that a project already has, and how many of each. docs/formats.md
 * describes the file. This needs only diag/support. */
#ifndef ARC_DBG_ANALYSIS_BASELINE_H
#define ARC_DBG_ANALYSIS_BASELINE_H

#include "diag/analysis/model.h"
#include "diag/support/map.h"

#include <stdio.h>

typedef struct arc_dbg_amount {
    size_t instances;
    size_t objects;
} arc_dbg_amount;

/* All zero is empty. A leak's *key* is its kind, its signature and the functions that made it. */
typedef struct arc_dbg_baseline {
    arc_dbg_arena arena;
    arc_dbg_atoms amounts; /* by key */
} arc_dbg_baseline;

/* As for suppressions: each bad line is named and ignored, and the result is how many there were.
 * A file with no heading, or with that of another version, adds nothing. */
size_t arc_dbg_baseline_parse(arc_dbg_baseline *self, const char *text, size_t size,
                              const char *name, FILE *errors);
size_t arc_dbg_baseline_load(arc_dbg_baseline *self, const char *path, FILE *errors);

/* Sorted, so that a change to the leaks is a small change to the file. False on any failure. */
bool arc_dbg_baseline_write(const arc_dbg_baseline *self, FILE *out);

/* NULL if the baseline lacks the key. */
const arc_dbg_amount *arc_dbg_baseline_find(const arc_dbg_baseline *self, const char *key);

/* The functions below give NULL or false for want of memory. */
char *arc_dbg_baseline_key(arc_dbg_arena *arena, const char *kind, const arc_dbg_stack *stack);

/* Adds up, for each key, the leaks of a report that are not suppressed. */
bool arc_dbg_baseline_tally(arc_dbg_baseline *self, const arc_dbg_report *report);

/* Raises the amounts to cover one more process's report. */
bool arc_dbg_baseline_cover(arc_dbg_baseline *self, const arc_dbg_report *report);

#endif
