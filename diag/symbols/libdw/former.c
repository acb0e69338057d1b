/* Former names. arcrt 1.0 asked dwarf_getscopes for an address's functions, and took the symbol
 * there when that found none. It followed no debug link, read no split DWARF, and knew only the
 * modules that were loaded at the time of the report. The same answers are worked out here from the
 * image's tables, because dwarf_getscopes goes through a whole unit for each address. */
#include "diag/symbols/libdw/image.h"

#include <stdlib.h>
#include <string.h>

/* Sets `name` if the entry is a function of the program's own. */
static void consider(Dwarf_Die die, const char **name) {
    int tag = dwarf_tag(&die);
    if (*name || (tag != DW_TAG_subprogram && tag != DW_TAG_inlined_subroutine))
        return;
    const char *plain = arc_dbg_plain_name(&die);
    *name = !plain ? "?" : arc_dbg_is_runtime(plain) ? NULL : plain;
}

/* For the few addresses that discarded code also claims. Returns whether it found a function. */
static bool ask_libdw(arc_dbg_image *image, uint64_t address, const char **name) {
    bool found = false;
    Dwarf_Addr bias = 0;
    for (Dwarf_Die *unit = NULL; !found && (unit = dwfl_module_nextcu(image->file, unit, &bias));) {
        Dwarf_Die *lexical = NULL;
        Dwarf_Die *scopes = NULL;
        int count = dwarf_haspc(unit, address) > 0 && dwarf_getscopes(unit, address, &lexical) > 0
                        ? dwarf_getscopes_die(lexical, &scopes)
                        : 0;
        for (int i = 0; i < count && !found; i++) {
            consider(scopes[i], name);
            found = dwarf_tag(&scopes[i]) == DW_TAG_subprogram;
        }
        free(lexical);
        free(scopes);
    }
    return found;
}

static int tag_of(const arc_dbg_scope *scope) {
    Dwarf_Die die = scope->die;
    return dwarf_tag(&die);
}

/* dwarf_getscopes finds only a function at the top of its unit, and only if the innermost inlined
 * function is defined in the same unit. */
static bool was_found(const arc_dbg_scope *innermost, const arc_dbg_scope *function) {
    Dwarf_Die die = innermost->die;
    Dwarf_Attribute attribute;
    return !function->parent &&
           (innermost == function ||
            (dwarf_formref_die(dwarf_attr(&die, DW_AT_abstract_origin, &attribute), &die) &&
             die.cu == innermost->die.cu));
}

/* The name is NULL if all the functions at the address were taken for the runtime's. */
static arc_dbg_former name_at(arc_dbg_image *image, uint64_t address) {
    arc_dbg_unit *unit = arc_dbg_unit_at(image, address);
    const arc_dbg_scope *innermost = unit ? arc_dbg_scope_at(image, unit, address) : NULL;
    const arc_dbg_scope *function = innermost;
    const char *right = NULL;
    for (; function && tag_of(function) != DW_TAG_subprogram; function = function->parent)
        consider(function->die, &right);
    bool inlined = right != NULL;
    if (function)
        consider(function->die, &right);

    const char *name = NULL;
    if (address < image->discarded_end) {
        if (ask_libdw(image, address, &name))
            return (arc_dbg_former){name, name && right && strcmp(name, right) == 0};
    } else if (function && !unit->split && was_found(innermost, function)) {
        return (arc_dbg_former){right, true};
    }
    const char *symbol = arc_dbg_owner_at(&image->named, address);
    bool is_right = symbol && !inlined;
    if (!symbol && image->file && image->first_sizeless <= address)
        symbol = dwfl_module_addrname(image->file, address);
    name = arc_dbg_bare_symbol(image->symbols, symbol);
    return (arc_dbg_former){!name ? "?" : arc_dbg_is_runtime(name) ? NULL : name, is_right};
}

static uint32_t module_now_at(const arc_dbg_snapshot *snapshot, uint64_t address) {
    for (uint32_t i = 0; i < snapshot->modules.count; i++) {
        const arc_dbg_module *module = &snapshot->modules.items[i];
        if (!module->unloaded && module->start <= address && address < module->end)
            return i + 1;
    }
    return 0;
}

arc_dbg_former arc_dbg_former_name(arc_dbg_symbols *self, const arc_dbg_snapshot *snapshot,
                                   arc_dbg_rows calls) {
    for (uint32_t i = 0; i < calls.count; i++) {
        uint64_t call = snapshot->calls.items[calls.first + i];
        uint64_t address = arc_dbg_call_address(call) - 1;
        arc_dbg_image *image = arc_dbg_image_of(self, snapshot, arc_dbg_call_module(call));
        bool replaced = image && image->module->unloaded;
        if (replaced)
            image = arc_dbg_image_of(self, snapshot, module_now_at(snapshot, address));
        if (!image)
            break;
        arc_dbg_former found =
            name_at(image->unlinked ? image->unlinked : image, address - image->module->bias);
        found.is_right &= !replaced && !image->unlinked;
        if (found.name)
            return found;
    }
    return (arc_dbg_former){"?", false};
}
