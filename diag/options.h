/* The parser of ARC_OPTIONS. It depends on nothing else in the runtime. */
#ifndef DIAG_OPTIONS_H
#define DIAG_OPTIONS_H

#include <arcrt/diag.h>

enum {
    DIAG_MAX_STACK_DEPTH = 64,
    DIAG_MAX_VALUE = 4096
};

typedef enum diag_color {
    DIAG_COLOR_AUTO,
    DIAG_COLOR_ALWAYS,
    DIAG_COLOR_NEVER
} diag_color;

typedef struct diag_options {
    unsigned format; /* an arc_diag_format */
    unsigned color;  /* a diag_color */
    unsigned exitcode;
    unsigned stack_depth;
    unsigned quiescent;
    unsigned watch;
    unsigned stats;
    char log_path[DIAG_MAX_VALUE];
    char suppressions[DIAG_MAX_VALUE];
    char history[DIAG_MAX_VALUE];
} diag_options;

/* Fills in the defaults, then applies `text`, which may be NULL; a later option overrides an
 * earlier one. Each bad one gets a line on `errors` and is ignored. Returns how many were bad. */
size_t diag_options_parse(diag_options *options, const char *text, FILE *errors);

#endif
