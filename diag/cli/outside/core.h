/* A core file that has been opened. core.c reads its structure, core_modules.c finds the files of
 * its programs and libraries, and core_image.c copies its memory. */
#ifndef ARC_DBG_CLI_OUTSIDE_CORE_H
#define ARC_DBG_CLI_OUTSIDE_CORE_H

#include "diag/cli/outside/target.h"
#include "diag/os/linux/registers.h"

#include <sys/stat.h>

#define NO_MEMORY "out of memory"

enum {
    PAGE = ARC_OS_LEAST_PAGE
};

/* A mapping, and where its bytes are. */
typedef struct region {
    arc_os_mapping area;
    bool has_segment;
    uint64_t dumped_at; /* the core has its first `dumped` bytes at this offset */
    uint64_t dumped;
    int file; /* the module's file, which has the rest; or -1 */
} region;

typedef struct core_thread {
    int id;
    arc_registers registers;
    arc_storage_set storage;
} core_thread;

typedef struct core_file {
    int descriptor;
    struct stat status;
    arc_elf elf;
    const char *files;
    ARC_DBG_VECTOR(region) regions; /* in the end, one for each of the target's mappings */
    ARC_DBG_VECTOR(core_thread) threads;
    ARC_DBG_VECTOR(int) opened;
    uintptr_t in_stack, vdso;
} core_file;

static inline region *region_at(const target *self, uintptr_t address) {
    const arc_os_mapping *area = arc_os_mapping_at(&self->frozen.mappings, address);
    return area ? &self->core->regions.items[area - self->frozen.mappings.items] : NULL;
}

static inline arc_os_mapping *mapping_of(const target *self, const region *part) {
    return &self->frozen.mappings.items[part - self->core->regions.items];
}

/* Gives each module's regions their file, and counts the modules. Returns NULL, or the problem. */
const char *open_core_modules(target *self, size_t *modules);

#endif
