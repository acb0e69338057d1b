/* What the parts of the symbolizer share. An *image* is a module's file, opened for reading. All
 * addresses here are those of the file. Tables are built once and searched by halving, so that the
 * time for many calls is not the product of their number and the size of the module. */
#ifndef ARC_DBG_SYMBOLS_IMAGE_H
#define ARC_DBG_SYMBOLS_IMAGE_H

#include "diag/symbols/symbols.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>

/* Addresses that belong to something. Two ranges of a table are apart, or one encloses the other.
 */
typedef struct arc_dbg_range {
    uint64_t start;
    uint64_t end;
    uint64_t rank; /* of equal ranges, the one with the highest is the innermost */
    const void *owner;
    const struct arc_dbg_range *outer;
} arc_dbg_range;

typedef ARC_DBG_VECTOR(arc_dbg_range) arc_dbg_ranges;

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

typedef struct arc_dbg_image {
    arc_dbg_symbols *symbols;
    const arc_dbg_module *module; /* good during one call of the symbolizer */
    Dwfl *session;
    Dwfl_Module *file; /* NULL if it could not be read, or is not the one that was loaded */
    Dwarf *dwarf;      /* or NULL */
    bool follows_link;
    bool linked;                    /* its debug information came by way of a debug link */
    struct arc_dbg_image *unlinked; /* if so, the same file without that */

    /* The linker leaves the debug information of the code that it discards, at or near address 0.
     */
    uint64_t first_code;
    uint64_t discarded_end;

    arc_dbg_ranges named;    /* the symbols that have a size */
    uint64_t first_sizeless; /* the lowest address of the others */
    arc_dbg_ranges units;
    arc_dbg_map unit_of;  /* by the address of the top entry */
    arc_dbg_map scope_of; /* by the address of the entry */
} arc_dbg_image;

/* A frame whose strings last until the symbolizer is closed. */
typedef struct arc_dbg_position {
    const char *function;
    const char *path; /* NULL if the line is unknown */
    const char *directory;
    int line;
} arc_dbg_position;

typedef ARC_DBG_VECTOR(arc_dbg_position) arc_dbg_positions;

/* Appends to a vector, or sets `failed`. */
#define ARC_DBG_KEEP(symbols, vector, ...)                                                         \
    do {                                                                                           \
        __typeof__((vector).items) kept = ARC_DBG_APPEND(&(symbols)->arena, vector);               \
        if (kept)                                                                                  \
            *kept = (__typeof__(*kept))__VA_ARGS__;                                                \
        (symbols)->failed |= !kept;                                                                \
    } while (0)

/* image.c. Whatever returns NULL for want of memory also sets `failed`. */
void *arc_dbg_symbols_new(arc_dbg_symbols *self, size_t size);
arc_dbg_image *arc_dbg_image_of(arc_dbg_symbols *self, const arc_dbg_snapshot *snapshot,
                                uint32_t module);
void arc_dbg_image_close(arc_dbg_image *self);
void arc_dbg_sort_ranges(arc_dbg_ranges *ranges);

/* The owner of the innermost range that has the address, or NULL. */
const void *arc_dbg_owner_at(const arc_dbg_ranges *ranges, uint64_t address);

/* A symbol's name without a suffix such as ".constprop.0", which depends on the optimizer. */
const char *arc_dbg_bare_symbol(arc_dbg_image *self, const char *symbol);

/* scopes.c */
void arc_dbg_index_units(arc_dbg_image *self);
arc_dbg_unit *arc_dbg_unit_at(const arc_dbg_image *self, uint64_t address);

/* The innermost function or inlined call at the address, or NULL. */
const arc_dbg_scope *arc_dbg_scope_at(arc_dbg_image *self, arc_dbg_unit *unit, uint64_t address);

/* A function's name alone, and with its namespaces and classes. NULL if it has none. */
const char *arc_dbg_plain_name(Dwarf_Die *function);
const char *arc_dbg_full_name(arc_dbg_image *self, Dwarf_Die function);
const char *arc_dbg_demangle(arc_dbg_image *self, const char *symbol);

/* lines.c. NULL if the line is unknown. */
const arc_dbg_line *arc_dbg_line_at(arc_dbg_image *self, arc_dbg_unit *unit, uint64_t address);

/* former.c */

/* Whether the function belongs to the inline code of the headers, or to the adapter for clang. */
bool arc_dbg_is_runtime(const char *function);

/* A site's *former name* is what arcrt 1.0 called its allocating function, rightly or not. Old
 * suppression files hold such names. */
typedef struct arc_dbg_former {
    const char *name;
    bool is_right; /* it is a spelling of the allocating function */
} arc_dbg_former;

arc_dbg_former arc_dbg_former_name(arc_dbg_symbols *self, const arc_dbg_snapshot *snapshot,
                                   arc_dbg_rows calls);

#endif
