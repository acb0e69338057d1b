/* The readers of allocators' memory. The process's C library need not be that of the code here. */
#ifndef DIAG_OS_LINUX_MALLOC_HEAP_H
#define DIAG_OS_LINUX_MALLOC_HEAP_H

#include "diag/os/roots.h"

/* Each sets `failed` for want of memory. Blocks are added in order of address. */
void arc_add_extent(arc_os_roots *self, arc_os_extents *list, arc_os_extent extent);
void arc_add_block(arc_os_roots *self, uintptr_t start, uintptr_t end, arc_os_use use);

__attribute__((no_sanitize("address"))) static inline uintptr_t arc_word_at(uintptr_t address,
                                                                            size_t index) {
    return ((const uintptr_t *)address)[index];
}

/* Divides private, anonymous memory among the readers below. `may_be_break` says that it may start
 * with the heap that brk extends. */
void arc_add_anonymous(arc_os_roots *self, uintptr_t start, uintptr_t end, bool may_be_break);

/* Each reader adds its allocator's blocks, and gives what lies between them to arc_add_stretch.
 * Those that mark caches need all of the roots and blocks. Those that recognize a block are given
 * one that malloc has just returned, and may crash if it is another allocator's. */

void arc_glibc_add_blocks(arc_os_roots *self, uintptr_t start, uintptr_t end, bool may_be_break);
void arc_glibc_mark_cached(arc_os_roots *self);
bool arc_glibc_recognizes(uintptr_t block, size_t usable_size);

/* `step` is ARC_OS_LEAST_PAGE, or ARC_MUSL_UNIT for the room after a module's variables. */
void arc_musl_add_blocks(arc_os_roots *self, uintptr_t start, uintptr_t end, size_t step);
bool arc_musl_recognizes(uintptr_t block, size_t usable_size);

enum {
    ARC_MUSL_UNIT = 16 /* the size of a group's header, and what a slot's size is a multiple of */
};

/* Fills `jemalloc` with the extents that it owns, which is none if the process does not have it. */
void arc_jemalloc_find_extents(arc_os_roots *self);
void arc_jemalloc_add_blocks(arc_os_roots *self, const arc_os_extent *extent);
void arc_jemalloc_mark_caches(arc_os_roots *self);

#endif
