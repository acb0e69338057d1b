/* Setting up what reports need: the suppressions, and the link to arc-leaks. */
#ifndef ARC_DBG_RUN_START_H
#define ARC_DBG_RUN_START_H

#include "arc/base/core.h"
#include "diag/analysis/suppress.h"

ARC_HIDDEN arc_dbg_suppressions arc_dbg_suppressed;

/* A constructor calls this, and so does whatever may run before that. */
void arc_dbg_start_reporting(void);

#endif
