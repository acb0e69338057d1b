/* The checks that make a snapshot from a file as safe to analyse as one that was just captured. */
#include "diag/snapshot/file.h"

#include <string.h>

#define DAMAGED "the snapshot is damaged in its "

/* These keep the sums of sizes and of changes from overflowing, and pairing a history quick. */
#define MOST_BYTES (UINT64_C(1) << 61)
#define MOST_TIMES (INT64_C(1) << 54)
enum {
    LONGEST_HISTORY = 128
};

static bool is_string(const arc_dbg_snapshot *self, arc_dbg_string string) {
    return !string || (string < self->text.count && !self->text.items[string - 1]);
}

static bool is_within(arc_dbg_rows rows, size_t count) {
    return (uint64_t)rows.first + rows.count <= count;
}

static const char *check_graph(const arc_dbg_snapshot *self) {
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < self->objects.count; i++) {
        const arc_dbg_object *row = &self->objects.items[i];
        bytes += row->size;
        if (row->site >= self->sites.count || !is_string(self, row->label) || bytes > MOST_BYTES ||
            row->first_edge > arc_dbg_edges_end(self, i) || (i == 0 && row->first_edge))
            return DAMAGED "objects";
    }
    for (size_t i = 0; i < self->extras.count; i++) {
        arc_dbg_extra_row row = self->extras.items[i];
        if (row.object >= self->objects.count || row.bytes > MOST_BYTES - bytes)
            return DAMAGED "extras";
        bytes += row.bytes;
    }
    for (size_t i = 0; i < self->edges.count; i++)
        if (self->edges.items[i].target >= self->objects.count ||
            self->edges.items[i].step >= self->steps.count)
            return DAMAGED "edges";
    for (size_t i = 0; i < self->steps.count; i++)
        if (!is_string(self, self->steps.items[i].type) ||
            !is_string(self, self->steps.items[i].field))
            return DAMAGED "steps";
    return NULL;
}

static const char *check_places(const arc_dbg_snapshot *self) {
    for (size_t i = 0; i < self->sites.count; i++) {
        const arc_dbg_site_row *row = &self->sites.items[i];
        if (!is_string(self, row->type) || !is_within(row->calls, self->calls.count) ||
            !is_within(row->frames, self->frames.count))
            return DAMAGED "sites";
    }
    for (size_t i = 0; i < self->frames.count; i++) {
        const arc_dbg_frame_row *row = &self->frames.items[i];
        if (!is_string(self, row->function) || !is_string(self, row->path) ||
            !is_string(self, row->directory) || !is_string(self, row->module))
            return DAMAGED "frames";
    }
    for (size_t i = 0; i < self->modules.count; i++) {
        const arc_dbg_module *row = &self->modules.items[i];
        if (*(const unsigned char *)&row->unloaded > 1 ||
            row->build_id_size > sizeof row->build_id || !memchr(row->path, 0, sizeof row->path))
            return DAMAGED "modules";
    }
    for (size_t i = 0; i < self->calls.count; i++)
        if (arc_dbg_call_module(self->calls.items[i]) > self->modules.count)
            return DAMAGED "calls";
    return NULL;
}

static const char *check_evidence(const arc_dbg_snapshot *self) {
    for (size_t i = 0, run = 0; i < self->changes.count; i++) {
        const arc_dbg_change_row *row = &self->changes.items[i];
        run = i && row[-1].object == row->object ? run + 1 : 1;
        if (row->object >= self->objects.count || row->change > ARC_DBG_RELEASED_BY_FIELD ||
            (row->site != ARC_DBG_NONE && row->site >= self->sites.count) ||
            row->times > MOST_TIMES || row->times < -MOST_TIMES || run > LONGEST_HISTORY)
            return DAMAGED "changes";
    }
    for (size_t i = 0; i < self->unlisted.count; i++)
        if (self->unlisted.items[i].target >= self->objects.count ||
            !is_string(self, self->unlisted.items[i].type))
            return DAMAGED "unlisted members";
    for (size_t i = 0; i < self->holders.count; i++) {
        const arc_dbg_holder_row *row = &self->holders.items[i];
        if (row->object >= self->objects.count || (i && row[-1].object >= row->object) ||
            !is_string(self, row->symbol) || !is_string(self, row->type) ||
            row->place >= ARC_DBG_PLACES || row->origin >= ARC_DBG_PLACES)
            return DAMAGED "holders";
    }
    for (size_t i = 0; i < self->problems.count; i++)
        if (!is_string(self, self->problems.items[i]))
            return DAMAGED "problems";
    return NULL;
}

const char *arc_dbg_find_damage(const arc_dbg_snapshot *self) {
    if (self->summary.obstacle >= ARC_DBG_OBSTACLES || self->summary.fork_serial == UINT64_MAX ||
        self->summary.resident > MOST_BYTES)
        return DAMAGED "summary";
    const char *damage = check_graph(self);
    damage = damage ? damage : check_places(self);
    return damage ? damage : check_evidence(self);
}
