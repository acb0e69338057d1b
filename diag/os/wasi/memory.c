/* Every address below the memory's size can be read, and none is protected from writes. */
#include "arc/os/memory.h"
#include "arc/os/wasi/stack.h"
#include "diag/os/inspect.h"
#include "diag/os/tracking.h"

#include <string.h>

enum {
    WASM_PAGE = 64 << 10,
    CACHE_LINE = 64
};

bool arc_os_probe_read(arc_os_probe *probe, void *to, const void *from, size_t size) {
    (void)probe;
    uint64_t end = (uint64_t)__builtin_wasm_memory_size(0) * WASM_PAGE;
    if (!from || (uint64_t)(uintptr_t)from + size > end)
        return false;
    memcpy(to, from, size);
    return true;
}

bool arc_os_is_readable(const void *address) {
    return (uintptr_t)address / WASM_PAGE < __builtin_wasm_memory_size(0);
}

void arc_os_poison(const void *start, size_t size) {
    (void)start;
    (void)size;
}

void *arc_os_map_for_good(size_t size) {
    return arc_os_map(size, CACHE_LINE);
}

/* The linker does not say where the constants end, so they count as variables. */
arc_os_segment arc_os_segment_of(const void *address) {
    uintptr_t at = (uintptr_t)address;
    return at >= (uintptr_t)arc_variables_start && at < (uintptr_t)arc_variables_end
               ? ARC_OS_PROGRAM_VARIABLES
               : ARC_OS_NOT_IN_PROGRAM;
}
