/* A capture of frozen memory: the live set, and the scan for pointers to it. */
#ifndef ARC_DBG_CAPTURE_FROZEN_H
#define ARC_DBG_CAPTURE_FROZEN_H

#include "diag/capture/capture.h"
#include "diag/os/roots.h"

/* `self` is new, and has its `progress`. The process that calls this ends soon afterwards, and so
 * frees nothing. False for want of memory. */
bool arc_dbg_capture_frozen(arc_dbg_captured *self, const arc_os_frozen *process);

#endif
