#include "diag/symbols/reader.h"

#include <string.h>

void *arc_dbg_symbols_new(arc_dbg_symbols *self, size_t size) {
    void *memory = arc_dbg_arena_new(&self->arena, 1, size);
    self->failed |= !memory;
    return memory;
}

static const arc_dbg_positions *places_of(arc_dbg_symbols *self, arc_dbg_image *image,
                                          uint64_t call, uint64_t offset) {
    arc_dbg_positions *places = arc_dbg_map_get(&self->by_call, call);
    if (places || !(places = arc_dbg_symbols_new(self, sizeof *places)))
        return places;
    self->failed |= !arc_dbg_map_put(&self->arena, &self->by_call, call, places);
    if (image)
        arc_dbg_add_places(image, offset, places);
    else
        ARC_DBG_KEEP(self, *places, {0});
    return places;
}

/* Returns whether the call's callers are wanted. */
static bool add_frames(arc_dbg_symbols *self, arc_dbg_snapshot *snapshot, uint64_t call,
                       size_t first) {
    arc_dbg_image *image = arc_dbg_image_of(self, snapshot, arc_dbg_call_module(call));
    const arc_dbg_module *module =
        image ? &snapshot->modules.items[arc_dbg_call_module(call) - 1] : NULL;
    uint64_t offset = arc_dbg_call_address(call) - 1 - (module ? module->bias : 0);
    const arc_dbg_positions *places = places_of(self, image, call, offset);
    for (size_t i = 0; places && i < places->count; i++) {
        const arc_dbg_position *place = &places->items[i];
        const char *function = place->function ? place->function : "?";
        if (snapshot->frames.count == first && arc_dbg_is_runtime(function))
            continue;
        arc_dbg_frame_row row = {.function = arc_dbg_add_string(snapshot, function),
                                 .line = place->line};
        row.module = module ? arc_dbg_add_string(snapshot, module->path) : 0;
        row.offset = offset;
        row.path = place->path ? arc_dbg_add_string(snapshot, place->path)
                   : image     ? row.module
                               : arc_dbg_add_string(snapshot, "?");
        row.directory = place->directory ? arc_dbg_add_string(snapshot, place->directory) : 0;
        ARC_DBG_ADD_ROW(snapshot, frames, row);
        if (strcmp(function, "main") == 0)
            return false;
    }
    return true;
}

void arc_dbg_resolve_site(arc_dbg_symbols *self, arc_dbg_snapshot *snapshot, uint32_t site) {
    arc_dbg_site_row *row = &snapshot->sites.items[site];
    size_t first = snapshot->frames.count;
    for (uint32_t i = 0; i < row->calls.count; i++)
        if (!add_frames(self, snapshot, snapshot->calls.items[row->calls.first + i], first))
            break;
    row->frames = (arc_dbg_rows){(uint32_t)first, (uint32_t)(snapshot->frames.count - first)};
    row->resolved = true;
    snapshot->summary.no_lines = !arc_dbg_reads_lines;
    snapshot->failed |= self->failed;
}

arc_dbg_string arc_dbg_name_variable(arc_dbg_symbols *self, arc_dbg_snapshot *snapshot,
                                     uint32_t module, uint64_t address) {
    arc_dbg_image *image = arc_dbg_image_of(self, snapshot, module);
    const char *symbol =
        image ? arc_dbg_symbol_at(image, address - snapshot->modules.items[module - 1].bias) : NULL;
    const char *name = symbol ? arc_dbg_demangle(self, arc_dbg_bare_symbol(self, symbol)) : NULL;
    snapshot->failed |= self->failed;
    return name ? arc_dbg_add_string(snapshot, name) : 0;
}

void arc_dbg_symbols_close(arc_dbg_symbols *self) {
    for (size_t i = 0; i < self->images.capacity; i++)
        if (self->images.pairs[i].value)
            arc_dbg_image_close(self->images.pairs[i].value);
    arc_dbg_arena_free_all(&self->arena);
    *self = (arc_dbg_symbols){.open_module = self->open_module, .context = self->context};
}
