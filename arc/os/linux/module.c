#include "arc/os/module.h"

#include <link.h>
#include <sys/auxv.h>

#define FROM_LINKER(name) __asm__(#name) __attribute__((weak, visibility("hidden")))
extern const ElfW(Ehdr) own_header[] FROM_LINKER(__ehdr_start);
extern const ElfW(Dyn) own_dynamic_section[] FROM_LINKER(_DYNAMIC);

bool arc_os_may_be_unloaded(void) {
    if (!own_dynamic_section ||
        (own_header && (uintptr_t)own_header + own_header->e_phoff == getauxval(AT_PHDR)))
        return false;
    for (const ElfW(Dyn) *entry = own_dynamic_section; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_FLAGS_1 && entry->d_un.d_val & DF_1_NODELETE)
            return false;
    return true;
}
