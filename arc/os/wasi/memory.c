/* A module's memory only grows, and cannot be given back in part. So it is all left to malloc,
 * through which the program and the runtime reuse what the other has freed. */
#include "arc/os/memory.h"

#include <stdlib.h>
#include <string.h>
#include <wasi/api.h>

/* Nothing is paged, so this only sets the size of the registry's groups. */
size_t arc_os_page_size(void) {
    return 4096;
}

/* aligned_alloc would lend the slack to small blocks, and the hole that a freed area left between
 * those would be too short for the next. The word before the memory is its block's address. */
void *arc_os_map(size_t size, size_t alignment) {
    char *block = size <= SIZE_MAX - alignment ? malloc(size + alignment) : NULL;
    if (!block)
        return NULL;
    void **memory = (void **)(block + alignment - (uintptr_t)block % alignment);
    memory[-1] = block;
    return memset(memory, 0, size);
}

void arc_os_unmap(void *memory, size_t size) {
    (void)size;
    free(((void **)memory)[-1]);
}

bool arc_os_discard(void *start, size_t size) {
    (void)start;
    (void)size;
    return false;
}

void arc_os_offer(void *start, size_t size) {
    (void)start;
    (void)size;
}

void arc_os_set_huge_pages(void *start, size_t size, bool wanted) {
    (void)start;
    (void)size;
    (void)wanted;
}

/* A host may refuse the clock. Time then stands still, and free memory is kept for longer. */
uint64_t arc_os_milliseconds(void) {
    __wasi_timestamp_t now = 0;
    return __wasi_clock_time_get(__WASI_CLOCKID_MONOTONIC, 1000000, &now) == 0 ? now / 1000000 : 0;
}
