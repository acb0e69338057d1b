/* The symbolizer for a platform whose calls are told sites (diag/os/told.h). */
#include "diag/symbols/symbols.h"

#include "diag/os/told.h"

void arc_dbg_resolve_site(arc_dbg_symbols *self, arc_dbg_snapshot *snapshot, uint32_t site) {
    (void)self;
    arc_dbg_site_row *row = &snapshot->sites.items[site];
    size_t first = snapshot->frames.count;
    for (uint32_t i = 0; i < row->calls.count; i++) {
        uint64_t call = snapshot->calls.items[row->calls.first + i];
        const arc_told_site *told = (const arc_told_site *)(uintptr_t)arc_dbg_call_address(call);
        arc_dbg_frame_row frame = {.line = told->line};
        frame.function = arc_dbg_add_string(snapshot, told->function[0] ? told->function : "?");
        frame.path = arc_dbg_add_string(snapshot, told->file);
        ARC_DBG_ADD_ROW(snapshot, frames, frame);
    }
    row->frames = (arc_dbg_rows){(uint32_t)first, (uint32_t)(snapshot->frames.count - first)};
    row->resolved = true;
}

arc_dbg_string arc_dbg_name_variable(arc_dbg_symbols *self, arc_dbg_snapshot *snapshot,
                                     uint32_t module, uint64_t address) {
    (void)self;
    (void)snapshot;
    (void)module;
    (void)address;
    return 0;
}

void arc_dbg_symbols_close(arc_dbg_symbols *self) {
    (void)self;
}
