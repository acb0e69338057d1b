/* Suppression files. This depends on nothing in the runtime but diag/arena.c. */
#ifndef DIAG_SUPPRESS_H
#define DIAG_SUPPRESS_H

#include "diag/arena.h"

#include <stdio.h>

typedef struct diag_suppression {
    const char *kind; /* "cycle" or "outstanding" */
    const char *glob;
    size_t line;
} diag_suppression;

typedef struct diag_suppressions {
    diag_arena arena;
    DIAG_VECTOR(diag_suppression) entries;
} diag_suppressions;

/* Adds the entries of a file's contents. Each bad line is named on `errors`, by `name` and number,
 * and is ignored. Returns how many were bad. */
size_t diag_suppressions_parse(diag_suppressions *set, const char *text, size_t size,
                               const char *name, FILE *errors);

/* The same for a file of at most 16 MiB. One that cannot be read counts as one bad line. */
size_t diag_suppressions_load(diag_suppressions *set, const char *path, FILE *errors);

bool diag_suppression_matches(const diag_suppression *entry, const char *kind,
                              const char *signature);

/* The line that suppresses this finding, or NULL for want of memory. */
char *diag_suppression_for(diag_arena *arena, const char *kind, const char *signature);

#endif
