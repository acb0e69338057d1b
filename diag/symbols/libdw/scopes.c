/* Which unit and function an address is in, and what that function is called. */
#include "diag/symbols/libdw/image.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Limits on what a damaged file can ask for. */
enum {
    MAX_NESTING = 512,
    MAX_REFERENCES = 16,
    MAX_QUALIFIERS = 32
};

static void add_ranges(arc_dbg_image *self, arc_dbg_ranges *ranges, Dwarf_Die *die,
                       const void *owner) {
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;) {
        uint64_t rank = ranges->count;
        if (start >= self->first_code && start < end)
            ARC_DBG_KEEP(self->symbols, *ranges, {start, end, rank, owner, NULL});
    }
}

/* Each unit is asked for its addresses, since clang writes no index of them. */
void arc_dbg_index_units(arc_dbg_image *self) {
    Dwarf_Die skeleton;
    uint8_t type = 0;
    for (Dwarf_CU *at = NULL;
         self->dwarf && dwarf_get_units(self->dwarf, at, &at, NULL, &type, &skeleton, NULL) == 0;) {
        arc_dbg_unit *unit = arc_dbg_symbols_new(self->symbols, sizeof *unit);
        if (!unit || !skeleton.addr)
            continue;
        *unit = (arc_dbg_unit){skeleton, skeleton, .split = type == DW_UT_skeleton};
        add_ranges(self, &self->units, &skeleton, unit);
        self->symbols->failed |=
            !arc_dbg_map_put(&self->symbols->arena, &self->unit_of, (uintptr_t)skeleton.addr, unit);
    }
    /* Each unit that used an inline function may claim the one copy; the first has its code. */
    for (size_t i = 0; i < self->units.count; i++)
        self->units.items[i].rank = self->units.count - i;
    arc_dbg_sort_ranges(&self->units);
}

arc_dbg_unit *arc_dbg_unit_at(const arc_dbg_image *self, uint64_t address) {
    return (arc_dbg_unit *)(uintptr_t)arc_dbg_owner_at(&self->units, address);
}

static bool is_class(int tag) {
    return tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
}

static bool is_discarded(const arc_dbg_image *self, Dwarf_Die *function) {
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    return dwarf_ranges(function, 0, &base, &start, &end) > 0 && start < self->first_code;
}

/* `live` says that the function around these entries has not been discarded. */
// NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_NESTING
static void add_scopes(arc_dbg_image *self, arc_dbg_unit *unit, Dwarf_Die *outer,
                       const arc_dbg_scope *parent, bool live, int depth) {
    Dwarf_Die die;
    for (int last = depth < MAX_NESTING ? dwarf_child(outer, &die) : 1; !last;
         last = dwarf_siblingof(&die, &die)) {
        int tag = dwarf_tag(&die);
        bool is_code = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
        if (!is_code && !is_class(tag) && tag != DW_TAG_namespace) {
            add_scopes(self, unit, &die, parent, live, depth + 1);
            continue;
        }
        arc_dbg_scope *scope = arc_dbg_symbols_new(self->symbols, sizeof *scope);
        if (!scope)
            return;
        *scope = (arc_dbg_scope){die, parent};
        if (parent && tag != DW_TAG_inlined_subroutine)
            self->symbols->failed |= !arc_dbg_map_put(&self->symbols->arena, &self->scope_of,
                                                      (uintptr_t)die.addr, scope);
        bool remains = tag == DW_TAG_subprogram ? !is_discarded(self, &die) : live;
        if (is_code && remains)
            add_ranges(self, &unit->scopes, &die, scope);
        add_scopes(self, unit, &die, scope, remains, depth + 1);
    }
}

static void index_scopes(arc_dbg_image *self, arc_dbg_unit *unit) {
    if (unit->has_scopes)
        return;
    unit->has_scopes = true;
    Dwarf_Die top;
    if (unit->split &&
        dwarf_cu_info(unit->skeleton.cu, NULL, NULL, NULL, &top, NULL, NULL, NULL) == 0 && top.addr)
        unit->top = top;
    add_scopes(self, unit, &unit->top, NULL, true, 0);
    arc_dbg_sort_ranges(&unit->scopes);
}

const arc_dbg_scope *arc_dbg_scope_at(arc_dbg_image *self, arc_dbg_unit *unit, uint64_t address) {
    index_scopes(self, unit);
    return arc_dbg_owner_at(&unit->scopes, address);
}

static const char *linkage_name(Dwarf_Die *function) {
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));
}

/* The namespace, class or function in which the entry is declared, or NULL. With link-time
 * optimization, the declaration is in another unit than the code. */
static const arc_dbg_scope *declared_in(arc_dbg_image *self, Dwarf_Die die) {
    Dwarf_Attribute attribute;
    for (int i = 0; i < MAX_REFERENCES; i++)
        if (!(dwarf_attr(&die, DW_AT_abstract_origin, &attribute) ||
              dwarf_attr(&die, DW_AT_specification, &attribute)) ||
            !dwarf_formref_die(&attribute, &die))
            break;
    Dwarf_Die top;
    arc_dbg_unit *unit = dwarf_diecu(&die, &top, NULL, NULL)
                             ? arc_dbg_map_get(&self->unit_of, (uintptr_t)top.addr)
                             : NULL;
    if (unit)
        index_scopes(self, unit);
    const arc_dbg_scope *scope = arc_dbg_map_get(&self->scope_of, (uintptr_t)die.addr);
    return scope ? scope->parent : NULL;
}

static const char *qualifier_name(Dwarf_Die scope, const char *member) {
    Dwarf_Attribute attribute;
    if (dwarf_attr(&scope, DW_AT_signature, &attribute))
        dwarf_formref_die(&attribute, &scope);
    const char *name = dwarf_diename(&scope);
    if (name)
        return name;
    if (dwarf_tag(&scope) == DW_TAG_namespace)
        return "(anonymous namespace)";
    return strncmp(member, "operator()", strlen("operator()")) ? "(unnamed)" : "(lambda)";
}

const char *arc_dbg_full_name(arc_dbg_image *self, Dwarf_Die function) {
    const char *name = dwarf_diename(&function);
    const arc_dbg_scope *scope = declared_in(self, function);
    const char *symbol = linkage_name(&function);
    /* With -g1 there are no scopes. */
    if (!name || (!scope && symbol && arc_dbg_can_demangle() && strncmp(symbol, "_ZN", 3) == 0))
        return arc_dbg_demangle(self->symbols, symbol);
    for (int i = 0; scope && i < MAX_QUALIFIERS; i++, scope = declared_in(self, scope->die)) {
        const char *qualifier = qualifier_name(scope->die, name);
        size_t size = strlen(qualifier) + strlen(name) + sizeof "::";
        char *longer = arc_dbg_symbols_new(self->symbols, size);
        if (!longer)
            break;
        (void)snprintf(longer, size, "%s::%s", qualifier, name);
        name = longer;
    }
    return name;
}
