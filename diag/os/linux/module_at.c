#include "diag/os/modules.h"

#include "diag/os/elf.h"
#include "diag/os/linux/loader.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

static bool read_own_memory(void *unused, uint64_t at, void *to, size_t size) {
    (void)unused;
    for (size_t i = 0; i < size; i++) /* by hand, so that no sanitizer intercepts it */
        ((char *)to)[i] = ((const volatile char *)(uintptr_t)at)[i];
    return true;
}

static void read_segments(arc_os_module *self, const arc_loaded *module) {
    arc_elf elf = {read_own_memory, .loaded = true, .bias = module->bias,
                   .segments_at = (uintptr_t)module->segments,
                   .segment_count = module->segment_count};
    arc_elf_layout layout = arc_elf_layout_of(&elf);
    uintptr_t page = getauxval(AT_PAGESZ);
    if (layout.whole.high) {
        self->start = layout.whole.low & -page;
        self->end = layout.whole.high;
        self->first_mapping_end = (layout.first_file_end + page - 1) & -page;
    }
    self->build_id_size = arc_elf_build_id(&elf, self->build_id);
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
    read_segments(found, &module);
    found->stamp = found->build_id_size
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
