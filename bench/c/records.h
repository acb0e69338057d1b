/* Blobs, and the long-lived heap of records that hold them. */
#ifndef BENCH_RECORDS_H
#define BENCH_RECORDS_H

#include "model.h"

/* From 1 to 128 words, of which the first is the length. */
static inline Blob *random_blob(uint64_t *random) {
    uint32_t length = 1 + bench_skewed(random, 128);
    Blob *blob = blob_new(length);
    uint64_t *words = blob_words(blob);
    for (uint32_t i = 0; i < length; i++)
        words[i] = length + i;
    return blob;
}

static inline uint64_t last_word(Blob *blob) {
    const uint64_t *words = blob_words(blob);
    return words[words[0] - 1];
}

/* Low slots are replaced often and high ones seldom. Each record shares an older one's blob. */
static inline __attribute__((always_inline)) uint64_t
replace_records(uint64_t n, Record *(*make)(Blob *, uint64_t, Blob *)) {
    static Record *records[BENCH_HEAP_SLOTS];
    uint64_t random = 3;
    uint64_t sum = 0;
    for (size_t i = 0; i < BENCH_HEAP_SLOTS; i++) {
        Blob *own = random_blob(&random);
        records[i] = make(own, i, retain(own));
    }
    bench_start();
    for (uint64_t i = 0; i < n; i++) {
        Record **slot = &records[bench_skewed(&random, BENCH_HEAP_SLOTS)];
        const Record *other = records[bench_random(&random) % BENCH_HEAP_SLOTS];
        sum += other->stamp + last_word(other->own);
        Blob *own = random_blob(&random);
        Record *record = make(own, i, retain(other->own));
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

#endif
