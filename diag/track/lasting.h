/* Memory and tables that last as long as the process.
 *
 * Tracking's tables may be read at any instant: by other threads, by a forked child, and in a
 * frozen copy of the process, whose other threads have stopped anywhere. So an entry is filled in
 * first and made visible by one last store, and no table is ever moved or unmapped. The memory does
 * not come from malloc, whose locks a fork handler may find taken. */
#ifndef ARC_DBG_TRACK_LASTING_H
#define ARC_DBG_TRACK_LASTING_H

#include "arc/os/lock.h"

/* Zeroed, and on cache lines of its own. NULL for want of memory. */
void *arc_dbg_keep(size_t size);

/* The block that `*slot` points to. If there is none yet, a zeroed one is put there first. */
void *arc_dbg_keep_in(void *slot, size_t size);

/* Blocks of one size that can be given back for reuse. All zero is empty. */
typedef struct arc_dbg_pool {
    arc_spin lock;
    void *first;
} arc_dbg_pool;

/* A new block is zeroed. A reused one is as it was given back, but for its first word. */
void *arc_dbg_pool_take(arc_dbg_pool *pool, size_t size);
void arc_dbg_pool_give(arc_dbg_pool *pool, void *block);

/* An index is a hash table that only grows. Each bucket is a binary tree that branches on further
 * bits of the hash, so it never needs resizing. An entry begins with a link. All zero is empty. */
typedef struct arc_dbg_link {
    struct arc_dbg_link *below[2];
    uint64_t hash; /* its top bits must be well mixed */
} arc_dbg_link;

enum {
    ARC_DBG_BUCKET_BITS = 12
};

typedef struct arc_dbg_index {
    arc_dbg_link *buckets[1 << ARC_DBG_BUCKET_BITS];
} arc_dbg_index;

/* Whether an entry with the right hash has the key too. NULL stands for "always". */
typedef bool arc_dbg_matcher(const arc_dbg_link *entry, const void *key);

/* Finds the entry for a key in the tree whose root is in `slot`. If there is none and `added` is
 * not NULL, adds and returns that. */
ARC_INLINE void *arc_dbg_tree_find(arc_dbg_link **slot, uint64_t hash, arc_dbg_matcher *matches,
                                   const void *key, arc_dbg_link *added) {
    if (added)
        *added = (arc_dbg_link){.hash = hash};
    for (uint64_t path = hash << ARC_DBG_BUCKET_BITS;; path <<= 1) {
        arc_dbg_link *entry = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
        if (!entry && (!added || __atomic_compare_exchange_n(slot, &entry, added, false,
                                                             __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)))
            return added;
        if (entry->hash == hash && (!matches || matches(entry, key)))
            return entry;
        slot = &entry->below[path >> 63];
    }
}

ARC_INLINE arc_dbg_link **arc_dbg_bucket(arc_dbg_index *index, uint64_t hash) {
    return &index->buckets[hash >> (64 - ARC_DBG_BUCKET_BITS)];
}

ARC_INLINE void *arc_dbg_index_find(arc_dbg_index *index, uint64_t hash, arc_dbg_matcher *matches,
                                    const void *key, arc_dbg_link *added) {
    return arc_dbg_tree_find(arc_dbg_bucket(index, hash), hash, matches, key, added);
}

#endif
