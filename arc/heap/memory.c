#include "arc/heap/memory.h"

#include "arc/base/debug_seam.h"
#include "arc/os/tools.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

bool arc_memory_is_paged(void) {
    return !ARC_DEBUG && !arc_tools_watch_malloc();
}

#if ARC_JEMALLOC
#include <jemalloc/jemalloc.h>

void *arc_memory_aligned(size_t size, size_t alignment) {
    return mallocx(size, MALLOCX_ALIGN(alignment));
}

void arc_memory_free_aligned(void *memory) {
    dallocx(memory, 0);
}

static void *allocate(size_t size) {
    return arc_memory_is_paged() ? mallocx(size, MALLOCX_ALIGN(16) | MALLOCX_ZERO)
                                 : calloc(1, size);
}

static void *reallocate(void *storage, size_t size) {
    return arc_memory_is_paged() ? rallocx(storage, size, MALLOCX_ALIGN(16))
                                 : realloc(storage, size);
}

static size_t usable_size(void *storage) {
    return arc_memory_is_paged() ? sallocx(storage, 0) : malloc_usable_size(storage);
}

static void deallocate(void *storage) {
    if (arc_memory_is_paged())
        dallocx(storage, 0);
    else
        free(storage);
}
#else
void *arc_memory_aligned(size_t size, size_t alignment) {
    return aligned_alloc(alignment, size);
}

void arc_memory_free_aligned(void *memory) {
    free(memory);
}

static size_t usable_size(void *storage) {
    return malloc_usable_size(storage);
}

static void *allocate(size_t size) {
    char *storage = calloc(1, size);
    if (storage)
        explicit_bzero(storage + size, usable_size(storage) - size);
    return storage;
}

static void *reallocate(void *storage, size_t size) {
    return realloc(storage, size);
}

static void deallocate(void *storage) {
    free(storage);
}
#endif

void *arc_memory_new(size_t size) {
    return ARC_DEBUG ? arc_debug_allocate(size) : allocate(size);
}

size_t arc_memory_capacity(const arc_header *object) {
    return ARC_DEBUG ? arc_debug_capacity(object) : usable_size(arc_impl_header(object));
}

arc_header *arc_memory_resize(arc_header *object, size_t size) {
    if (ARC_DEBUG)
        return arc_debug_reallocate(object, size);
    size_t before = usable_size(object);
    char *resized = reallocate(object, size);
    if (resized && usable_size(resized) > before)
        memset(resized + before, 0, usable_size(resized) - before);
    return (arc_header *)resized;
}

void arc_memory_free(void *storage) {
    if (ARC_DEBUG)
        arc_debug_deallocate(storage);
    else
        deallocate(storage);
}
