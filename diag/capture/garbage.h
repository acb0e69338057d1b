/* *Garbage* is the objects that the counts show to be unreachable: only other garbage holds them.
 */
#ifndef ARC_DBG_CAPTURE_GARBAGE_H
#define ARC_DBG_CAPTURE_GARBAGE_H

#include "diag/capture/capture.h"

/* Leaves ARC_DBG_IS_MARKED on exactly the other objects, which the analysis will find alive too. */
void arc_dbg_mark_all_but_garbage(arc_dbg_captured *self);

/* After the scan, if there is one. Sets ARC_DBG_IS_COLLECTABLE, and returns how many objects have
 * it. Once hidden edges are added, each further call adds what one more collection would free. */
uint32_t arc_dbg_find_collectable(arc_dbg_captured *self);

#endif
