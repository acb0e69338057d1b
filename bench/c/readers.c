/* Threads that read a setting from one slot, which another thread could replace at any time. */
#include "model.h"

typedef struct Readers {
    Slot slot;
    uint64_t n;
    uint64_t sums[2];
} Readers;

static void read_counted(void *context, unsigned index) {
    Readers *readers = context;
    uint64_t sum = 0;
    for (uint64_t left = readers->n; left > 0; left--) {
        Leaf *setting = slot_load(&readers->slot);
        bench_escape(setting);
        sum += setting->value;
        release(setting);
    }
    readers->sums[index] = sum;
}

static void read_borrowed(void *context, unsigned index) {
    Readers *readers = context;
    uint64_t sum = 0;
    for (uint64_t left = readers->n; left > 0; left--) {
        SLOT_BORROW(setting, &readers->slot);
        bench_escape(setting);
        sum += setting->value;
    }
    readers->sums[index] = sum;
}

static uint64_t read_on(unsigned threads, bench_task *task, uint64_t n) {
    Readers readers = {.n = n};
    Leaf *setting = leaf_new(3);
    slot_store(&readers.slot, setting);
    release(setting);
    bench_threads(threads, task, &readers);
    slot_store(&readers.slot, NULL);
    return (readers.sums[0] + readers.sums[1]) / threads;
}

static uint64_t read_counted1(uint64_t n) {
    return read_on(1, read_counted, n);
}

static uint64_t read_counted2(uint64_t n) {
    return read_on(2, read_counted, n);
}

static uint64_t read_borrowed1(uint64_t n) {
    return read_on(1, read_borrowed, n);
}

static uint64_t read_borrowed2(uint64_t n) {
    return read_on(2, read_borrowed, n);
}

void offer_readers(void) {
    bench_offer("read_counted1", read_counted1);
    bench_offer("read_counted2", read_counted2);
    bench_offer("read_borrowed1", read_borrowed1);
    bench_offer("read_borrowed2", read_borrowed2);
}
