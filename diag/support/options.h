/* The parser of ARC_OPTIONS. It depends on nothing else in the runtime. */
#ifndef ARC_DBG_OPTIONS_H
#define ARC_DBG_OPTIONS_H

#include <arcrt/diag.h>

enum {
    ARC_DBG_MAX_STACK_DEPTH = 64,
    ARC_DBG_MAX_VALUE = 4096
};

typedef enum arc_dbg_color {
    ARC_DBG_COLOR_AUTO,
    ARC_DBG_COLOR_ALWAYS,
    ARC_DBG_COLOR_NEVER
} arc_dbg_color;

typedef struct arc_dbg_options {
    unsigned format; /* an arc_diag_format */
    unsigned color;  /* a arc_dbg_color */
    unsigned exitcode;
    unsigned stack_depth;
    unsigned quiescent;
    unsigned lost_only;
    unsigned watch;
    unsigned stats;
    char log_path[ARC_DBG_MAX_VALUE];
    char suppressions[ARC_DBG_MAX_VALUE];
    char baseline[ARC_DBG_MAX_VALUE];
    char write_baseline[ARC_DBG_MAX_VALUE];
    char history[ARC_DBG_MAX_VALUE];
} arc_dbg_options;

/* Fills in the defaults, then applies `text`, which may be NULL; a later option overrides an
 * earlier one. Each bad one gets a line on `errors` and is ignored. Returns how many were bad. */
size_t arc_dbg_options_parse(arc_dbg_options *options, const char *text, FILE *errors);

#endif
