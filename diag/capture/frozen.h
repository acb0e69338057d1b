/* The work of a capture in a frozen copy. */
#ifndef ARC_DBG_CAPTURE_FROZEN_H
#define ARC_DBG_CAPTURE_FROZEN_H

#include "diag/capture/capture.h"
#include "diag/os/roots.h"

/* Fills an empty snapshot, and an empty survey if it can. False for want of memory. */
bool arc_dbg_capture_in_copy(arc_dbg_captured *self, arc_os_threads threads, arc_os_survey *survey);

/* Leaves the label empty if the hook fails. `failures` counts those calls; after a few, no hook is
 * called. */
void arc_dbg_describe_in_copy(const arc_dbg_captured *self, uint32_t index,
                              char label[ARC_DBG_LABEL_SIZE], size_t *failures);

#endif
