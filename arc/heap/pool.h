/* Pools cut areas into *chunks*: pages in one pool, and large blocks in the others. A free chunk is
 * joined to its free neighbours, and an area that is all free and discarded goes back to the
 * source.
 */
#ifndef ARC_HEAP_POOL_H
#define ARC_HEAP_POOL_H

#include "arc/base/thread.h"

/* A free chunk moves down this list as it ages. The state speaks of the whole system pages after
 * its header. Neighbours in one state are joined, and so is a small one in any
 * state to a chunk that is freed. */
typedef enum arc_chunk_state {
    ARC_CHUNK_KEPT,      /* resident */
    ARC_CHUNK_OFFERED,   /* resident, unless the system has run short */
    ARC_CHUNK_DISCARDED, /* not resident */
    ARC_CHUNK_TAKEN      /* not free: in use, or on its way to the next state */
} arc_chunk_state;

/* The header of every chunk. Its holder may read `size` and owns `length`, which is 0 in a chunk
 * that a snapshot should pass over. The rest is under the pool's lock, apart from `pool` and
 * `generation`, which do not change while the chunk is taken. */
typedef struct arc_chunk {
    size_t before; /* the size of the chunk before it, or 0 for the first of an area */
    size_t size;   /* this header included */
    uint32_t generation;
    uint8_t pool;
    uint8_t state;
    bool last; /* of its area */
    size_t length __attribute__((aligned(8)));
} __attribute__((aligned(16))) arc_chunk;

/* A copy of the process can be made between any two of a thread's stores. This keeps the compiler
 * from changing their order. */
ARC_INLINE void arc_snapshot_fence(void) {
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

/* Threads are spread over ARC_SHARDS sets of locks. Each shard has a pool for large blocks. */
enum {
    ARC_SHARDS = 16,
    ARC_PAGE_POOL = ARC_SHARDS, /* its chunks are of one size, and aligned to it */
    ARC_HUGE_POOL,              /* kept apart, so that no lesser block holds a huge area back */
    ARC_POOLS
};

/* The calling thread's. */
unsigned arc_shard(void);

/* A chunk of at least `size` bytes, a multiple of 16, or a page's; NULL for want of memory.
 * `*untouched` says that it was discarded or is new. */
arc_chunk *arc_pool_take(size_t size, bool *untouched);
arc_chunk *arc_pool_take_page(size_t size, bool *untouched);

/* Makes a chunk that is in use at least `size` bytes long, if the one after it is free and allows.
 */
bool arc_pool_extend(arc_chunk *chunk, size_t size);
void arc_pool_give(arc_chunk *chunk);

/* The bytes at the start of a discarded chunk that may be resident all the same, and not zero.
 * No chunk is smaller. */
#define ARC_FREE_HEADER ((size_t)64)

/* Moves about `bytes` of the oldest free memory to the state `to`, and returns how much it did. */
size_t arc_pools_age(arc_chunk_state to, size_t bytes);

#endif
