/* Free memory goes back to the system, by the kernel's count of what is resident. The suite is
 * built twice: with pages from the kernel, and from jemalloc. */
#include "counted.h"

#include "support/support.h"

#include <semaphore.h>
#include <sys/resource.h>
#include <unistd.h>

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

enum {
    SPIKE = 2000000
};

static size_t kernel_says(const char *key) {
    char line[128];
    size_t kib = SIZE_MAX;
    FILE *file = fopen("/proc/self/smaps_rollup", "r");
    ck_assert_ptr_nonnull(file);
    while (fgets(line, sizeof line, file))
        if (strncmp(line, key, strlen(key)) == 0)
            kib = strtoul(line + strlen(key), NULL, 10);
    (void)fclose(file);
    ck_assert_uint_ne(kib, SIZE_MAX);
    return kib * KIB;
}

static size_t resident(void) {
    return kernel_says("Anonymous:");
}

static long page_faults(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_minflt;
}

/* About `bytes` of touched objects of one size, in a list. */
static Node *fill(size_t bytes, size_t size) {
    Node *list = NULL;
    for (size_t i = 0; i < bytes / size; i++) {
        Node *node = counted(arc_alloc(&Node_arc_type, size));
        memset(node + 1, 1, size - sizeof *node);
        node->next = list;
        list = node;
    }
    return list;
}

static void *make_a_spike(void *unused) {
    (void)unused;
    Node *list = arc_publish(new_list(SPIKE, true));
    ck_assert_uint_gt(resident(), SPIKE * (sizeof(Node) + sizeof(arc_impl_entry)));
    return list;
}

static void *release(void *object) {
    arc_release(object);
    return NULL;
}

START_TEST(a_first_spike_goes_back_with_its_registry_entries)
{
    size_t before = resident();
    arc_release(make_a_spike(NULL));
    ck_assert_uint_lt(resident(), before + 4 * MIB);
}
END_TEST

START_TEST(a_first_spike_of_any_size_goes_back)
{
    size_t before = resident();
    for (size_t size = 100; size < 20 * MIB; size *= 7) {
        arc_heap_trim();
        arc_release(fill(48 * MIB, size));
        ck_assert_uint_lt(resident(), before + 4 * MIB);
    }
}
END_TEST

START_TEST(a_spike_goes_back_whichever_thread_releases_it_and_whichever_has_ended)
{
    size_t before = resident();
    join_thread(start_thread(release, make_a_spike(NULL)));
    ck_assert_uint_lt(resident(), before + 4 * MIB);
    arc_heap_trim();
    arc_release(join_thread(start_thread(make_a_spike, NULL)));
    ck_assert_uint_lt(resident(), before + 4 * MIB);
}
END_TEST

START_TEST(a_spike_goes_back_as_it_is_drained)
{
    size_t before = resident();
    arc_defer_scope scope = arc_defer_begin();
    arc_release(fill(64 * MIB, 256));
    while (arc_defer_drain(1000))
        continue;
    ck_assert_uint_lt(resident(), before + 4 * MIB);
    arc_defer_end(scope);
}
END_TEST

static Node *nodes[SPIKE];

static size_t resident_with_the_table(void) {
    memset(nodes, 0xFF, sizeof nodes);
    return resident();
}

/* The order in which a hash table would let go: the last pages to empty lie far apart. */
START_TEST(a_spike_released_in_random_order_goes_back)
{
    size_t before = resident_with_the_table();
    uint64_t random = 1;
    for (size_t i = 0; i < SPIKE; i++) {
        size_t other = next_random(&random) % (i + 1);
        nodes[i] = nodes[other];
        (void)arc_weak_make(nodes[other] = new_list(1, false));
    }
    for (size_t i = 0; i < SPIKE; i++)
        arc_release(nodes[i]);
    ck_assert_uint_lt(resident(), before + 6 * MIB);
}
END_TEST

