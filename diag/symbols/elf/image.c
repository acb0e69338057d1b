/* The reader for a build without libdw. It names functions and variables from the symbol table of a
 * module's file, and knows no lines or inlined calls. */
#include "diag/os/elf.h"
#include "diag/os/mappings.h"
#include "diag/symbols/reader.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LONGEST_SYMBOL = 4096
};

struct arc_dbg_image {
    arc_dbg_symbols *symbols;
    int file; /* or -1 */
    arc_elf elf;
    arc_dbg_ranges named; /* the owner of each is the offset of its name in the file */
};

const bool arc_dbg_reads_lines = false;

static bool is_the_loaded_build(const arc_dbg_image *self, const arc_dbg_module *module) {
    uint8_t id[ARC_ELF_BUILD_ID_SIZE];
    struct stat status;
    if (module->build_id_size)
        return arc_elf_build_id(&self->elf, id) == module->build_id_size &&
               memcmp(id, module->build_id, module->build_id_size) == 0;
    return fstat(self->file, &status) == 0 &&
           status.st_mtim.tv_sec * INT64_C(1000000000) + status.st_mtim.tv_nsec == module->modified;
}

/* Of several names for one function, a global one is preferred to a weak or a local one, and then
 * the first. */
static void index_symbol(const ElfW(Sym) * symbol, uint64_t name_at, void *context) {
    arc_dbg_image *self = context;
    unsigned binding = ELF32_ST_BIND(symbol->st_info);
    uint64_t rank = binding == STB_GLOBAL ? 2 : binding == STB_WEAK;
    ARC_DBG_KEEP(self->symbols, self->named,
                 {symbol->st_value, symbol->st_value + symbol->st_size,
                  rank << 32 | (uint32_t)~self->named.count, (const void *)(uintptr_t)name_at,
                  NULL});
}

static void read_file(arc_dbg_image *self, const arc_dbg_module *module) {
    arc_dbg_symbols *symbols = self->symbols;
    self->file = symbols->open_module ? symbols->open_module(module, symbols->context) : -1;
    if (self->file < 0)
        self->file = arc_os_open_regular(module->path);
    if (arc_elf_open_file(&self->elf, self->file) && is_the_loaded_build(self, module))
        arc_elf_each_symbol(&self->elf, index_symbol, self);
    arc_dbg_sort_ranges(&self->named);
}

arc_dbg_image *arc_dbg_image_of(arc_dbg_symbols *self, const arc_dbg_snapshot *snapshot,
                                uint32_t module) {
    if (module == 0 || module > snapshot->modules.count)
        return NULL;
    arc_dbg_image *image = arc_dbg_map_get(&self->images, module);
    if (!image && (image = arc_dbg_symbols_new(self, sizeof *image))) {
        image->symbols = self;
        read_file(image, &snapshot->modules.items[module - 1]);
        self->failed |= !arc_dbg_map_put(&self->arena, &self->images, module, image);
    }
    return image;
}

void arc_dbg_image_close(arc_dbg_image *self) {
    if (self->file >= 0)
        close(self->file);
}

const char *arc_dbg_symbol_at(const arc_dbg_image *self, uint64_t address) {
    uintptr_t name_at = (uintptr_t)arc_dbg_owner_at(&self->named, address);
    char text[LONGEST_SYMBOL];
    if (!name_at)
        return NULL;
    arc_elf_read_string(&self->elf, name_at, text, sizeof text);
    const char *name = arc_dbg_arena_copy(&self->symbols->arena, text, strlen(text));
    self->symbols->failed |= !name;
    return name;
}

void arc_dbg_add_places(arc_dbg_image *image, uint64_t address, arc_dbg_positions *places) {
    const char *symbol = arc_dbg_bare_symbol(image->symbols, arc_dbg_symbol_at(image, address));
    ARC_DBG_KEEP(image->symbols, *places, {.function = arc_dbg_demangle(image->symbols, symbol)});
}
