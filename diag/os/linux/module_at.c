#include "diag/os/modules.h"

#include "diag/os/linux/loader.h"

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
    arc_loaded module;
    if (!arc_find_loaded(address, &module))
        return false;
    *found =
        (arc_os_module){.bias = module.bias,
                        .start = module.start,
                        .end = module.end,
                        .name = *module.name ? module.name : (const char *)getauxval(AT_EXECFN)};
    read_segments(found, module.segments, module.segment_count);
    found->stamp = found->build_id
                       ? hash_bytes(found->start, found->build_id, found->build_id_size)
                       : hash_bytes(found->start + found->end, module.name, strlen(module.name));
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