/* Each page of the heap keeps a survivor, so only the free system pages inside them can go. */
START_TEST(scattered_survivors_keep_little_more_than_their_own_pages)
{
    size_t before = resident_with_the_table();
    for (size_t i = 0; i < SPIKE; i++)
        nodes[i] = new_list(1, false);
    for (size_t i = 0; i < SPIKE; i++)
        if (i % 1000)
            arc_release(arc_take(&nodes[i]));
    ck_assert_uint_lt(resident(), before + (size_t)SPIKE / 1000 * 8 * KIB + 3 * MIB);
    for (size_t i = 0; i < SPIKE; i++)
        nodes[i] = nodes[i] ? nodes[i] : new_list(1, false);
    ck_assert_uint_lt(resident(), before + SPIKE * sizeof(Node) + 4 * MIB);
    for (size_t i = 0; i < SPIKE; i++)
        arc_release(nodes[i]);
    ck_assert_int_eq(live_nodes(), 0);
}
END_TEST

START_TEST(a_loop_takes_no_faults_from_its_third_round_and_a_trim_takes_all_back)
{
    size_t before = resident();
    for (size_t size = sizeof(Node); size < 20 * MIB; size *= 20) {
        long faults[4];
        for (size_t round = 0; round < 4; round++) {
            long start = page_faults();
            arc_release(size == sizeof(Node) ? new_list(SPIKE / 2, true) : fill(24 * MIB, size));
            faults[round] = page_faults() - start;
        }
        ck_assert_int_lt(faults[2] + faults[3], faults[0] / 10);
        ck_assert_uint_gt(resident(), before + 16 * MIB);
        arc_heap_trim();
        ck_assert_uint_lt(resident(), before + 2 * MIB);
    }
}
END_TEST

START_TEST(what_a_loop_keeps_is_offered_to_the_kernel_and_goes_back_on_later_activity)
{
    size_t before = resident();
    for (size_t round = 0; round < 3; round++)
        arc_release(new_list((size_t)2 * SPIKE, true));
    ck_assert_uint_gt(kernel_says("LazyFree:"), 64 * MIB);
    for (int waited = 0; waited < 100 && resident() > before + 4 * MIB; waited++) {
        usleep(100000);
        for (int i = 0; i < 50; i++)
            arc_release(new_list(1, false));
    }
    ck_assert_uint_lt(resident(), before + 4 * MIB);
}
END_TEST

START_TEST(what_is_kept_for_one_size_makes_way_for_another)
{
    size_t before = resident();
    for (size_t round = 0; round < 3; round++)
        arc_release(fill(64 * MIB, 512));
    ARC_AUTO Node *others = fill(64 * MIB, 9000);
    ck_assert_uint_lt(resident(), before + 80 * MIB);
}
END_TEST

