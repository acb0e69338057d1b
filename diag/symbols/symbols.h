/* From calls to functions, files and lines. This reads only files, and never the process that made
 * the calls, so it can run in another. Each function here needs ARC_DBG_SYMBOLS_STACK bytes of
 * stack, because libdw builds its tables there. */
#ifndef ARC_DBG_SYMBOLS_SYMBOLS_H
#define ARC_DBG_SYMBOLS_SYMBOLS_H

#include "diag/snapshot/snapshot.h"

enum {
    ARC_DBG_SYMBOLS_STACK = 1 << 20
};

/* What has been read of the modules of one snapshot. All zero is ready for use. */
typedef struct arc_dbg_symbols {
    /* Or NULL. Gives a descriptor of a module's file, which becomes the symbolizer's; or -1, to
     * have the file opened by its path. */
    int (*open_module)(const arc_dbg_module *module, void *context);
    void *context;

    arc_dbg_arena arena;
    arc_dbg_map images;  /* by module number */
    arc_dbg_map by_call; /* the frames of each */
    bool failed;         /* for want of memory */
} arc_dbg_symbols;

/* Gives a site of the snapshot its frames, with inlined calls spelled out, from the first that is
 * the program's own up to main. Sets the snapshot's `failed` for want of memory. A module whose
 * file is gone or has changed gives frames with no name. */
void arc_dbg_resolve_site(arc_dbg_symbols *self, arc_dbg_snapshot *snapshot, uint32_t site);

/* The name of the variable that has this address in the process, or 0 if it has no symbol. */
arc_dbg_string arc_dbg_name_variable(arc_dbg_symbols *self, arc_dbg_snapshot *snapshot,
                                     uint32_t module, uint64_t address);

/* Leaves the symbolizer ready for another snapshot. */
void arc_dbg_symbols_close(arc_dbg_symbols *self);

#endif
