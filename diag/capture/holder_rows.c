#include "diag/capture/holder_rows.h"

#include "arc/type/edges.h"

enum {
    RECENT_HOLDERS = 4
};

/* The objects of one table are all held alike, so they share a row. A row's `object` is the only
 * one that has it, and may change it; or ARC_DBG_NONE, if it is shared. */
void arc_dbg_set_holder(arc_dbg_captured *self, uint32_t index, arc_dbg_holder_row row) {
    arc_dbg_snapshot *snapshot = &self->snapshot;
    arc_dbg_holder_row *rows = snapshot->holders.items;
    uint32_t *number = &self->holder_of[index];
    bool is_own = *number && rows[*number - 1].object == index;
    size_t count = snapshot->holders.count;
    for (size_t i = count; i > 0 && i + RECENT_HOLDERS > count; i--) {
        row.object = rows[i - 1].object;
        if (memcmp(&row, &rows[i - 1], sizeof row) != 0)
            continue;
        if (i != *number) {
            snapshot->holders.count -= is_own && *number == count;
            rows[i - 1].object = ARC_DBG_NONE;
            *number = (uint32_t)i;
        }
        return;
    }
    row.object = index;
    if (is_own) {
        rows[*number - 1] = row;
    } else {
        ARC_DBG_ADD_ROW(snapshot, holders, row);
        *number = (uint32_t)snapshot->holders.count;
    }
}

void arc_dbg_count_pointer(arc_dbg_captured *self, uint32_t index) {
    arc_dbg_holder_row row = arc_dbg_get_holder(self, index);
    row.pointers++;
    if (row.places)
        arc_dbg_set_holder(self, index, row);
}

/* The edge to a type's owner is no word of the instance. */
static bool leads_to_owner(const arc_dbg_snapshot *snapshot, arc_dbg_edge edge) {
    const char *field = arc_dbg_string_at(snapshot, snapshot->steps.items[edge.step].field);
    return strcmp(field, ARC_OWNER_EDGE) == 0;
}

/* Any other edge from an object that was reached has been counted as a word, unless a hook computes
 * it. */
void arc_dbg_count_edges_as_pointers(arc_dbg_captured *self) {
    for (uint32_t i = 0; i < arc_dbg_object_count(self); i++) {
        ARC_DBG_EACH_EDGE_OF(edge, self, i) {
            uint32_t target = self->snapshot.edges.items[edge].target;
            if (!(*arc_dbg_flags_of(self, i) & ARC_DBG_IS_REACHED) || target == i ||
                (*arc_dbg_flags_of(self, target) & ARC_DBG_HAS_SURPLUS &&
                 leads_to_owner(&self->snapshot, self->snapshot.edges.items[edge])))
                arc_dbg_count_pointer(self, target);
        }
    }
    uint32_t *edges = arc_dbg_count_edges_in(self);
    for (uint32_t i = 0; edges && i < arc_dbg_object_count(self); i++) {
        arc_dbg_holder_row row = arc_dbg_get_holder(self, i);
        if (row.places && row.pointers < edges[i]) {
            row.pointers = edges[i];
            arc_dbg_set_holder(self, i, row);
        }
    }
    arc_dbg_arena_free(&self->snapshot.arena, edges);
}
