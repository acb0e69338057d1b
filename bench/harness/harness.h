/* What every worker shares, whatever its language: the command line, the clock, the threads and
 * the bookkeeping that is not under test. A worker is run as `worker WORKLOAD N [WARMUP]` and
 * prints one JSON object. */
#ifndef BENCH_HARNESS_H
#define BENCH_HARNESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The sizes of the workloads. rust/ repeats them, and the checksums hold the two equal. */
enum {
    BENCH_RING_SLOTS = 256,
    BENCH_HANDOFF_DEPTH = 3,
    BENCH_LOADS_PER_OBJECT = 4,
    BENCH_SYNTAX_DEPTH = 10,
    BENCH_SYNTAX_VARIABLES = 8,
    BENCH_MAX_ARGUMENTS = 5,
    BENCH_LRU_KEYS = 1 << 16,
    BENCH_LRU_SLOTS = 1 << 13,
    BENCH_LRU_CLIENTS = 64,
    BENCH_HEAP_SLOTS = 1 << 18,
    BENCH_TREE_INSERTIONS = 10000,
    BENCH_TREE_KEYS = 1 << 14,
    BENCH_TREE_STRIDE = 4, /* insertions between the versions that are kept */
    BENCH_TREE_VERSIONS = 16,
    BENCH_DERIVATIVES = 7,
    BENCH_QUEENS = 9,
    BENCH_LINES_KEPT = 1024,
    BENCH_LINE_WORDS = 128,
    BENCH_SHORT_LINE = 256,
    BENCH_TEXT_ROOM = 24
};

/* Does `n` iterations and returns a checksum of what it read. */
typedef uint64_t bench_workload(uint64_t n);

void bench_offer(const char *name, bench_workload *workload);
int bench_main(int argc, char **argv);

/* The whole call of a workload is timed, unless it narrows that with these or gives a time. */
void bench_start(void);
void bench_stop(void);
void bench_set_time(uint64_t nanoseconds);
uint64_t bench_now(void);

/* Adds a size to the result. */
void bench_set_bytes(double bytes);

/* The anonymous memory that is resident now. */
double bench_resident_bytes(void);

/* Prints the result, for a workload that ends the process itself. */
void bench_report(uint64_t checksum);

__attribute__((noreturn)) void bench_fail(const char *cause);

/* Runs `task` on one or two new threads, each on a processor of its own, and waits for them. */
typedef void bench_task(void *context, unsigned index);
void bench_threads(unsigned count, bench_task *task, void *context);

/* A queue from one thread to one other, which is empty when bench_threads begins. The caller has
 * the BENCH_RING_SLOTS slots; `reserve` and `peek` wait, and give the index of the one to use. */
size_t bench_ring_reserve(void);
void bench_ring_push(void);
size_t bench_ring_peek(void);
void bench_ring_pop(void);

/* The replacement policy of a cache whose BENCH_LRU_SLOTS values the caller has. A look-up gives
 * the key's slot; after a miss, that is the one least recently used. */
void bench_lru_reset(void);
uint32_t bench_lru_find(uint32_t key, bool *hit);

/* Makes the compiler assume that the object is read and written, so that no work is optimized out.
 */
static inline void bench_escape(const void *object) {
    __asm__ volatile("" : : "r"(object) : "memory");
}

static inline uint32_t bench_random(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*state >> 33);
}

/* Below `limit`, a power of two, and far more often small than large. */
static inline uint32_t bench_skewed(uint64_t *state, uint32_t limit) {
    uint32_t value = bench_random(state) & (limit - 1);
    return value >> bench_random(state) % 8;
}

#ifdef __cplusplus
}
#endif

#endif
