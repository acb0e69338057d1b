#include "diag/track/serials.h"

#include "diag/os/tracking.h"

enum {
    BLOCK = 256,
    STAY = 16, /* in units of arc_os_rough_time */
    CROWDED = 64
};

/* Atomic, and on separate cache lines, since a thread in a crowd reads only the second. */
static struct {
    _Alignas(128) uint64_t last;       /* of the latest block */
    _Alignas(128) uint64_t checkpoint; /* the latest */
} shared;

uint64_t arc_dbg_last_serial(void) {
    return __atomic_load_n(&shared.last, __ATOMIC_RELAXED);
}

static ARC_NOINLINE void take_block(arc_dbg_serials *block) {
    uint64_t before = __atomic_fetch_add(&shared.last, BLOCK, __ATOMIC_RELAXED);
    uint64_t now = arc_os_rough_time();
    /* In a crowd, each block is left after STAY anyway, so a longer one shows that it is over. */
    uint64_t limit = block->streak == CROWDED ? 4 * STAY : STAY;
    if (before == block->last || now - block->taken_at > limit)
        block->streak = 0;
    else if (block->streak < CROWDED)
        block->streak++;
    *block = (arc_dbg_serials){before + 1, before + BLOCK, now, block->streak};
}

uint64_t arc_dbg_next_serial(arc_dbg_serials *block) {
    bool stays = block->streak < CROWDED ? arc_dbg_last_serial() == block->last
                                         : arc_os_rough_time() - block->taken_at < STAY;
    if (ARC_UNLIKELY(!stays || block->next - 1 >= block->last ||
                     block->next < __atomic_load_n(&shared.checkpoint, __ATOMIC_RELAXED)))
        take_block(block);
    return block->next++;
}

uint64_t arc_dbg_checkpoint(void) {
    uint64_t next = arc_dbg_last_serial() + 1;
    uint64_t known = __atomic_load_n(&shared.checkpoint, __ATOMIC_RELAXED);
    while (known < next && !__atomic_compare_exchange_n(&shared.checkpoint, &known, next, true,
                                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
    return next;
}
