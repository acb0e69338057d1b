/* Two long-lived stores of objects of many sizes: a cache, and a heap larger than the processor's.
 */
#include "records.h"

uint64_t finalized_keys;

static void replace_entry(Entry **slot, Entry *entry) {
    if (*slot)
        release(*slot);
    *slot = entry;
}

/* Clients keep their last result, so an entry may outlive its eviction. */
static uint64_t lru(uint64_t n) {
    static Entry *cache[BENCH_LRU_SLOTS];
    Entry *clients[BENCH_LRU_CLIENTS] = {NULL};
    uint64_t random = 2;
    uint64_t sum = 0;
    finalized_keys = 0;
    bench_lru_reset();
    for (uint64_t i = 0; i < n; i++) {
        uint32_t key = bench_skewed(&random, BENCH_LRU_KEYS);
        bool hit = false;
        Entry **slot = &cache[bench_lru_find(key, &hit)];
        if (!hit)
            replace_entry(slot, entry_new(key, random_blob(&random)));
        sum += last_word((*slot)->body);
        replace_entry(&clients[bench_skewed(&random, BENCH_LRU_CLIENTS)], retain(*slot));
    }
    sum += 3 * finalized_keys;
    for (size_t i = 0; i < BENCH_LRU_SLOTS; i++)
        replace_entry(&cache[i], NULL);
    for (size_t i = 0; i < BENCH_LRU_CLIENTS; i++)
        replace_entry(&clients[i], NULL);
    return sum + finalized_keys;
}

static uint64_t heap(uint64_t n) {
    return replace_records(n, record_new);
}

void offer_stores(void) {
    bench_offer("lru", lru);
    bench_offer("heap", heap);
}
