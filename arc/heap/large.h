/* A *large block* is a chunk of its own, of any size. While a sanitizer or Valgrind watches malloc,
 * every object is a large block, and comes from there so that the tool sees it. */
#ifndef ARC_HEAP_LARGE_H
#define ARC_HEAP_LARGE_H

#include "arc/heap/pool.h"
#include "arc/os/tools.h"

/* Atomic: 0 until the tools have been looked for, and then 1 for none or 2 for some. */
ARC_HIDDEN uint8_t arc_heap_watchers;
bool arc_heap_find_watchers(void);

ARC_INLINE bool arc_heap_is_watched(void) {
    return ARC_TOOLS_EXIST &&
           ARC_UNLIKELY(__atomic_load_n(&arc_heap_watchers, __ATOMIC_RELAXED) != 1) &&
           arc_heap_find_watchers();
}

/* 16-byte aligned, with the first `zeroed` bytes zero; or NULL for want of memory. `size` is at
 * most PTRDIFF_MAX. */
void *arc_large_new(size_t size, size_t zeroed);
void arc_large_free(void *block);

/* The size that was last asked for. From malloc it may be more, and the rest is zero. */
size_t arc_large_size(const void *block);

/* Keeps the common bytes and zeroes new ones. Growing a little at a time takes linear time. NULL
 * for want of memory, and the block is then as it was; but shrinking cannot fail. */
void *arc_large_resize(void *block, size_t size);

/* Uninitialized working memory of the runtime's own, which is not counted as live. Unlike malloc's,
 * it goes back to the system as objects' does. NULL for want of memory. A snapshot finds it as a
 * record, since it may have the only pointer to an object. */
void *arc_scratch_new(size_t size);
void arc_scratch_free(void *scratch);

/* Keeps scratch memory that has no pointers out of a snapshot. Its stale bytes could hide a leak.
 */
void arc_scratch_conceal(void *scratch);

#endif
