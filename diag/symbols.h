/* From return addresses to functions, files and lines, through libdw. */
#ifndef DIAG_SYMBOLS_H
#define DIAG_SYMBOLS_H

#include "diag/map.h"
#include "diag/stacks.h"

/* Without debug information, `file` is the executable or library, and `line` is 0. */
typedef struct diag_frame {
    const char *function; /* "?" if unknown */
    const char *path;
    const char *file; /* the last part of the path */
    int line;
} diag_frame;

typedef DIAG_VECTOR(diag_frame) diag_frames;

/* All zero but for the arena is ready for use. The strings of frames last until it is closed. */
typedef struct diag_symbols {
    diag_arena *arena;
    struct Dwfl *modules;
    diag_map by_address;
} diag_symbols;

/* The frames of a site, with inlined calls spelled out, from the first that is the program's own
 * up to main. False for want of memory. */
bool diag_symbolize(diag_symbols *symbols, const diag_site *site, diag_frames *frames);
void diag_symbols_close(diag_symbols *symbols);

#endif
