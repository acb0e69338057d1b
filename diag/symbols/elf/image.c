/* The reader for a build without libdw. It names functions and variables from the symbol table of a
 * module's file, and knows no lines or inlined calls. */
#include "diag/symbols/reader.h"

#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef ElfW(Shdr) section;

struct arc_dbg_image {
    arc_dbg_symbols *symbols;
    arc_dbg_ranges named;
};

typedef struct elf_file {
    arc_dbg_symbols *symbols;
    int descriptor;
    struct stat status;
    const section *sections;
    size_t section_count;
} elf_file;

const bool arc_dbg_reads_lines = false;

/* A copy of those bytes with a zero after them, or NULL if the file does not have them. */
static const void *read_bytes(const elf_file *file, uint64_t offset, uint64_t size) {
    uint64_t whole = (uint64_t)file->status.st_size;
    char *bytes = offset <= whole && size <= whole - offset
                      ? arc_dbg_symbols_new(file->symbols, (size_t)size + 1)
                      : NULL;
    return bytes && pread(file->descriptor, bytes, (size_t)size, (off_t)offset) == (ssize_t)size
               ? bytes
               : NULL;
}

static const void *read_section(const elf_file *file, const section *which) {
    return read_bytes(file, which->sh_offset, which->sh_size);
}

static bool read_sections(elf_file *file) {
    const ElfW(Ehdr) *header = read_bytes(file, 0, sizeof *header);
    if (!header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        header->e_shentsize != sizeof(section))
        return false;
    file->section_count = header->e_shnum;
    file->sections = read_bytes(file, header->e_shoff, file->section_count * sizeof(section));
    return file->sections != NULL;
}

static bool is_the_loaded_build(const elf_file *file, const arc_dbg_module *module) {
    if (!module->build_id_size)
        return file->status.st_mtim.tv_sec * INT64_C(1000000000) + file->status.st_mtim.tv_nsec ==
               module->modified;
    for (const section *at = file->sections; at < file->sections + file->section_count; at++) {
        const void *notes = at->sh_type == SHT_NOTE ? read_section(file, at) : NULL;
        if (notes && memmem(notes, at->sh_size, module->build_id, module->build_id_size))
            return true;
    }
    return false;
}

static const section *find_section(const elf_file *file, uint32_t type) {
    for (const section *at = file->sections; at < file->sections + file->section_count; at++)
        if (at->sh_type == type && at->sh_link < file->section_count)
            return at;
    return NULL;
}

/* Of several names for one function, a global one is preferred to a weak or a local one, and then
 * the first. A stripped file has only the symbols that it exports. */
static void index_symbols(arc_dbg_image *self, const elf_file *file) {
    const section *table = find_section(file, SHT_SYMTAB);
    if (!table && !(table = find_section(file, SHT_DYNSYM)))
        return;
    const section *strings = &file->sections[table->sh_link];
    const char *names = read_section(file, strings);
    const ElfW(Sym) *symbols = read_section(file, table);
    size_t count = names && symbols ? table->sh_size / sizeof *symbols : 0;
    for (size_t i = 1; i < count; i++) {
        const ElfW(Sym) *symbol = &symbols[i];
        if (!symbol->st_size || !symbol->st_name || symbol->st_name >= strings->sh_size ||
            symbol->st_shndx == SHN_UNDEF || ELF32_ST_TYPE(symbol->st_info) == STT_TLS)
            continue;
        unsigned binding = ELF32_ST_BIND(symbol->st_info);
        uint64_t rank = binding == STB_GLOBAL ? 2 : binding == STB_WEAK;
        ARC_DBG_KEEP(self->symbols, self->named,
                     {symbol->st_value, symbol->st_value + symbol->st_size,
                      rank << 32 | (uint32_t)(count - i), names + symbol->st_name, NULL});
    }
    arc_dbg_sort_ranges(&self->named);
}

static void read_file(arc_dbg_image *self, const arc_dbg_module *module) {
    arc_dbg_symbols *symbols = self->symbols;
    elf_file file = {.symbols = symbols, .descriptor = -1};
    if (symbols->open_module)
        file.descriptor = symbols->open_module(module, symbols->context);
    /* Not blocking, in case a pipe has taken the file's name. */
    if (file.descriptor < 0)
        file.descriptor = open(module->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (file.descriptor < 0)
        return;
    if (fstat(file.descriptor, &file.status) == 0 && S_ISREG(file.status.st_mode) &&
        read_sections(&file) && is_the_loaded_build(&file, module))
        index_symbols(self, &file);
    close(file.descriptor);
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

/* All of an image is in the symbolizer's arena. */
void arc_dbg_image_close(arc_dbg_image *self) {
    (void)self;
}

const char *arc_dbg_symbol_at(const arc_dbg_image *self, uint64_t address) {
    return arc_dbg_owner_at(&self->named, address);
}

void arc_dbg_add_places(arc_dbg_image *image, uint64_t address, arc_dbg_positions *places) {
    const char *symbol = arc_dbg_bare_symbol(image->symbols, arc_dbg_symbol_at(image, address));
    ARC_DBG_KEEP(image->symbols, *places, {.function = arc_dbg_demangle(image->symbols, symbol)});
}
