#include "arc/os/modules.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

typedef ElfW(Phdr) segment;

static uintptr_t round_up(uintptr_t size, uintptr_t unit) {
    return (size + unit - 1) & -unit;
}

static void find_build_id(arc_os_module *self, const segment *notes) {
    uintptr_t unit = notes->p_align == 8 ? 8 : 4;
    uintptr_t at = self->bias + notes->p_vaddr;
    for (uintptr_t end = at + notes->p_filesz; at + sizeof(ElfW(Nhdr)) <= end;) {
        const ElfW(Nhdr) *note = (const void *)at;
        uintptr_t contents = round_up((uintptr_t)(note + 1) + note->n_namesz, unit);
        at = round_up(contents + note->n_descsz, unit);
        if (at <= end && note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof "GNU" &&
            memcmp(note + 1, "GNU", sizeof "GNU") == 0) {
            self->build_id = (const uint8_t *)contents;
            self->build_id_size = note->n_descsz;
        }
    }
}

static void read_segments(arc_os_module *self, const segment *all, size_t count) {
    uintptr_t page = getauxval(AT_PAGESZ);
    for (const segment *next = all; next < all + count; next++) {
        uintptr_t start = self->bias + next->p_vaddr;
        if (next->p_type == PT_NOTE)
            find_build_id(self, next);
        if (next->p_type != PT_LOAD)
            continue;
        self->end = start + next->p_memsz;
        if (!self->first_mapping_end) {
            self->start = start & -page;
            self->first_mapping_end = round_up(start + next->p_filesz, page);
        }
    }
}

static uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * UINT64_C(0x100000001B3);
    return hash;
}

bool arc_os_module_at(uintptr_t address, arc_os_module *found) {
    struct dl_find_object object;
    if (_dl_find_object((void *)address, &object) != 0)
        return false;
    const struct link_map *map = object.dlfo_link_map;
    const ElfW(Ehdr) *header = object.dlfo_map_start;
    *found = (arc_os_module){.bias = map->l_addr,
                             .start = (uintptr_t)object.dlfo_map_start,
                             .end = (uintptr_t)object.dlfo_map_end,
                             .name = map->l_name};
    /* The main program has no name, and the loader may give the bounds of one of its segments. */
    if (!*found->name) {
        found->name = (const char *)getauxval(AT_EXECFN);
        read_segments(found, (const segment *)getauxval(AT_PHDR), getauxval(AT_PHNUM));
    } else if (memcmp(header->e_ident, ELFMAG, SELFMAG) == 0) {
        read_segments(found, (const segment *)(found->start + header->e_phoff), header->e_phnum);
    }
    found->stamp = found->build_id
                       ? hash_bytes(found->start, found->build_id, found->build_id_size)
                       : hash_bytes(found->start + found->end, map->l_name, strlen(map->l_name));
    return true;
}

uintptr_t arc_os_program_entry(void) {
    return getauxval(AT_ENTRY);
}

/* The kernel's name is asked first, since the process may have changed its directory. */
int64_t arc_os_module_file(const arc_os_module *module, char *path) {
    int saved_errno = errno;
    char link[64];
    (void)snprintf(link, sizeof link, "/proc/self/map_files/%zx-%zx", (size_t)module->start,
                   (size_t)module->first_mapping_end);
    if (!realpath(link, path) && !realpath(module->name, path))
        (void)snprintf(path, PATH_MAX, "%s", module->name);
    struct stat file = {0};
    (void)stat(path, &file);
    errno = saved_errno;
    return file.st_mtim.tv_sec * INT64_C(1000000000) + file.st_mtim.tv_nsec;
}
