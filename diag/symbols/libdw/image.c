/* Opening a module's file and its separate debug file, and reading its symbols. */
#include "diag/symbols/libdw/image.h"

#include "diag/os/mappings.h"

#include <elfutils/libdwelf.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool has_build_id(Elf *elf, const arc_dbg_module *module) {
    const void *id = NULL;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &id);
    return size >= (ssize_t)module->build_id_size &&
           memcmp(id, module->build_id, module->build_id_size) == 0;
}

static bool has_checksum(Elf *elf, uint32_t wanted) {
    uint32_t table[256];
    for (uint32_t i = 0; i < 256; i++) {
        table[i] = i;
        for (int bit = 0; bit < 8; bit++)
            table[i] = table[i] >> 1 ^ (table[i] & 1 ? 0xEDB88320 : 0);
    }
    size_t size = 0;
    const char *bytes = elf_rawfile(elf, &size);
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; bytes && i < size; i++)
        crc = crc >> 8 ^ table[(crc ^ (uint8_t)bytes[i]) & 0xFF];
    return bytes && ~crc == wanted;
}

/* Looks where gdb does, for a file that belongs to this very build. */
static int follow_link(const arc_dbg_module *module, const char *link, uint32_t checksum,
                       char **found) {
    static const char *const places[][2] = {{"", ""}, {"", ".debug/"}, {"/usr/lib/debug", ""}};
    int directory = (int)(basename(module->path) - module->path);
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        char path[2 * PATH_MAX];
        (void)snprintf(path, sizeof path, "%s%.*s%s%s", places[i][0], directory, module->path,
                       places[i][1], link);
        int file = strcmp(path, module->path) ? arc_os_open_regular(path) : -1;
        if (file < 0)
            continue;
        Elf *elf = elf_begin(file, ELF_C_READ_MMAP, NULL);
        bool belongs =
            module->build_id_size ? has_build_id(elf, module) : has_checksum(elf, checksum);
        elf_end(elf);
        if (belongs) {
            *found = strdup(path);
            return file;
        }
        close(file);
    }
    return -1;
}

/* libdw's standard search could go to the network. */
static int find_debug_file(Dwfl_Module *file, void **context, const char *name, Dwarf_Addr base,
                           const char *path, const char *link, GElf_Word checksum, char **found) {
    arc_dbg_image *self = *context;
    int debug =
        dwfl_build_id_find_debuginfo(file, context, name, base, path, link, checksum, found);
    return debug < 0 && link ? follow_link(self->module, link, checksum, found) : debug;
}

static bool is_unchanged(int file, const arc_dbg_module *module) {
    struct stat status;
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    if (!module->build_id_size)
        return status.st_mtim.tv_sec * INT64_C(1000000000) + status.st_mtim.tv_nsec ==
               module->modified;
    Elf *elf = elf_begin(file, ELF_C_READ_MMAP, NULL);
    bool same = has_build_id(elf, module);
    elf_end(elf);
    return same;
}

static void find_first_code(arc_dbg_image *self) {
    GElf_Addr bias = 0;
    Elf *elf = dwfl_module_getelf(self->file, &bias);
    self->first_code = UINT64_MAX;
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR &&
            header.sh_addr < self->first_code)
            self->first_code = header.sh_addr;
    }
}

/* Of several names for one function, a global one is preferred to a weak or a local one, and then
 * the first. */
static void index_symbols(arc_dbg_image *self) {
    for (int i = 1, count = dwfl_module_getsymtab(self->file); i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr start = 0;
        const char *name =
            dwfl_module_getsym_info(self->file, i, &symbol, &start, NULL, NULL, NULL);
        if (!name || !*name || symbol.st_shndx == SHN_UNDEF || start < self->first_code ||
            GELF_ST_TYPE(symbol.st_info) == STT_TLS)
            continue;
        unsigned binding = GELF_ST_BIND(symbol.st_info);
        uint64_t rank = binding == STB_GLOBAL ? 2 : binding == STB_WEAK;
        if (symbol.st_size)
            ARC_DBG_KEEP(
                self->symbols, self->named,
                {start, start + symbol.st_size, rank << 32 | (uint32_t)(count - i), name, NULL});
    }
    arc_dbg_sort_ranges(&self->named);
}

static arc_dbg_image *open_image(arc_dbg_symbols *symbols, const arc_dbg_module *module) {
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = find_debug_file};
    arc_dbg_image *self = arc_dbg_symbols_new(symbols, sizeof *self);
    if (!self)
        return NULL;
    *self =
        (arc_dbg_image){.symbols = symbols, .module = module, .session = dwfl_begin(&callbacks)};
    int file = symbols->open_module ? symbols->open_module(module, symbols->context) : -1;
    file = file < 0 ? arc_os_open_regular(module->path) : file;
    if (self->session && is_unchanged(file, module))
        self->file = dwfl_report_elf(self->session, module->path, module->path, file, 0, true);
    if (!self->file) {
        if (file >= 0)
            close(file);
        return self;
    }
    void **context = NULL;
    dwfl_module_info(self->file, &context, NULL, NULL, NULL, NULL, NULL, NULL);
    *context = self;
    dwfl_report_end(self->session, NULL, NULL);
    Dwarf_Addr bias = 0;
    self->dwarf = dwfl_module_getdwarf(self->file, &bias);
    find_first_code(self);
    index_symbols(self);
    arc_dbg_index_units(self);
    return self;
}

arc_dbg_image *arc_dbg_image_of(arc_dbg_symbols *self, const arc_dbg_snapshot *snapshot,
                                uint32_t module) {
    if (module == 0 || module > snapshot->modules.count)
        return NULL;
    const arc_dbg_module *row = &snapshot->modules.items[module - 1];
    arc_dbg_image *image = arc_dbg_map_get(&self->images, module);
    if (!image && (image = open_image(self, row)) &&
        !arc_dbg_map_put(&self->arena, &self->images, module, image)) {
        arc_dbg_image_close(image);
        self->failed = true;
        return NULL;
    }
    if (image)
        image->module = row;
    return image;
}

void arc_dbg_image_close(arc_dbg_image *self) {
    dwfl_end(self->session);
}
