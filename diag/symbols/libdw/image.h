/* What the parts of the reader that uses libdw share. Tables are built once and searched by
 * halving, so that the time for many calls is not the product of their number and the size of the
 * module. */
#ifndef ARC_DBG_SYMBOLS_LIBDW_IMAGE_H
#define ARC_DBG_SYMBOLS_LIBDW_IMAGE_H

#include "diag/symbols/reader.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>

/* A function, an inlined call, a namespace or a class. */
typedef struct arc_dbg_scope {
    Dwarf_Die die;
    const struct arc_dbg_scope *parent; /* NULL at the top of the unit */
} arc_dbg_scope;

typedef struct arc_dbg_line {
    uint32_t file;
    uint32_t number;
} arc_dbg_line;

typedef struct arc_dbg_unit {
    Dwarf_Die skeleton; /* has the unit's addresses and lines */
    Dwarf_Die top;      /* has its scopes: the same, except with split DWARF */
    bool split;
    bool has_scopes;
    bool has_lines;
    arc_dbg_ranges scopes;
    arc_dbg_ranges lines;
} arc_dbg_unit;

struct arc_dbg_image {
    arc_dbg_symbols *symbols;
    const arc_dbg_module *module; /* good during one call of the symbolizer */
    Dwfl *session;
    Dwfl_Module *file; /* NULL if it could not be read, or is not the one that was loaded */
    Dwarf *dwarf;      /* or NULL */

    /* The linker leaves the debug information of the code that it discards, at or near address 0.
     */
    uint64_t first_code;

    arc_dbg_ranges named; /* the symbols that have a size */
    arc_dbg_ranges units;
    arc_dbg_map unit_of;  /* by the address of the top entry */
    arc_dbg_map scope_of; /* by the address of the entry */
};

/* scopes.c */
void arc_dbg_index_units(arc_dbg_image *self);
arc_dbg_unit *arc_dbg_unit_at(const arc_dbg_image *self, uint64_t address);

/* The innermost function or inlined call at the address, or NULL. */
const arc_dbg_scope *arc_dbg_scope_at(arc_dbg_image *self, arc_dbg_unit *unit, uint64_t address);

/* A function's name with its namespaces and classes, or NULL if it has none. */
const char *arc_dbg_full_name(arc_dbg_image *self, Dwarf_Die function);

/* lines.c. NULL if the line is unknown. */
const arc_dbg_line *arc_dbg_line_at(arc_dbg_image *self, arc_dbg_unit *unit, uint64_t address);

#endif
