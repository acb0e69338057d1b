/* Workloads on the allocator alone. A *block* is zeroed memory with no references in it: an object
 * in one model.h, and a result of calloc in the other. It has the same size in both, and the
 * workloads leave its first BLOCK_HEADER bytes alone. */
#ifndef BENCH_BLOCKS_H
#define BENCH_BLOCKS_H

#include "harness.h"

enum {
    BLOCK_HEADER = 16,
    SYSTEM_PAGE = 4096
};

/* SIZE, for a workload that was named as WORKLOAD:SIZE. */
size_t given_size(void);

void offer_patterns(void);
void offer_sizes(void);

/* Writes to each system page of the block. Returns the size, plus what was there, which is zero. */
static inline uint64_t touch(void *block, size_t size) {
    unsigned char *bytes = block;
    uint64_t sum = size;
    bench_escape(block);
    for (size_t i = BLOCK_HEADER; i + 1 < size; i += SYSTEM_PAGE)
        bytes[i] = 1;
    if (size > BLOCK_HEADER)
        sum += bytes[size - 1]++;
    bench_escape(block);
    return sum;
}

#endif
