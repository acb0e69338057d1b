/* The symbolizer, as this process uses it on its own stacks. */
#ifndef ARC_DBG_TRACK_SYMBOLS_H
#define ARC_DBG_TRACK_SYMBOLS_H

#include "diag/symbols/symbols.h"
#include "diag/track/stacks.h"

/* Does arc_dbg_resolve_site, on another stack if the caller's is too small. */
void arc_dbg_symbolize(arc_dbg_symbols *symbols, arc_dbg_snapshot *snapshot, uint32_t site);

enum {
    ARC_DBG_FRAMES_SHOWN = 5 /* as a rule */
};

/* A stack that a fault shows, and the words before its first frame. */
typedef struct arc_dbg_shown_stack {
    const char *verb;
    uint32_t site;
    uint32_t frames; /* the most to show */
} arc_dbg_shown_stack;

/* Appends a line to `text` for each of the first frames of each stack. */
void arc_dbg_append_stacks(const arc_dbg_shown_stack *stacks, size_t count, char *text,
                           size_t size);

#endif
