/* A malloc that arcrt does not know. It cuts blocks from one mapping, and never reuses them. */
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

enum {
    ROOM = 64 << 20,
    GRAIN = 16
};

void *memalign(size_t alignment, size_t size) {
    static char *memory;
    static size_t taken;
    if (!memory)
        memory = mmap(NULL, ROOM, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    size_t needed = size + alignment + GRAIN;
    size_t offset = __atomic_fetch_add(&taken, needed, __ATOMIC_RELAXED);
    if (memory == MAP_FAILED || size > ROOM || offset + needed > ROOM)
        return NULL;
    size_t *block = (size_t *)(((uintptr_t)memory + offset + GRAIN + alignment - 1) & -alignment);
    block[-2] = size;
    return block;
}

void *malloc(size_t size) {
    return memalign(GRAIN, size);
}

void *calloc(size_t count, size_t size) {
    return size && count > ROOM / size ? NULL : memalign(GRAIN, count * size);
}

size_t malloc_usable_size(void *block) {
    return block ? ((size_t *)block)[-2] : 0;
}

void *realloc(void *block, size_t size) {
    void *moved = memalign(GRAIN, size);
    size_t had = malloc_usable_size(block);
    return moved && block ? memcpy(moved, block, had < size ? had : size) : moved;
}

void free(void *block) {
    (void)block;
}
