/* The memory that an object owns besides its own, by which reports rank it. */
#ifndef ARC_DBG_CAPTURE_OWNED_H
#define ARC_DBG_CAPTURE_OWNED_H

#include "diag/capture/set.h"

/* Adds the object's row to the snapshot's extras, if it owns any. Its hooks must be safe to call,
 * and its buffers to read. It must not be a root, whose buffers need not come from malloc. */
void arc_dbg_add_owned_memory(arc_dbg_captured *self, uint32_t index, const arc_header *object,
                              arc_dbg_facts facts);

#endif
