#include "diag/track/lasting.h"

#include "arc/base/debug_seam.h"
#include "diag/os/tracking.h"

enum {
    LINE = 64,
    FIRST_CHUNK = 512 << 10, /* so that a small program can lock all of its memory in 8 MiB */
    CHUNK = 2 << 20
};

typedef struct chunk {
    size_t used; /* atomic; it goes on past the end as requests fail */
    size_t room;
    _Alignas(LINE) char bytes[];
} chunk;

static chunk *current;

static void *map_area(size_t size) {
    void *area = arc_os_map_for_good(size);
    arc_debug_area_taken(area, size);
    return area;
}

void *arc_dbg_keep(size_t size) {
    size = (size + LINE - 1) / LINE * LINE;
    if (size > FIRST_CHUNK / 2)
        return map_area(size);
    chunk *from = __atomic_load_n(&current, __ATOMIC_ACQUIRE);
    size_t at = from ? __atomic_fetch_add(&from->used, size, __ATOMIC_RELAXED) : 0;
    if (from && at + size <= from->room)
        return from->bytes + at;
    /* If threads race here, the rest of one chunk is never touched. */
    size_t whole = from ? CHUNK : FIRST_CHUNK;
    from = map_area(whole);
    if (!from)
        return NULL;
    from->used = size;
    from->room = whole - sizeof *from;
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
