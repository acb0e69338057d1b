/* From a capture to a snapshot. The rows of objects and of holders would take more memory than a
 * heap of small objects has, so they are made a few at a time, as they are written. */
#ifndef ARC_DBG_CAPTURE_ROWS_H
#define ARC_DBG_CAPTURE_ROWS_H

#include "diag/capture/capture.h"

arc_dbg_object arc_dbg_row_of(arc_dbg_captured *self, uint32_t index);

/* Writes the snapshot's file. False for want of memory, or if the write fails. */
bool arc_dbg_send_snapshot(arc_dbg_captured *self, int descriptor);

#endif
