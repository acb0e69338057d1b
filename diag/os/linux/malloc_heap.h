/* Finding the blocks of a process's malloc. Its C library need not be that of the code here. */
#ifndef DIAG_OS_LINUX_MALLOC_HEAP_H
#define DIAG_OS_LINUX_MALLOC_HEAP_H

#include "diag/os/roots.h"

/* Sets `failed` for want of memory. */
void arc_add_extent(arc_os_roots *self, arc_os_extents *list, arc_os_extent extent);

/* The first two add the blocks of private, anonymous memory: malloc's, and one for each stretch
 * between those. `may_be_break` says that the memory may be the heap that brk extends. */
void arc_glibc_add_blocks(arc_os_roots *self, uintptr_t start, uintptr_t end, bool may_be_break);

/* `step` is ARC_OS_LEAST_PAGE, or ARC_MUSL_UNIT for the room after a module's variables. */
void arc_musl_add_blocks(arc_os_roots *self, uintptr_t start, uintptr_t end, size_t step);

enum {
    ARC_MUSL_UNIT = 16 /* the size of a group's header, and what a slot's size is a multiple of */
};

/* Once all roots and blocks are known: marks as freed the blocks that wait in glibc's caches. */
void arc_glibc_mark_cached(arc_os_roots *self);

#endif
