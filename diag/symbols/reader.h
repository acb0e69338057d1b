/* The symbolizer has one of two *readers* of modules' files. The one in libdw/ reads debug
 * information. The one in elf/ needs no library, and reads only the symbol table. An *image* is a
 * module's file, opened by the reader. All addresses here are those of the file. */
#ifndef ARC_DBG_SYMBOLS_READER_H
#define ARC_DBG_SYMBOLS_READER_H

#include "diag/symbols/symbols.h"

typedef struct arc_dbg_image arc_dbg_image;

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

/* ---- For the readers. Whatever returns NULL for want of memory also sets `failed`. ---- */

void *arc_dbg_symbols_new(arc_dbg_symbols *self, size_t size);
void arc_dbg_sort_ranges(arc_dbg_ranges *ranges);

/* The owner of the innermost range that has the address, or NULL. */
const void *arc_dbg_owner_at(const arc_dbg_ranges *ranges, uint64_t address);

/* A symbol's name without a suffix such as ".constprop.0", which depends on the optimizer. */
const char *arc_dbg_bare_symbol(arc_dbg_symbols *self, const char *symbol);

bool arc_dbg_can_demangle(void);
const char *arc_dbg_demangle(arc_dbg_symbols *self, const char *symbol);

/* Whether the function belongs to the inline code of the headers, or to the adapter for clang. */
bool arc_dbg_is_runtime(const char *function);

/* ---- What a reader defines ---- */

extern const bool arc_dbg_reads_lines;

/* NULL if the snapshot has no such module. An image whose file cannot be read knows no names. */
arc_dbg_image *arc_dbg_image_of(arc_dbg_symbols *self, const arc_dbg_snapshot *snapshot,
                                uint32_t module);
void arc_dbg_image_close(arc_dbg_image *self);

/* The symbol that has the address, or NULL. */
const char *arc_dbg_symbol_at(const arc_dbg_image *self, uint64_t address);

/* Adds the inlined calls at the address, innermost first, and then their function. */
void arc_dbg_add_places(arc_dbg_image *image, uint64_t address, arc_dbg_positions *places);

#endif
