#include "diag/track/lasting.h"

#include "arc/base/debug_seam.h"
#include "diag/os/tracking.h"

enum {
    LINE = 64,
    CHUNK = 2 << 20
};

typedef struct chunk {
    size_t used; /* atomic; it goes on past the end as requests fail */
    _Alignas(LINE) char bytes[CHUNK - LINE];
} chunk;

static chunk *current;

static void *map_area(size_t size) {
    void *area = arc_os_map_for_good(size);
    arc_debug_area_taken(area, size);
    return area;
}

void *arc_dbg_keep(size_t size) {
    size = (size + LINE - 1) / LINE * LINE;
    if (size > CHUNK / 4)
        return map_area(size);
    chunk *from = __atomic_load_n(&current, __ATOMIC_ACQUIRE);
    size_t at = from ? __atomic_fetch_add(&from->used, size, __ATOMIC_RELAXED) : CHUNK;
    if (at + size <= sizeof from->bytes)
        return from->bytes + at;
    /* If threads race here, the rest of one chunk is never touched. */
    from = map_area(sizeof *from);
    if (!from)
        return NULL;
    from->used = size;
    __atomic_store_n(&current, from, __ATOMIC_RELEASE);
    return from->bytes;
}

void *arc_dbg_keep_in(void *slot, size_t size) {
    arc_impl_slot *pointer = slot;
    void *block = __atomic_load_n(pointer, __ATOMIC_ACQUIRE);
    void *added = block ? NULL : arc_dbg_keep(size);
    if (added && __atomic_compare_exchange_n(pointer, &block, added, false, __ATOMIC_ACQ_REL,
                                             __ATOMIC_ACQUIRE))
        return added;
    return block;
}

void *arc_dbg_pool_take(arc_dbg_pool *pool, size_t size) {
    arc_spin_lock(&pool->lock);
    arc_impl_slot *block = pool->first;
    if (block)
        pool->first = *block;
    arc_spin_unlock(&pool->lock);
    return block ? block : arc_dbg_keep(size);
}

void arc_dbg_pool_give(arc_dbg_pool *pool, void *block) {
    arc_spin_lock(&pool->lock);
    *(arc_impl_slot *)block = pool->first;
    __atomic_store_n(&pool->first, block, __ATOMIC_RELEASE);
    arc_spin_unlock(&pool->lock);
}
