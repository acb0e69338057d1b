/* The details of a snapshot, taken from the live process when the analysis asks for them. */
#include "diag/capture/capture.h"

#include "diag/os/control.h"
#include "diag/track/history.h"
#include "diag/track/modules.h"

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
        ARC_DBG_ADD_ROW(snapshot, calls, stack->frames[i]);
    ARC_DBG_ADD_ROW(snapshot, sites, site);
    row = snapshot->sites.count;
    if (!snapshot->failed)
        snapshot->failed =
            !arc_dbg_map_put(&snapshot->arena, &self->site_rows, number, (void *)row);
    return (uint32_t)row - 1;
}

static void add_label(arc_dbg_source *source, uint32_t object) {
    arc_dbg_captured *self = (arc_dbg_captured *)source;
    char label[ARC_DBG_LABEL_SIZE] = "";
    arc_dbg_describe(self, object, label);
    if (label[0])
        self->snapshot.objects.items[object].label = arc_dbg_add_string(&self->snapshot, label);
}

static void add_frames(arc_dbg_source *source, uint32_t index) {
    arc_dbg_captured *self = (arc_dbg_captured *)source;
    arc_dbg_symbolize(&self->symbols, &self->snapshot, index);
}

typedef struct naming {
    arc_dbg_captured *captured;
    arc_dbg_holder_row *row;
    uint32_t module;
} naming;

static void name_global(void *context) {
    const naming *self = context;
    self->row->symbol = arc_dbg_name_variable(&self->captured->symbols, &self->captured->snapshot,
                                              self->module, self->row->address);
}

/* A module that has made no object is not among the snapshot's until it is asked for. */
static void add_symbol(arc_dbg_source *source, uint32_t holder) {
    arc_dbg_captured *self = (arc_dbg_captured *)source;
    arc_dbg_snapshot *snapshot = &self->snapshot;
    naming job = {self, &snapshot->holders.items[holder], 0};
    job.module =
        arc_dbg_call_module(arc_dbg_call_at((const void *)(uintptr_t)(job.row->address + 1)));
    if (job.module > snapshot->modules.count) {
        snapshot->modules.count = 0;
        arc_dbg_add_modules(snapshot);
    }
    if (!arc_os_run_with_stack(ARC_DBG_SYMBOLS_STACK, name_global, &job))
        snapshot->failed = true;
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
    arc_dbg_history_each(arc_dbg_find(self->directory.addresses.items[object]), add_change,
                         &(historian){self, object});
}

const arc_dbg_source arc_dbg_live_source = {.add_label = add_label,
                                            .add_frames = add_frames,
                                            .add_history = add_history,
                                            .add_symbol = add_symbol};
