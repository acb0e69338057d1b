/* The conservative scan, in a frozen copy. Each aligned word that points into an object or a block
 * counts as a pointer to it. The scan follows those and the snapshot's edges, from the survey's
 * roots and from rooted objects. It knows objects only from the snapshot and their addresses. */
#ifndef ARC_DBG_CAPTURE_SCAN_H
#define ARC_DBG_CAPTURE_SCAN_H

#include "arc/os/inspect.h"
#include "arc/os/survey.h"
#include "diag/snapshot/snapshot.h"

/* Sets ARC_DBG_IS_REACHED, adds the holders, and marks the snapshot as scanned; or sets `failed`.
 * The `areas` are the runtime's own memory, of which only the live objects are read. */
void arc_dbg_scan(arc_dbg_snapshot *snapshot, arc_header *const *addresses, arc_os_survey *survey,
                  const arc_os_bounds *areas, size_t area_count);

#endif
