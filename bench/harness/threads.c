/* Pinned threads, and the queue between two of them. */
#include "harness.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum {
    MAX_THREADS = 2,
    APART = 128
};

/* One end of the queue. It rereads the other end's position only when it seems to have to wait. */
typedef struct End {
    _Alignas(APART) atomic_size_t position;
    _Alignas(APART) size_t limit;
} End;

static End producer;
static End consumer;

static size_t await_slot(End *self, const End *other, size_t lead) {
    size_t position = atomic_load_explicit(&self->position, memory_order_relaxed);
    while (position == self->limit) {
        self->limit = atomic_load_explicit(&other->position, memory_order_acquire) + lead;
        if (position == self->limit)
            sched_yield();
    }
    return position % BENCH_RING_SLOTS;
}

static void advance(End *self) {
    size_t position = atomic_load_explicit(&self->position, memory_order_relaxed);
    atomic_store_explicit(&self->position, position + 1, memory_order_release);
}

size_t bench_ring_reserve(void) {
    return await_slot(&producer, &consumer, BENCH_RING_SLOTS);
}

void bench_ring_push(void) {
    advance(&producer);
}

size_t bench_ring_peek(void) {
    return await_slot(&consumer, &producer, 0);
}

void bench_ring_pop(void) {
    advance(&consumer);
}

typedef struct Thread {
    pthread_t id;
    pthread_barrier_t *gate;
    bench_task *task;
    void *context;
    unsigned index;
} Thread;

/* Left alone, the scheduler may keep two short-lived threads on one processor. */
static void pin(unsigned index) {
    cpu_set_t set;
    if (sched_getaffinity(0, sizeof set, &set) != 0)
        bench_fail("cannot read the processor affinity");
    unsigned skip = index % (unsigned)CPU_COUNT(&set);
    int cpu = 0;
    while (!CPU_ISSET(cpu, &set) || skip-- > 0)
        cpu++;
    CPU_ZERO(&set);
    CPU_SET(cpu, &set);
    if (sched_setaffinity(0, sizeof set, &set) != 0)
        bench_fail("cannot pin a thread to a processor");
}

static void *run_thread(void *argument) {
    const Thread *thread = argument;
    pin(thread->index);
    pthread_barrier_wait(thread->gate);
    thread->task(thread->context, thread->index);
    return NULL;
}

void bench_threads(unsigned count, bench_task *task, void *context) {
    Thread threads[MAX_THREADS];
    pthread_barrier_t gate;
    if (count > MAX_THREADS || pthread_barrier_init(&gate, NULL, count) != 0)
        bench_fail("a workload has one or two threads");
    producer.position = consumer.position = 0;
    producer.limit = consumer.limit = 0;
    for (unsigned i = 0; i < count; i++) {
        threads[i] = (Thread){.gate = &gate, .task = task, .context = context, .index = i};
        if (pthread_create(&threads[i].id, NULL, run_thread, &threads[i]) != 0)
            bench_fail("cannot start a thread");
    }
    for (unsigned i = 0; i < count; i++)
        pthread_join(threads[i].id, NULL);
    pthread_barrier_destroy(&gate);
}
