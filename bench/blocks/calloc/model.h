/* Blocks from calloc, realloc and free. */
#ifndef BENCH_MODEL_H
#define BENCH_MODEL_H

#include "blocks.h"

#include <stdlib.h>

typedef struct Vector {
    char header[BLOCK_HEADER];
    uint64_t items[];
} Vector;

static inline void *checked(void *memory) {
    if (!memory)
        bench_fail("out of memory");
    return memory;
}

static inline void *block_new(size_t size) {
    return checked(calloc(1, size));
}

static inline void *block_new_shared(size_t size) {
    return block_new(size);
}

static inline void block_free(void *block) {
    free(block);
}

static inline Vector *vector_new(void) {
    return block_new(sizeof(Vector));
}

static inline Vector *vector_resize(Vector *vector, size_t length) {
    return checked(realloc(vector, sizeof(Vector) + length * sizeof vector->items[0]));
}

#endif
