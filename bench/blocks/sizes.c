/* The time to make and free a block of a given size, and to grow one. */
#include "model.h"

static uint64_t touched(uint64_t n) {
    size_t size = given_size();
    uint64_t sum = 0;
    for (uint64_t i = 0; i < n; i++) {
        void *block = block_new(size);
        sum += touch(block, size);
        block_free(block);
    }
    return sum;
}

static uint64_t untouched(uint64_t n) {
    size_t size = given_size();
    uint64_t sum = 0;
    for (uint64_t i = 0; i < n; i++) {
        void *block = block_new(size);
        bench_escape(block);
        sum += (uintptr_t)block % BLOCK_HEADER == 0;
        block_free(block);
    }
    return sum;
}

/* Grows `n` vectors to the given size, one element at a time. */
static uint64_t append(uint64_t n) {
    size_t length = given_size() / sizeof(uint64_t);
    uint64_t sum = 0;
    for (uint64_t i = 0; i < n; i++) {
        Vector *vector = vector_new();
        for (size_t k = 0; k < length; k++) {
            vector = vector_resize(vector, k + 1);
            vector->items[k] = k;
            sum += vector->items[k / 2];
        }
        block_free(vector);
    }
    return sum;
}

void offer_sizes(void) {
    bench_offer("touched", touched);
    bench_offer("untouched", untouched);
    bench_offer("append", append);
}
