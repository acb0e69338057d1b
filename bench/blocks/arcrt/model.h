/* Blocks as arcrt objects. */
#ifndef BENCH_MODEL_H
#define BENCH_MODEL_H

#include "blocks.h"

#include <arcrt.h>

typedef struct Block {
    arc_header arc;
    char bytes[];
} Block;
ARC_DECLARE(Block);

typedef Block SharedBlock;
ARC_DECLARE(SharedBlock);

typedef struct Vector {
    arc_header arc;
    uint64_t items[];
} Vector;
ARC_DECLARE(Vector);

static inline void *block_new(size_t size) {
    return arc_new_flex(Block, bytes, size - BLOCK_HEADER);
}

static inline void *block_new_shared(size_t size) {
    return arc_new_flex(SharedBlock, bytes, size - BLOCK_HEADER);
}

static inline void block_free(void *block) {
    arc_release(block);
}

static inline Vector *vector_new(void) {
    return arc_new(Vector);
}

static inline Vector *vector_resize(Vector *vector, size_t length) {
    return arc_resize_move(vector, items, length);
}

#endif
