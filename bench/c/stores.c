/* Two long-lived stores of objects of many sizes: a cache, and a heap larger than the processor's.
 */
#include "model.h"

uint64_t finalized_keys;

/* From 1 to 128 words, of which the first is the length. */
static Blob *random_blob(uint64_t *random) {
    uint32_t length = 1 + bench_skewed(random, 128);
    Blob *blob = blob_new(length);
    uint64_t *words = blob_words(blob);
    for (uint32_t i = 0; i < length; i++)
        words[i] = length + i;
    return blob;
}

static uint64_t last_word(Blob *blob) {
    const uint64_t *words = blob_words(blob);
    return words[words[0] - 1];
}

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

/* Low slots are replaced often and high ones seldom. Each record shares an older one's blob. */
static uint64_t heap(uint64_t n) {
    static Record *records[BENCH_HEAP_SLOTS];
    uint64_t random = 3;
    uint64_t sum = 0;
    for (size_t i = 0; i < BENCH_HEAP_SLOTS; i++) {
        Blob *own = random_blob(&random);
        records[i] = record_new(own, i, retain(own));
    }
    bench_start();
    for (uint64_t i = 0; i < n; i++) {
        Record **slot = &records[bench_skewed(&random, BENCH_HEAP_SLOTS)];
        const Record *other = records[bench_random(&random) % BENCH_HEAP_SLOTS];
        sum += other->stamp + last_word(other->own);
        Blob *own = random_blob(&random);
        Record *record = record_new(own, i, retain(other->own));
        release(*slot);
        *slot = record;
    }
    bench_stop();
    for (size_t i = 0; i < BENCH_HEAP_SLOTS; i++) {
        sum += last_word(records[i]->borrowed);
        release(records[i]);
    }
    return sum;
}

void offer_stores(void) {
    bench_offer("lru", lru);
    bench_offer("heap", heap);
}
