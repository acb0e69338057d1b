/* What is at an address. */
#include "diag/symbols/libdw/image.h"

#include <string.h>

const bool arc_dbg_reads_lines = true;

const char *arc_dbg_symbol_at(const arc_dbg_image *self, uint64_t address) {
    return arc_dbg_owner_at(&self->named, address);
}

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

void arc_dbg_add_places(arc_dbg_image *image, uint64_t address, arc_dbg_positions *places) {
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
    const char *symbol =
        arc_dbg_bare_symbol(image->symbols, arc_dbg_owner_at(&image->named, address));
    ARC_DBG_KEEP(
        image->symbols, *places,
        {arc_dbg_demangle(image->symbols, symbol), place.path, place.directory, place.line});
}
