/* Suppression files, which docs/formats.md describes. This needs only diag/support. */
#ifndef ARC_DBG_SUPPRESS_H
#define ARC_DBG_SUPPRESS_H

#include "diag/snapshot/terms.h"

#include <stdio.h>

typedef ARC_DBG_VECTOR(const char *) arc_dbg_globs;

typedef struct arc_dbg_suppression {
    const char *kind; /* "cycle" or "outstanding" */
    const char *glob;
    size_t line;
    arc_dbg_globs frames;   /* each must match some frame of the stack */
    size_t most;            /* instances in all; SIZE_MAX for any number */
    const char *conditions; /* those two as they were written, each after a space */
} arc_dbg_suppression;

typedef struct arc_dbg_suppressions {
    arc_dbg_arena arena;
    ARC_DBG_VECTOR(arc_dbg_suppression) entries;
} arc_dbg_suppressions;

/* Adds the entries of a file's contents. Each bad line is named on `errors`, by `name` and number,
 * and is ignored. Returns how many were bad. */
size_t arc_dbg_suppressions_parse(arc_dbg_suppressions *set, const char *text, size_t size,
                                  const char *name, FILE *errors);

/* The same for a file of at most 16 MiB. One that cannot be read counts as one bad line. */
size_t arc_dbg_suppressions_load(arc_dbg_suppressions *set, const char *path, FILE *errors);

/* An entry applies where both of these hold. */
bool arc_dbg_suppression_matches(const arc_dbg_suppression *entry, const char *kind,
                                 const char *signature);
bool arc_dbg_suppression_matches_stack(const arc_dbg_suppression *entry, arc_dbg_frames stack);

/* The line that suppresses a finding, or NULL for want of memory. */
char *arc_dbg_suppression_for(arc_dbg_arena *arena, const char *kind, const char *signature);

/* The same for those of its stacks that have a frame of each of the names. */
char *arc_dbg_suppression_through(arc_dbg_arena *arena, const char *kind, const char *signature,
                                  const char *const *frames, size_t count);

#endif
