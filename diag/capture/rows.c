#include "diag/capture/rows.h"

#include "diag/capture/set.h"
#include "diag/snapshot/file.h"

arc_dbg_object arc_dbg_row_of(arc_dbg_captured *self, uint32_t index) {
    return (arc_dbg_object){.serial = arc_dbg_facts_of(self, index).serial,
                            .size = arc_dbg_size_of(&self->directory, index),
                            .flags = *arc_dbg_flags_of(self, index) & ARC_DBG_STORED_FLAGS,
                            .references = arc_dbg_references_of(self, index),
                            .first_edge = arc_dbg_first_edge_of(self, index),
                            .site = arc_dbg_named_site_of(self, index),
                            .label = (uint32_t)(uintptr_t)arc_dbg_map_get(&self->labels, index)};
}

#if ARC_OS_MAKES_COPIES

enum {
    ROWS_AT_ONCE = 2048
};

typedef union made_row {
    arc_dbg_object object;
    arc_dbg_holder_row holder;
} made_row;

_Static_assert(sizeof(arc_dbg_object) == sizeof(arc_dbg_holder_row), "one buffer serves both");

typedef struct row_maker {
    arc_dbg_captured *captured;
    arc_dbg_snapshot whole; /* with the counts of those two tables, and none of their rows */
    made_row *rows;
} row_maker;

static bool send_rows(const void *table, int descriptor, void *context) {
    row_maker *self = context;
    arc_dbg_captured *captured = self->captured;
    size_t made = 0;
    for (uint32_t i = 0; i < arc_dbg_object_count(captured); i++) {
        if (table == &self->whole.objects) {
            self->rows[made++].object = arc_dbg_row_of(captured, i);
        } else if (captured->holder_of[i]) {
            self->rows[made].holder = captured->snapshot.holders.items[captured->holder_of[i] - 1];
            self->rows[made++].holder.object = i;
        }
        if (made == ROWS_AT_ONCE || i + 1 == arc_dbg_object_count(captured)) {
            if (!arc_os_send(descriptor, self->rows, made * sizeof *self->rows))
                return false;
            made = 0;
        }
    }
    return true;
}

bool arc_dbg_send_snapshot(arc_dbg_captured *self, int descriptor) {
    made_row *rows = arc_dbg_capture_array(self, ROWS_AT_ONCE, sizeof *rows);
    row_maker maker = {self, self->snapshot, rows};
    maker.whole.objects.count = arc_dbg_object_count(self);
    maker.whole.holders.items = NULL;
    maker.whole.holders.count = 0;
    for (uint32_t i = 0; self->holder_of && i < arc_dbg_object_count(self); i++)
        maker.whole.holders.count += self->holder_of[i] != 0;
    return !self->snapshot.failed &&
           arc_dbg_encode_with(&maker.whole, descriptor, arc_os_send, send_rows, &maker);
}

#endif
