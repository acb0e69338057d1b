/* Suppression files. This depends on nothing in the runtime but diag/support/arena.c. */
#ifndef ARC_DBG_SUPPRESS_H
#define ARC_DBG_SUPPRESS_H

#include "diag/support/arena.h"

#include <stdio.h>

typedef struct arc_dbg_suppression {
    const char *kind; /* "cycle" or "outstanding" */
    const char *glob;
    size_t line;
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

bool arc_dbg_suppression_matches(const arc_dbg_suppression *entry, const char *kind,
                                 const char *signature);

/* The line that suppresses this finding, or NULL for want of memory. */
char *arc_dbg_suppression_for(arc_dbg_arena *arena, const char *kind, const char *signature);

#endif
