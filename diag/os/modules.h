/* The program and the libraries that are loaded in this process, for Debug. These functions take no
 * lock of the loader's, open no descriptor and keep errno. */
#ifndef DIAG_OS_MODULES_H
#define DIAG_OS_MODULES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct arc_os_module {
    uintptr_t bias; /* an address in the process, less the same address in the file */
    uintptr_t start;
    uintptr_t end;
    uintptr_t first_mapping_end;
    const char *name; /* as the loader has it, which may be a relative path */
    uint8_t build_id[32];
    uint32_t build_id_size;
    uint64_t stamp; /* a hash that tells the module from others that were loaded in its place */
} arc_os_module;

/* False if no module has the address. The module must not be unloaded meanwhile. */
bool arc_os_module_at(uintptr_t address, arc_os_module *found);

/* An address in the main program. */
uintptr_t arc_os_program_entry(void);

/* Writes the path of the module's file, absolute if that can be found out, into PATH_MAX bytes.
 * Returns when the file was modified, in nanoseconds, or 0. */
int64_t arc_os_module_file(const arc_os_module *module, char *path);

#endif
