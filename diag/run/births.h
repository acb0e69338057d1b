/* What births.c offers besides the seam. */
#ifndef ARC_DBG_RUN_BIRTHS_H
#define ARC_DBG_RUN_BIRTHS_H

#include "arc/base/core.h"

/* A static object is a root once it has been stored into. Faults for want of memory. */
void arc_dbg_enrol_static(const arc_header *object);

#endif
