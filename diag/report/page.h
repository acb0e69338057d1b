/* What the parts of the text format share. */
#ifndef ARC_DBG_REPORT_PAGE_H
#define ARC_DBG_REPORT_PAGE_H

#include "diag/report/report.h"

#define PLAIN "0"
#define BOLD "1"
#define DIM "2"
#define RED "1;31"
#define YELLOW "33"
#define CYAN "36"

typedef struct page {
    FILE *out;
    bool color;
    bool of_release; /* the report is of a process that has no Debug */
    size_t column;   /* counted as far as the notes need it */
} page;

static inline void style(const page *self, const char *code) {
    if (self->color)
        (void)fprintf(self->out, "\033[%sm", code);
}

/* The program's text cannot move the cursor: C0 and C1 controls are spelled out. */
static inline void put(page *self, const char *text) {
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        bool c1 = at[0] == 0xC2 && at[1] < 0xA0;
        if (*at < ' ' || *at == 0x7F || c1) {
            at += c1;
            self->column += (size_t)fprintf(self->out, "\\x%02x", *at);
        } else {
            (void)fputc(*at, self->out);
            self->column += (*at & 0xC0) != 0x80;
        }
    }
}

static inline void put_styled(page *self, const char *code, const char *text) {
    style(self, code);
    put(self, text);
    style(self, PLAIN);
}

static inline void end_line(page *self) {
    (void)fputc('\n', self->out);
    self->column = 0;
}

static inline void put_frame(page *self, const arc_dbg_frame *frame) {
    put(self, frame->function);
    put(self, ", ");
    put(self, frame->file);
    put(self, arc_dbg_format_place(frame).text);
}

/* Parts of the exit report that a report on a snapshot has too. */
void arc_dbg_put_doubts(page *self, const arc_dbg_report *report);
void arc_dbg_put_finding(page *self, const arc_dbg_finding *finding, const char *heading);

/* The report on a snapshot, which has a `usage`. */
void arc_dbg_put_overview(page *self, const arc_dbg_report *report);

#endif
