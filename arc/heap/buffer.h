/* The inside of <arcrt/buffer.h>. A buffer is a block of the heap, after a prefix. In Debug, under
 * a tool that watches malloc, and on WebAssembly, it is a block from malloc instead, so that those
 * can see into it; a bitmap then tells it from the program's own. */
#ifndef ARC_HEAP_BUFFER_H
#define ARC_HEAP_BUFFER_H

#include "arc/heap/heap.h"

/* The first word of the prefix, by which a snapshot tells a buffer from an object or a record. */
#define ARC_BUFFER_MARK ((uintptr_t)2)

typedef struct __attribute__((may_alias)) arc_buffer_prefix {
    arc_record_mark mark;
    uint64_t size; /* with this prefix. It is in a page exactly if that is at most ARC_BLOCK_MAX */
} arc_buffer_prefix;

/* Atomic: whether any buffer has been made. */
ARC_HIDDEN bool arc_buffers_in_use;

bool arc_buffer_is_known(const void *block);

/* For the block of a buffer field: whether it is from arc_buffer_alloc. */
ARC_INLINE bool arc_buffer_is_ours(const void *block) {
    return __atomic_load_n(&arc_buffers_in_use, __ATOMIC_RELAXED) && block &&
           arc_buffer_is_known(block);
}

/* Frees such a block, or one from malloc. */
ARC_INLINE void arc_free_field_block(void *block) {
    if (arc_buffer_is_ours(block))
        arc_buffer_free(block);
    else if (block)
        free(block);
}

#endif