enum {
    QUEUE = 64,
    BATCHES = 20000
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

/* The producer evicts at random from a table, so the consumer frees a little in every page. */
START_TEST(a_thread_that_only_releases_strands_nothing)
{
    enum {
        ENTRIES = 100000,
        SIZE = 256
    };
    uint64_t random = 1;
    for (size_t i = 0; i < ENTRIES; i++)
        nodes[i] = fill(SIZE, SIZE);
    size_t before = resident();
    sem_init(&filled, 0, 0);
    sem_init(&vacant, 0, QUEUE);
    pthread_t consumer = start_thread(consume, NULL);
    for (size_t i = 0; i < BATCHES; i++) {
        Node *evicted = NULL;
        for (int k = 0; k < 50; k++) {
            Node **entry = &nodes[next_random(&random) % ENTRIES];
            (*entry)->next = evicted;
            evicted = *entry;
            *entry = fill(SIZE, SIZE);
        }
        sem_wait(&vacant);
        queue[i % QUEUE] = arc_publish(evicted);
        sem_post(&filled);
    }
    join_thread(consumer);
    ck_assert_uint_lt(resident(), before + 6 * MIB);
}
END_TEST

static void *use_every_size_and_sleep(void *unused) {
    for (size_t size = sizeof(Node); size < 40 * KIB; size += size < 512 ? 16 : size / 8)
        arc_release(fill(48 * KIB, size));
    sem_post(&filled);
    sem_wait(&vacant);
    return unused;
}

START_TEST(a_sleeping_thread_keeps_at_most_its_allowance)
{
    pthread_t threads[128];
    const size_t count = sizeof threads / sizeof *threads;
    size_t before = resident();
    sem_init(&filled, 0, 0);
    sem_init(&vacant, 0, 0);
    for (size_t i = 0; i < count; i++) {
        threads[i] = start_thread(use_every_size_and_sleep, NULL);
        sem_wait(&filled);
    }
    ck_assert_uint_le(arc_heap_stats().live, count * 256 * KIB);
    ck_assert_uint_lt(resident(), before + count * 256 * KIB + 8 * MIB);
    for (size_t i = 0; i < count; i++)
        sem_post(&vacant);
    for (size_t i = 0; i < count; i++)
        join_thread(threads[i]);
    ck_assert_uint_eq(arc_heap_stats().live, 0);
}
END_TEST

/* Leaves one node behind, in a page that is otherwise empty. */
static void *live_briefly(void *survivors) {
    (void)arc_defer_begin();
    for (size_t size = sizeof(Node); size < 20000; size *= 3)
        arc_release(counted(arc_alloc(&Node_arc_type, size)));
    arc_release(new_list(300, true));
    Node *survivor = new_list(1, false);
    survivor->next = survivors;
    return survivor;
}

START_TEST(thousands_of_short_lived_threads_hold_flat_memory)
{
    size_t before = resident();
    Node *survivors = NULL;
    for (int i = 0; i < 4000; i++)
        survivors = join_thread(start_thread(live_briefly, survivors));
    ck_assert_int_eq(live_nodes(), 4000);
    ck_assert_uint_lt(resident(), before + 4 * MIB);
    arc_release(survivors);
}
END_TEST

START_TEST(the_statistics_agree_with_the_kernel)
{
    size_t before = resident();
    for (size_t size = 48; size < 2 * MIB; size *= 11) {
        Node *list = fill(32 * MIB, size);
        ck_assert_double_eq_tol(arc_heap_stats().resident, resident() - before, 2 * MIB);
        arc_release(list);
        arc_heap_trim();
        ck_assert_uint_eq(arc_heap_stats().resident, 0);
    }
}
END_TEST

static void *round_of_large_blocks(void *faults) {
    long start = page_faults();
    arc_release(fill(16 * MIB, 4096));
    *(long *)faults = page_faults() - start;
    return NULL;
}

START_TEST(a_loop_whose_rounds_are_on_different_threads_stops_faulting_too)
{
    long faults[4];
    for (size_t round = 0; round < 4; round++)
        join_thread(start_thread(round_of_large_blocks, &faults[round]));
    ck_assert_int_lt(faults[2] + faults[3], faults[0] / 5);
}
END_TEST

START_TEST(huge_pages_are_asked_for_only_on_request)
{
    char mode[64] = "";
    FILE *file = fopen("/sys/kernel/mm/transparent_hugepage/enabled", "r");
    bool on_request = file && fgets(mode, sizeof mode, file) && strstr(mode, "[madvise]");
    if (file)
        (void)fclose(file);
    size_t before = resident();
    for (int asked = 0; asked < 2; asked++) {
        arc_heap_use_huge_pages(asked);
        Node *list = fill(32 * MIB, 256);
        ck_assert(!on_request || (kernel_says("AnonHugePages:") > 0) == asked);
        arc_release(list);
        arc_heap_trim();
        ck_assert_uint_lt(resident(), before + 4 * MIB);
    }
}
END_TEST

SUITE("memory returns", a_first_spike_goes_back_with_its_registry_entries,
      a_first_spike_of_any_size_goes_back,
      a_spike_goes_back_whichever_thread_releases_it_and_whichever_has_ended,
      a_spike_goes_back_as_it_is_drained, a_spike_released_in_random_order_goes_back,
      scattered_survivors_keep_little_more_than_their_own_pages,
      a_loop_takes_no_faults_from_its_third_round_and_a_trim_takes_all_back,
      what_a_loop_keeps_is_offered_to_the_kernel_and_goes_back_on_later_activity,
      what_is_kept_for_one_size_makes_way_for_another, a_thread_that_only_releases_strands_nothing,
      a_sleeping_thread_keeps_at_most_its_allowance,
      thousands_of_short_lived_threads_hold_flat_memory, the_statistics_agree_with_the_kernel,
      a_loop_whose_rounds_are_on_different_threads_stops_faulting_too,
      huge_pages_are_asked_for_only_on_request)
