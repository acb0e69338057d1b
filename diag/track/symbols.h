/* From return addresses to functions, files and lines, through libdw. */
#ifndef ARC_DBG_SYMBOLS_H
#define ARC_DBG_SYMBOLS_H

#include "diag/snapshot/terms.h"
#include "diag/support/map.h"
#include "diag/track/stacks.h"

/* All zero but for the arena is ready for use. The strings of frames last until it is closed. */
typedef struct arc_dbg_symbols {
    arc_dbg_arena *arena;
    struct Dwfl *modules;
    arc_dbg_map by_address;
} arc_dbg_symbols;

/* The frames of a site, with inlined calls spelled out, from the first that is the program's own
 * up to main. False for want of memory. */
bool arc_dbg_symbolize(arc_dbg_symbols *symbols, const arc_dbg_site *site, arc_dbg_frames *frames);
void arc_dbg_symbols_close(arc_dbg_symbols *symbols);

#endif
