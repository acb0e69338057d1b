/* Memory goes back to jemalloc, by jemalloc's own count of the bytes in use. */
#include "counted.h"

#include "support/support.h"

#include <jemalloc/jemalloc.h>
#include <semaphore.h>

#define MIB ((size_t)1 << 20)

enum {
    SPIKE = 10000000
};

static size_t bytes_in_use(void) {
    uint64_t epoch = 1;
    size_t bytes = 0;
    ck_assert_int_eq(mallctl("epoch", NULL, NULL, &epoch, sizeof epoch), 0);
    ck_assert_int_eq(mallctl("stats.allocated", &bytes, &(size_t){sizeof bytes}, NULL, 0), 0);
    return bytes;
}

static void *make_a_spike(void *unused) {
    (void)unused;
    Node *list = arc_publish(new_list(SPIKE, false));
    ck_assert_uint_gt(bytes_in_use(), SPIKE * sizeof(Node));
    return list;
}

static void *release(void *object) {
    arc_release(object);
    return NULL;
}

START_TEST(a_released_spike_goes_back)
{
    size_t before = bytes_in_use();
    arc_release(make_a_spike(NULL));
    ck_assert_uint_lt(bytes_in_use(), before + 4 * MIB);
}
END_TEST

START_TEST(a_spike_that_another_thread_releases_goes_back_while_its_maker_is_idle)
{
    size_t before = bytes_in_use();
    join_thread(start_thread(release, make_a_spike(NULL)));
    ck_assert_uint_lt(bytes_in_use(), before + 4 * MIB);
}
END_TEST

START_TEST(the_spike_of_a_thread_that_has_ended_goes_back)
{
    size_t before = bytes_in_use();
    arc_release(join_thread(start_thread(make_a_spike, NULL)));
    ck_assert_uint_lt(bytes_in_use(), before + 4 * MIB);
}
END_TEST

/* The order in which a hash table would let go: the last pages to empty lie far apart. */
START_TEST(a_spike_released_in_random_order_goes_back)
{
    enum {
        COUNT = SPIKE / 5
    };
    static Node *nodes[COUNT];
    size_t before = bytes_in_use();
    uint64_t random = 1;
    for (size_t i = 0; i < COUNT; i++) {
        size_t other = next_random(&random) % (i + 1);
        nodes[i] = nodes[other];
        nodes[other] = new_list(1, false);
    }
    for (size_t i = 0; i < COUNT; i++)
        arc_release(nodes[i]);
    ck_assert_uint_lt(bytes_in_use(), before + 4 * MIB);
}
END_TEST

enum {
    QUEUE = 64,
    BATCHES = 40000
};

static Node *queue[QUEUE];
static sem_t filled, vacant;

static void *consume(void *unused) {
    for (size_t i = 0; i < BATCHES; i++) {
        sem_wait(&filled);
        arc_release(queue[i % QUEUE]);
        sem_post(&vacant);
    }
    return unused;
}

/* 120 MiB of nodes and 60 MiB of registry entries pass through a queue that holds 0.3 MiB. */
START_TEST(a_producer_and_a_consumer_hold_flat_memory)
{
    size_t before = bytes_in_use();
    sem_init(&filled, 0, 0);
    sem_init(&vacant, 0, QUEUE);
    pthread_t consumer = start_thread(consume, NULL);
    for (size_t i = 0; i < BATCHES; i++) {
        sem_wait(&vacant);
        queue[i % QUEUE] = arc_publish(new_list(100, true));
        sem_post(&filled);
        if (i % 1000 == 999)
            ck_assert_uint_lt(bytes_in_use(), before + 6 * MIB);
    }
    join_thread(consumer);
    ck_assert_int_eq(live_nodes(), 0);
}
END_TEST

/* Leaves one node behind, in a page that is otherwise empty. */
static void *live_briefly(void *survivors) {
    (void)arc_defer_begin();
    for (size_t size = sizeof(Node); size < 2000; size *= 3)
        arc_release(counted(arc_alloc(&Node_arc_type, size)));
    arc_release(new_list(300, true));
    Node *survivor = new_list(1, false);
    survivor->next = survivors;
    return survivor;
}

START_TEST(ten_thousand_short_lived_threads_hold_flat_memory)
{
    size_t before = bytes_in_use();
    Node *survivors = NULL;
    for (int i = 0; i < 10000; i++)
        survivors = join_thread(start_thread(live_briefly, survivors));
    ck_assert_int_eq(live_nodes(), 10000);
    ck_assert_uint_lt(bytes_in_use(), before + 4 * MIB);
    arc_release(survivors);
}
END_TEST

SUITE("memory returns", a_released_spike_goes_back,
      a_spike_that_another_thread_releases_goes_back_while_its_maker_is_idle,
      the_spike_of_a_thread_that_has_ended_goes_back, a_spike_released_in_random_order_goes_back,
      a_producer_and_a_consumer_hold_flat_memory, ten_thousand_short_lived_threads_hold_flat_memory)
