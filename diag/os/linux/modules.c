/* What the dynamic loader has loaded. */
#include "diag/os/inspect.h"

#include <link.h>
#include <stdlib.h>
#include <string.h>

/* Whether a module is linked to the library `name`. glibc has relocated its dynamic section,
 * unless that is read-only. */
static int needs(struct dl_phdr_info *module, size_t size, void *name) {
    (void)size;
    const ElfW(Dyn) *dynamic = NULL;
    for (size_t i = 0; i < module->dlpi_phnum; i++)
        if (module->dlpi_phdr[i].p_type == PT_DYNAMIC)
            dynamic = (const ElfW(Dyn) *)(module->dlpi_addr + module->dlpi_phdr[i].p_vaddr);
    uintptr_t names = 0;
    for (const ElfW(Dyn) *entry = dynamic; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_STRTAB)
            names = entry->d_un.d_ptr;
    if (names < module->dlpi_addr)
        names += module->dlpi_addr;
    for (const ElfW(Dyn) *entry = dynamic; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_NEEDED && strstr((const char *)(names + entry->d_un.d_val), name))
            return true;
    return false;
}

bool arc_os_is_needed(const char *name) {
    return dl_iterate_phdr(needs, (void *)(uintptr_t)name) != 0;
}

bool arc_os_is_preloaded(const char *name) {
    const char *preload = secure_getenv("LD_PRELOAD");
    return preload && strstr(preload, name);
}
