#include "diag/os/tracking.h"

#include "arc/os/tools.h"
#include "diag/os/inspect.h"
#include "diag/os/linux/loader.h"
#include "diag/os/linux/machine.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

void lsan_add_roots(const void *start, size_t size) ARC_WEAK_SYMBOL(__lsan_register_root_region);

/* The tables are sparse, so a huge page would make much unused memory resident. */
void *arc_os_map_for_good(size_t size) {
    int saved = errno;
    arc_tools_hide_begin();
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    arc_tools_hide_end();
    if (memory == MAP_FAILED)
        return NULL;
    madvise(memory, size, MADV_NOHUGEPAGE);
    if (lsan_add_roots)
        lsan_add_roots(memory, size);
    errno = saved;
    return memory;
}

uint64_t arc_os_rough_time(void) {
#if defined(__x86_64__) || defined(__i386__)
    return __builtin_ia32_rdtsc() >> 11;
#else
    uint64_t ticks = 0;
    uint64_t frequency = 0;
    __asm__ volatile("mrs %0, cntvct_el0\n mrs %1, cntfrq_el0" : "=r"(ticks), "=r"(frequency));
    return ticks / (frequency / 1000000 + 1);
#endif
}

arc_os_segment arc_os_segment_of(const void *address) {
    arc_loaded module;
    if (!arc_find_lasting((uintptr_t)address, &module))
        return ARC_OS_NOT_IN_PROGRAM;
    uintptr_t offset = (uintptr_t)address - module.bias;
    arc_os_segment found = ARC_OS_NOT_IN_PROGRAM;
    for (size_t i = 0; i < module.segment_count; i++) {
        const ElfW(Phdr) *header = &module.segments[i];
        if (offset - header->p_vaddr >= header->p_memsz)
            continue;
        if (header->p_type == PT_GNU_RELRO ||
            (header->p_type == PT_LOAD && !(header->p_flags & PF_W)))
            return ARC_OS_PROGRAM_CONSTANTS;
        if (header->p_type == PT_LOAD)
            found = ARC_OS_PROGRAM_VARIABLES;
    }
    return found;
}
