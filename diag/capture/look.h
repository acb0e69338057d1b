/* A *look* is one snapshot of this process: from a frozen copy if one is wanted and can be had, and
 * otherwise from the live set in place. */
#ifndef ARC_DBG_CAPTURE_LOOK_H
#define ARC_DBG_CAPTURE_LOOK_H

#include "diag/capture/capture.h"

/* Takes a look, in place of any earlier one. False for want of memory. After a look in place, the
 * caller holds arc_dbg_lock until the next look or arc_dbg_end_look. */
bool arc_dbg_look(arc_dbg_captured *self);
void arc_dbg_end_look(arc_dbg_captured *self);

#endif
