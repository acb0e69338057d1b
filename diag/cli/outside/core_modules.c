/* A core lacks its modules' code and constants, so they come from files of the same build. */
#include "diag/cli/outside/core.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* Without a build id, the first page has to do: it has the sizes of all of the module's parts. */
static bool is_same_build(target *self, const arc_elf *module, uintptr_t start, int descriptor,
                          bool was_given) {
    arc_elf file;
    uint8_t wanted[PAGE] = {0};
    uint8_t found[PAGE] = {0};
    struct stat status;
    if (!arc_elf_open_file(&file, descriptor))
        return false;
    uint32_t size = arc_elf_build_id(module, wanted);
    if (size)
        return arc_elf_build_id(&file, found) == size && memcmp(wanted, found, size) == 0;
    size_t skipped = sizeof file.header; /* which `strip` changes */
    return self->read(self, start, wanted, PAGE) && pread(descriptor, found, PAGE, 0) > 0 &&
           memcmp(wanted + skipped, found + skipped, PAGE - skipped) == 0 &&
           (was_given ||
            (fstat(descriptor, &status) == 0 && status.st_mtime <= self->core->status.st_mtime));
}

static const char *open_file_of(target *self, const arc_elf *module, const arc_os_mapping *first,
                                int *file) {
    static const char deleted[] = " (deleted)";
    core_file *core = self->core;
    size_t length = strlen(first->name);
    if (length >= sizeof deleted && strcmp(first->name + length - strlen(deleted), deleted) == 0)
        length -= strlen(deleted);
    const char *path = text_of("%.*s", (int)length, first->name);
    const char *places[] = {
        core->files ? text_of("%s%s", core->files, path) : NULL,
        core->files ? text_of("%s/%s", core->files, arc_dbg_file_name(path)) : NULL, path};
    const char *other_build = NULL;
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        if (!places[i] || (*file = arc_os_open_regular(places[i])) < 0)
            continue;
        int *kept = is_same_build(self, module, first->start, *file, places[i] != path)
                        ? ARC_DBG_APPEND(&self->arena, core->opened)
                        : NULL;
        if (kept) {
            *kept = *file;
            return NULL;
        }
        close(*file);
        other_build = other_build ? other_build : places[i];
    }
    *file = -1;
    return text_of("%s needs the file %s, %s. Give a directory that has it with --files",
                   self->name, path,
                   other_build ? text_of("and %s is not the same build", other_build)
                               : text_of("which cannot be read: %s", strerror(errno)));
}

/* gcore does not say which of a file's mappings could run, so the module's own segments do. */
static void mark_code(const target *self, const arc_elf *module) {
    arc_elf_segment segment;
    for (size_t i = 0; arc_elf_segment_at(module, i, &segment); i++) {
        const region *part = region_at(self, module->bias + segment.p_vaddr);
        if (segment.p_type == PT_LOAD && segment.p_flags & PF_X && part && !part->has_segment)
            mapping_of(self, part)->executable = true;
    }
}

static bool has_shared_libc(const arc_os_mappings *list) {
    for (size_t i = 0; i < list->count; i++)
        if (arc_os_is_libc(&list->items[i]))
            return true;
    return false;
}

/* A core has nothing of a process's descriptors, so epoll's data is unknown if any module can make
 * a registration. Then it imports epoll_ctl, or has that function linked in. */
static bool may_use_epoll(const target *self, const arc_os_mapping *first, int descriptor) {
    arc_elf file;
    uint32_t table = has_shared_libc(&self->frozen.mappings) ? SHT_DYNSYM : SHT_SYMTAB;
    return !arc_os_is_libc(first) && (!arc_elf_open_file(&file, descriptor) ||
                                      arc_elf_may_have_symbol(&file, table, "epoll_ctl"));
}

/* If a program or a library starts at this region, gives its regions their file. */
static const char *open_module(target *self, region *first, size_t *modules) {
    const core_file *core = self->core;
    arc_elf module;
    if (first->area.name[0] != '/' || first->area.offset || first->file >= 0 ||
        !arc_elf_open_loaded(&module, self->read, self, first->area.start))
        return NULL;
    mark_code(self, &module);
    arc_elf_layout layout = arc_elf_layout_of(&module);
    const arc_os_mapping *code = arc_os_mapping_at(&self->frozen.mappings, layout.code);
    if (!code || !code->executable || strcmp(code->name, first->area.name) != 0)
        return NULL;
    ++*modules;
    int file = -1;
    const char *problem = open_file_of(self, &module, &first->area, &file);
    self->frozen.epoll.unknown |= may_use_epoll(self, &first->area, file);
    for (region *part = first;
         part < core->regions.items + core->regions.count && part->area.start < layout.whole.high;
         part++) {
        if (strcmp(part->area.name, first->area.name) != 0)
            continue;
        part->file = file;
        if (problem && part->area.readable && part->dumped < part->area.end - part->area.start)
            return problem;
    }
    return NULL;
}

const char *open_core_modules(target *self, size_t *modules) {
    const char *problem = NULL;
    for (size_t i = 0; !problem && i < self->core->regions.count; i++)
        problem = open_module(self, &self->core->regions.items[i], modules);
    return problem;
}

void close_core(target *self) {
    for (size_t i = 0; self->core && i < self->core->opened.count; i++)
        close(self->core->opened.items[i]);
}

int open_core_module(const target *self, uintptr_t start) {
    const region *part = region_at(self, start);
    return part && part->file >= 0 ? fcntl(part->file, F_DUPFD_CLOEXEC, 0) : -1;
}
