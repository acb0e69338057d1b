/* The details of a snapshot, taken from the live process when the analysis asks for them. */
#include "diag/capture/capture.h"

#include "diag/track/history.h"

enum {
    LABEL_SIZE = 128
};

uint32_t arc_dbg_add_site(arc_dbg_captured *self, uint32_t number) {
    arc_dbg_snapshot *snapshot = &self->snapshot;
    uintptr_t row = (uintptr_t)arc_dbg_map_get(&self->site_rows, number);
    if (row)
        return (uint32_t)row - 1;
    const arc_dbg_site *stack = arc_dbg_site_at(number);
    arc_dbg_site_row site = {.type =
                                 stack->type ? arc_dbg_add_string(snapshot, stack->type->name) : 0,
                             .calls = {(uint32_t)snapshot->calls.count, (uint32_t)stack->depth}};
    for (size_t i = 0; i < stack->depth; i++)
        ARC_DBG_ADD_ROW(snapshot, calls, (uintptr_t)stack->frames[i]);
    ARC_DBG_ADD_ROW(snapshot, sites, site);
    row = snapshot->sites.count;
    if (!snapshot->failed)
        snapshot->failed =
            !arc_dbg_map_put(&snapshot->arena, &self->site_rows, number, (void *)row);
    return (uint32_t)row - 1;
}

static void add_label(arc_dbg_source *source, uint32_t object) {
    arc_dbg_captured *self = (arc_dbg_captured *)source;
    const arc_header *address = self->addresses[object];
    char label[LABEL_SIZE] = "";
    arc_dbg_record_type(arc_dbg_find(address))->describe(address, label, sizeof label);
    label[sizeof label - 1] = '\0';
    if (label[0])
        self->snapshot.objects.items[object].label = arc_dbg_add_string(&self->snapshot, label);
}

static void add_frames(arc_dbg_source *source, uint32_t index) {
    arc_dbg_captured *self = (arc_dbg_captured *)source;
    arc_dbg_symbolize(&self->symbols, &self->snapshot, index);
}

typedef struct historian {
    arc_dbg_captured *captured;
    uint32_t object;
} historian;

static void add_change(arc_dbg_history_entry entry, void *context) {
    const historian *self = context;
    uint32_t site = entry.site ? arc_dbg_add_site(self->captured, entry.site) : ARC_DBG_NONE;
    ARC_DBG_ADD_ROW(
        &self->captured->snapshot, changes,
        {.times = entry.times, .object = self->object, .change = entry.what, .site = site});
}

static void add_history(arc_dbg_source *source, uint32_t object) {
    arc_dbg_captured *self = (arc_dbg_captured *)source;
    arc_dbg_history_each(arc_dbg_find(self->addresses[object]), add_change,
                         &(historian){self, object});
}

const arc_dbg_source arc_dbg_live_source = {
    .add_label = add_label, .add_frames = add_frames, .add_history = add_history};
