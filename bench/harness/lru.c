/* The cache's replacement policy: a ring of slots, linked by index, in order of use. */
#include "harness.h"

enum {
    HEAD = BENCH_LRU_SLOTS,
    NO_KEY = BENCH_LRU_KEYS
};

static struct { uint32_t older, newer, key; } slots[BENCH_LRU_SLOTS + 1];
static uint32_t slot_of[BENCH_LRU_KEYS];

void bench_lru_reset(void) {
    for (uint32_t i = 0; i <= HEAD; i++) {
        slots[i].older = (i + 1) % (HEAD + 1);
        slots[i].newer = (i + HEAD) % (HEAD + 1);
        slots[i].key = NO_KEY;
    }
}

uint32_t bench_lru_find(uint32_t key, bool *hit) {
    uint32_t slot = slot_of[key];
    *hit = slots[slot].key == key;
    if (!*hit) {
        slot = slot_of[key] = slots[HEAD].newer;
        slots[slot].key = key;
    }
    slots[slots[slot].newer].older = slots[slot].older;
    slots[slots[slot].older].newer = slots[slot].newer;
    slots[slot].older = slots[HEAD].older;
    slots[slot].newer = HEAD;
    slots[slots[HEAD].older].newer = slot;
    slots[HEAD].older = slot;
    return slot;
}
