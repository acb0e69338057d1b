/* Writing a report. Each format has a file of its own, and reads nothing but the report. */
#ifndef ARC_DBG_REPORT_REPORT_H
#define ARC_DBG_REPORT_REPORT_H

#include "diag/analysis/model.h"
#include "diag/support/options.h"

/* Text is left out when there is nothing to say. */
void arc_dbg_write(const arc_dbg_report *report, arc_diag_format format, arc_dbg_color color,
                   FILE *out);

bool arc_dbg_wants_color(arc_dbg_color color, FILE *out);
void arc_dbg_write_text(const arc_dbg_report *report, bool color, FILE *out);
void arc_dbg_write_json(const arc_dbg_report *report, FILE *out);
void arc_dbg_write_dot(const arc_dbg_report *report, FILE *out);
void arc_dbg_write_github(const arc_dbg_report *report, FILE *out);

/* In text: one finding under a heading, or the holder. */
void arc_dbg_write_finding(const arc_dbg_finding *finding, const char *heading, arc_dbg_color color,
                           FILE *out);
void arc_dbg_write_holder(const arc_dbg_report *report, arc_dbg_color color, FILE *out);

/* "164 KiB". */
typedef struct arc_dbg_size_text {
    char text[24];
} arc_dbg_size_text;

arc_dbg_size_text arc_dbg_format_size(size_t bytes);

/* What follows a frame's file: ":12"; or "+0x11a4" if the file is the executable or library. */
arc_dbg_size_text arc_dbg_format_place(const arc_dbg_frame *frame);

static inline const char *arc_dbg_plural(size_t count) {
    return count == 1 ? "" : "s";
}

ARC_HIDDEN const char *const arc_dbg_tier_names[ARC_TIERS];
ARC_HIDDEN const char *const arc_dbg_event_names[ARC_EVENTS];

#endif
