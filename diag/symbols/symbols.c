#include "diag/symbols/image.h"

#include <string.h>

static Dwarf_Word number_of(Dwarf_Die die, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr(&die, name, &attribute), &number);
    return number;
}

static arc_dbg_position place_in(arc_dbg_unit *unit, Dwarf_Word file, Dwarf_Word line) {
    Dwarf_Files *files = NULL;
    Dwarf_Attribute attribute;
    dwarf_getsrcfiles(&unit->skeleton, &files, NULL);
    const char *path = dwarf_filesrc(files, file, NULL, NULL);
    const char *directory =
        dwarf_formstring(dwarf_attr(&unit->skeleton, DW_AT_comp_dir, &attribute));
    return path ? (arc_dbg_position){NULL, path, directory, (int)line} : (arc_dbg_position){0};
}

/* Adds the inlined calls at the address, innermost first, and then their function. */
static void add_places(arc_dbg_image *image, uint64_t address, arc_dbg_positions *places) {
    arc_dbg_unit *unit = arc_dbg_unit_at(image, address);
    const arc_dbg_line *line = unit ? arc_dbg_line_at(image, unit, address) : NULL;
    arc_dbg_position place =
        line ? place_in(unit, line->file, line->number) : (arc_dbg_position){0};
    for (const arc_dbg_scope *scope = unit ? arc_dbg_scope_at(image, unit, address) : NULL; scope;
         scope = scope->parent) {
        Dwarf_Die die = scope->die;
        bool outermost = dwarf_tag(&die) == DW_TAG_subprogram;
        place.function = arc_dbg_full_name(image, die);
        if (!place.function && outermost)
            break;
        /* gcc may split a function, and inline the parts into one another. */
        const char *last = places->count ? places->items[places->count - 1].function : NULL;
        if (!last || !place.function || strcmp(last, place.function) != 0)
            ARC_DBG_KEEP(image->symbols, *places,
                         {place.function, place.path, place.directory, place.line});
        if (outermost)
            return;
        place = place_in(unit, number_of(die, DW_AT_call_file), number_of(die, DW_AT_call_line));
    }
    /* Split DWARF whose other half is missing has lines, but they may be an inlined function's. */
    if (unit && unit->split && !places->count)
        place = (arc_dbg_position){0};
    const char *symbol = arc_dbg_bare_symbol(image, arc_dbg_owner_at(&image->named, address));
    ARC_DBG_KEEP(image->symbols, *places,
                 {arc_dbg_demangle(image, symbol), place.path, place.directory, place.line});
}

static const arc_dbg_positions *places_of(arc_dbg_symbols *self, arc_dbg_image *image,
                                          uint64_t call) {
    arc_dbg_positions *places = arc_dbg_map_get(&self->by_call, call);
    if (places || !(places = arc_dbg_symbols_new(self, sizeof *places)))
        return places;
    self->failed |= !arc_dbg_map_put(&self->arena, &self->by_call, call, places);
    if (image)
        add_places(image, arc_dbg_call_address(call) - 1 - image->module->bias, places);
    else
        ARC_DBG_KEEP(self, *places, {0});
    return places;
}

/* Returns whether the call's callers are wanted. */
static bool add_frames(arc_dbg_symbols *self, arc_dbg_snapshot *snapshot, uint64_t call,
                       size_t first) {
    arc_dbg_image *image = arc_dbg_image_of(self, snapshot, arc_dbg_call_module(call));
    const arc_dbg_positions *places = places_of(self, image, call);
    for (size_t i = 0; places && i < places->count; i++) {
        const arc_dbg_position *place = &places->items[i];
        const char *function = place->function ? place->function : "?";
        if (snapshot->frames.count == first && arc_dbg_is_runtime(function))
            continue;
        arc_dbg_frame_row row = {.function = arc_dbg_add_string(snapshot, function),
                                 .line = place->line};
        row.module = image ? arc_dbg_add_string(snapshot, image->module->path) : 0;
        row.offset = arc_dbg_call_address(call) - 1 - (image ? image->module->bias : 0);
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
    if (row->type) {
        arc_dbg_former former = arc_dbg_former_name(self, snapshot, row->calls);
        row->former_name = arc_dbg_add_string(snapshot, former.name);
        row->former_is_right = former.is_right;
    }
    snapshot->failed |= self->failed;
}

arc_dbg_string arc_dbg_name_variable(arc_dbg_symbols *self, arc_dbg_snapshot *snapshot,
                                     uint32_t module, uint64_t address) {
    arc_dbg_image *image = arc_dbg_image_of(self, snapshot, module);
    const char *symbol =
        image ? arc_dbg_owner_at(&image->named, address - image->module->bias) : NULL;
    const char *name = symbol ? arc_dbg_demangle(image, arc_dbg_bare_symbol(image, symbol)) : NULL;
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
