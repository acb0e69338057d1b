/* The conservative scan, in a frozen copy. Each aligned word that points into an object or a block
 * counts as a pointer to it. The scan follows those and the snapshot's edges, from the survey's
 * roots and from rooted objects. It knows objects only from the snapshot and their addresses. */
#ifndef ARC_DBG_CAPTURE_SCAN_H
#define ARC_DBG_CAPTURE_SCAN_H

#include "diag/capture/set.h"

/* Sets ARC_DBG_IS_REACHED and ARC_DBG_IS_IN_USE, adds the holders, and marks the snapshot as
 * scanned; or sets `failed`. Besides the holders, it takes 8 bytes an object. */
void arc_dbg_scan(arc_dbg_captured *captured, arc_os_survey *survey, const arc_os_threads *threads);

#endif
