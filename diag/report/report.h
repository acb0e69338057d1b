/* Writing a report. Each format has a file of its own, and reads nothing but the report. */
#ifndef ARC_DBG_REPORT_REPORT_H
#define ARC_DBG_REPORT_REPORT_H

#include "diag/analysis/model.h"
#include "diag/support/options.h"

/* Text is left out when there is nothing to say. A viewer's format needs a report that was made
 * with the view that arc_dbg_view_for gives. */
void arc_dbg_write(const arc_dbg_report *report, arc_diag_format format, arc_dbg_color color,
                   FILE *out);

static inline arc_dbg_view arc_dbg_view_for(arc_diag_format format) {
    return format == ARC_FORMAT_HEAPSNAPSHOT ? ARC_DBG_VIEW_DEVTOOLS
           : format == ARC_FORMAT_PPROF      ? ARC_DBG_VIEW_PROFILE
                                             : ARC_DBG_VIEW_NONE;
}

/* The format for a report that could not go where it should, and is shown to a person instead. */
static inline arc_diag_format arc_dbg_plain_format(arc_diag_format format) {
    return arc_dbg_view_for(format) == ARC_DBG_VIEW_NONE ? format : ARC_FORMAT_TEXT;
}

bool arc_dbg_wants_color(arc_dbg_color color, FILE *out);
void arc_dbg_write_text(const arc_dbg_report *report, bool color, FILE *out);
void arc_dbg_write_json(const arc_dbg_report *report, FILE *out);
void arc_dbg_write_dot(const arc_dbg_report *report, FILE *out);
void arc_dbg_write_github(const arc_dbg_report *report, FILE *out);
void arc_dbg_write_heapsnapshot(const arc_dbg_devtools_graph *devtools, FILE *out);
void arc_dbg_write_pprof(const arc_dbg_usage *usage, FILE *out);

/* Pieces of JSON, each after the text `before`. A NULL string is null. */
void arc_dbg_put_json_string(FILE *out, const char *before, const char *text);
void arc_dbg_put_json_frames(FILE *out, const char *before, const arc_dbg_frames *frames);
void arc_dbg_put_json_usage(FILE *out, const arc_dbg_usage *usage);

/* Pieces of DOT: text inside a quoted label, and the usage as a cluster. */
void arc_dbg_put_dot_text(FILE *out, const char *before, const char *text);
void arc_dbg_put_dot_usage(FILE *out, const arc_dbg_usage *usage);

/* In text: one finding under a heading, or the holder. */
void arc_dbg_write_finding(const arc_dbg_finding *finding, const char *heading, arc_dbg_color color,
                           FILE *out);
void arc_dbg_write_holder(const arc_dbg_report *report, arc_dbg_color color, FILE *out);

/* "strong cycle", "lost" and so on. `reach` is the finding's, or that of one of its stacks. */
const char *arc_dbg_heading(const arc_dbg_finding *finding, const arc_dbg_reach *reach);

/* Whether a leak in the report may be an object that a caller of exit has no pointer to any more.
 */
bool arc_dbg_blames_exit(const arc_dbg_report *report);

#define ARC_DBG_SKIPPED_SCOPES                                                                     \
    "exit skipped open scopes, so an object that only an optimized local variable held may be "    \
    "among these leaks; return from main to be sure"

/* "164 KiB". */
typedef struct arc_dbg_size_text {
    char text[32];
} arc_dbg_size_text;

arc_dbg_size_text arc_dbg_format_size(uint64_t bytes);

/* "41,200" and "164 KiB". Either has a minus sign if it needs one; with `sign`, a plus sign too. */
arc_dbg_size_text arc_dbg_format_count(int64_t count, bool sign);
arc_dbg_size_text arc_dbg_format_bytes(int64_t bytes, bool sign);

/* What follows a frame's file: ":12"; or "+0x11a4" if the file is the executable or library. */
arc_dbg_size_text arc_dbg_format_place(const arc_dbg_frame *frame);

static inline const char *arc_dbg_plural(size_t count) {
    return count == 1 ? "" : "s";
}

ARC_HIDDEN const char *const arc_dbg_tier_names[ARC_TIERS];
ARC_HIDDEN const char *const arc_dbg_event_names[ARC_EVENTS];

/* What every report of this platform lacks, or NULL. */
static inline const char *arc_dbg_platform_limits(void) {
#ifdef __wasm__
    return "on WebAssembly a site has no callers, and lost objects are not told from reachable "
           "ones";
#else
    return NULL;
#endif
}

#define ARC_DBG_NO_HOOKS                                                                           \
    "no sandbox could be set up, so the program's hooks were not run: the report lacks the edges " \
    "from traverse, the labels from describe and the sizes from extra_size"

#endif
