/* Ways of using memory that can leave much of it free but resident. The figure is the process's
 * peak, so every block is written to. */
#include "model.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <string.h>

enum {
    PRODUCERS = 4,
    ENTRIES = 1 << 18,
    ENTRY_SIZE = 256,
    BATCH = 512,
    QUEUED_BATCHES = 8,
    SURVIVAL = 1000,
    FILL_MIB = 100,
    SLEEPERS = 256,
    LARGEST_USED = 1 << 20
};

static uint64_t iterations;
static _Atomic uint64_t checksum;
static void *_Atomic entries[ENTRIES];

static void *new_entry(size_t size, uint64_t *sum) {
    void *entry = block_new_shared(size);
    *sum += touch(entry, size);
    return entry;
}

static uint64_t free_entries(void) {
    for (size_t i = 0; i < ENTRIES; i++)
        block_free(atomic_exchange(&entries[i], NULL));
    return checksum;
}

static pthread_t start(void *(*task)(void *), void *argument) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, task, argument) != 0)
        bench_fail("cannot start a thread");
    return thread;
}

/* ---- Producers pass what they evict to a thread that only releases ---- */

static struct {
    pthread_mutex_t lock;
    sem_t room, filled;
    size_t count;
    void *batches[QUEUED_BATCHES][BATCH];
} queue = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void *produce(void *first_entry) {
    void *_Atomic *table = first_entry;
    uint64_t random = (uint64_t)(table - entries);
    uint64_t sum = 0;
    for (size_t i = 0; i < ENTRIES / PRODUCERS; i++)
        table[i] = new_entry(ENTRY_SIZE, &sum);
    for (uint64_t round = 0; round < iterations; round++) {
        void *batch[BATCH];
        for (size_t i = 0; i < BATCH; i++)
            batch[i] = atomic_exchange(&table[bench_random(&random) % (ENTRIES / PRODUCERS)],
                                       new_entry(ENTRY_SIZE, &sum));
        sem_wait(&queue.room);
        pthread_mutex_lock(&queue.lock);
        memcpy(queue.batches[queue.count++], batch, sizeof batch);
        pthread_mutex_unlock(&queue.lock);
        sem_post(&queue.filled);
    }
    checksum += sum;
    return NULL;
}

static uint64_t reclaimer(uint64_t n) {
    pthread_t producers[PRODUCERS];
    iterations = n;
    sem_init(&queue.room, 0, QUEUED_BATCHES);
    sem_init(&queue.filled, 0, 0);
    for (size_t i = 0; i < PRODUCERS; i++)
        producers[i] = start(produce, (void *)&entries[i * (ENTRIES / PRODUCERS)]);
    for (uint64_t round = 0; round < n * PRODUCERS; round++) {
        void *batch[BATCH];
        sem_wait(&queue.filled);
        pthread_mutex_lock(&queue.lock);
        memcpy(batch, queue.batches[--queue.count], sizeof batch);
        pthread_mutex_unlock(&queue.lock);
        sem_post(&queue.room);
        for (size_t i = 0; i < BATCH; i++)
            block_free(batch[i]);
    }
    for (size_t i = 0; i < PRODUCERS; i++)
        pthread_join(producers[i], NULL);
    return free_entries();
}

/* ---- Two threads replace random entries of one cache ---- */

static void replace_entries(void *unused, unsigned index) {
    (void)unused;
    uint64_t random = index;
    uint64_t sum = 0;
    for (uint64_t i = 0; i < iterations; i++) {
        void *entry = new_entry(32 + bench_random(&random) % (2 * ENTRY_SIZE - 32), &sum);
        block_free(atomic_exchange(&entries[bench_random(&random) % ENTRIES], entry));
    }
    checksum += sum;
}

static uint64_t shared_cache(uint64_t n) {
    iterations = n;
    bench_threads(2, replace_entries, NULL);
    return free_entries();
}

/* ---- One block in a thousand survives, and then the size changes ---- */

typedef struct Link {
    char header[BLOCK_HEADER];
    struct Link *next;
} Link;

static Link *fill(size_t bytes, size_t size) {
    Link *list = NULL;
    uint64_t sum = 0;
    for (size_t i = 0; i < bytes / size; i++) {
        Link *link = block_new(size);
        sum += touch(link, size);
        link->next = list;
        list = link;
    }
    checksum += sum;
    return list;
}

/* Frees the list, apart from one block in `survival` if that is not 0. Returns the survivors. */
static Link *cull(Link *list, size_t survival) {
    Link *kept = NULL;
    for (size_t i = 0; list; i++) {
        Link *link = list;
        list = link->next;
        if (survival && i % survival == 0) {
            link->next = kept;
            kept = link;
        } else {
            block_free(link);
        }
    }
    return kept;
}

/* `n` is the MiB of small blocks in all. A round's survivors last until the next round has some. */
static uint64_t survivors(uint64_t n) {
    size_t size = given_size();
    size_t mib = n < FILL_MIB ? n : FILL_MIB;
    if (size <= sizeof(Link))
        bench_fail("a survivor has more than 24 bytes");
    Link *old = NULL;
    for (uint64_t done = 0; done < n; done += mib) {
        Link *young = cull(fill(mib << 20, size), SURVIVAL);
        cull(old, 0);
        old = young;
        cull(fill(mib << 20, 4 * size), 0);
    }
    cull(old, 0);
    return checksum;
}

/* ---- Threads use every size, and then sleep ---- */

static sem_t asleep, dismissed;

static void *use_every_size(void *unused) {
    uint64_t sum = 0;
    for (uint64_t i = 0; i < iterations; i++) {
        for (size_t size = BLOCK_HEADER; size <= LARGEST_USED;
             size += size < 1024 ? 16 : size / 8) {
            void *block = block_new(size);
            sum += touch(block, size);
            block_free(block);
        }
    }
    checksum += sum;
    sem_post(&asleep);
    sem_wait(&dismissed);
    return unused;
}

static uint64_t sleepers(uint64_t n) {
    pthread_t threads[SLEEPERS];
    iterations = n;
    sem_init(&asleep, 0, 0);
    sem_init(&dismissed, 0, 0);
    for (size_t i = 0; i < SLEEPERS; i++) {
        threads[i] = start(use_every_size, NULL);
        sem_wait(&asleep);
    }
    for (size_t i = 0; i < SLEEPERS; i++)
        sem_post(&dismissed);
    for (size_t i = 0; i < SLEEPERS; i++)
        pthread_join(threads[i], NULL);
    return checksum;
}

void offer_patterns(void) {
    bench_offer("reclaimer", reclaimer);
    bench_offer("shared_cache", shared_cache);
    bench_offer("survivors", survivors);
    bench_offer("sleepers", sleepers);
}
