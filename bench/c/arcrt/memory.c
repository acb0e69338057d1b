/* What objects and threads cost, as growth of the process's resident memory. */
#include "own_types.h"

#include <pthread.h>
#include <semaphore.h>

enum {
    MAX_IDLERS = 256,
    BURST_OBJECTS = 16384,
    BURST_MAX_SIZE = 1024
};

static Link *prepend(Link *list, uint64_t n, size_t size) {
    for (uint64_t i = 0; i < n; i++) {
        Link *link = arc_alloc(&Link_arc_type, size);
        link->next = list;
        list = link;
    }
    return list;
}

static uint64_t consume_list(Link *list) {
    uint64_t length = 0;
    for (const Link *link = list; link; link = link->next)
        length++;
    arc_release(list);
    return length;
}

/* The bytes that each of `n` objects takes, beyond `allowance`. The first object is made
 * beforehand, since it also pays for starting the runtime. */
static uint64_t weigh(uint64_t n, size_t size, double allowance) {
    Link *list = prepend(NULL, 1, size);
    double before = bench_resident_bytes();
    list = prepend(list, n, size);
    bench_set_bytes((bench_resident_bytes() - before) / (double)n - allowance);
    return consume_list(list);
}

static uint64_t bytes24(uint64_t n) {
    return weigh(n, 24, 0);
}

static uint64_t bytes100(uint64_t n) {
    return weigh(n, 100, 0);
}

static uint64_t bytes250(uint64_t n) {
    return weigh(n, 250, 0);
}

static uint64_t bytes_beyond32(uint64_t n) {
    return weigh(n, 32, 32);
}

static uint64_t bytes_observed(uint64_t n) {
    Link *list = prepend(NULL, n, sizeof(Link));
    uint64_t observed = 0;
    double before = bench_resident_bytes();
    for (const Link *link = list; link; link = link->next) {
        arc_weak weak = arc_weak_make(link);
        observed += !arc_weak_expired(&weak);
    }
    bench_set_bytes((bench_resident_bytes() - before) / (double)n);
    return observed + consume_list(list);
}

static sem_t idle;
static sem_t dismissed;

/* Holds about 8 MiB in objects of many sizes, releases it all, and waits. */
static void *work_then_idle(void *made) {
    Link *list = NULL;
    for (size_t i = 0; i < BURST_OBJECTS; i++)
        list = prepend(list, 1, sizeof(Link) + i * 8 % BURST_MAX_SIZE);
    (void)arc_weak_make(list);
    *(uint64_t *)made += consume_list(list);
    sem_post(&idle);
    sem_wait(&dismissed);
    return NULL;
}

static uint64_t bytes_idle_thread(uint64_t n) {
    pthread_t threads[MAX_IDLERS];
    uint64_t made = 0;
    if (n > MAX_IDLERS)
        bench_fail("at most 256 idle threads");
    sem_init(&idle, 0, 0);
    sem_init(&dismissed, 0, 0);
    double before = bench_resident_bytes();
    for (uint64_t i = 0; i < n; i++) {
        if (pthread_create(&threads[i], NULL, work_then_idle, &made) != 0)
            bench_fail("cannot start an idle thread");
        sem_wait(&idle);
    }
    bench_set_bytes((bench_resident_bytes() - before) / (double)n);
    for (uint64_t i = 0; i < n; i++)
        sem_post(&dismissed);
    for (uint64_t i = 0; i < n; i++)
        pthread_join(threads[i], NULL);
    return made;
}

void offer_memory(void) {
    bench_offer("bytes24", bytes24);
    bench_offer("bytes100", bytes100);
    bench_offer("bytes250", bytes250);
    bench_offer("bytes_beyond32", bytes_beyond32);
    bench_offer("bytes_observed", bytes_observed);
    bench_offer("bytes_idle_thread", bytes_idle_thread);
}
