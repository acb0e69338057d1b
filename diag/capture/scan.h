/* The conservative scan of frozen memory. Each aligned word that points into an object or a block
 * counts as a pointer to it. The scan follows those and the captured edges, from the roots and from
 * rooted objects. */
#ifndef ARC_DBG_CAPTURE_SCAN_H
#define ARC_DBG_CAPTURE_SCAN_H

#include "diag/capture/set.h"

typedef struct arc_dbg_scan_gaps {
    bool missing; /* it came to memory that a core file lacks */
    bool unknown; /* only unknown memory leads to some object that is held from outside */
} arc_dbg_scan_gaps;

/* Sets ARC_DBG_IS_REACHED, IN_USE and POINTED_AT, adds the holders, and marks the snapshot as
 * scanned; or sets `failed`. Unknown memory is read last, and is no object's holder. Afterwards, no
 * unmarked block is in use by the program or the runtime. */
arc_dbg_scan_gaps arc_dbg_scan(arc_dbg_captured *captured, arc_os_roots *roots);

#endif
