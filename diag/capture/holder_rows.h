/* What a scan has found out about the holder of each object that is held from outside. */
#ifndef ARC_DBG_CAPTURE_HOLDER_ROWS_H
#define ARC_DBG_CAPTURE_HOLDER_ROWS_H

#include "diag/capture/capture.h"

/* All zero if no pointer to the object has been found. */
static inline arc_dbg_holder_row arc_dbg_get_holder(const arc_dbg_captured *self, uint32_t index) {
    uint32_t row = self->holder_of[index];
    return row ? self->snapshot.holders.items[row - 1] : (arc_dbg_holder_row){0};
}

void arc_dbg_set_holder(arc_dbg_captured *self, uint32_t index, arc_dbg_holder_row row);

/* Counts one more pointer to the object, if it has a holder. */
void arc_dbg_count_pointer(arc_dbg_captured *self, uint32_t index);

/* At the end of a scan: counts the edges that it did not come across as words. */
void arc_dbg_count_edges_as_pointers(arc_dbg_captured *self);

#endif
