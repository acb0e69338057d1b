/* Where memory comes from: jemalloc, or libc in Debug, under a tool, and in a build without it. */
#ifndef ARC_MEMORY_H
#define ARC_MEMORY_H

#include "arc/base/core.h"

/* Whether small objects come from size-class pages. If not, each is an allocation of its own. */
bool arc_memory_is_paged(void);

/* Uninitialized memory for pages. */
void *arc_memory_aligned(size_t size, size_t alignment);
void arc_memory_free_aligned(void *memory);

/* Storage for one object, 16-byte aligned and zeroed through its whole capacity, so that a resize
 * need not know how much of it is in use. Each returns NULL for want of memory. */
void *arc_memory_new(size_t size);
arc_header *arc_memory_resize(arc_header *object, size_t size);
size_t arc_memory_capacity(const arc_header *object);
void arc_memory_free(void *storage);

#endif
