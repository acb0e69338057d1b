/* What threads track apart must add up: the order of births, the live set and the quarantine. */
#include "things.h"

#include <semaphore.h>

enum {
    THREADS = 4,
    MIB = 1 << 20
};

static bool stopping;

static void *churn(void *unused) {
    while (!__atomic_load_n(&stopping, __ATOMIC_RELAXED)) {
        ARC_LOCAL(Node, local);
        Box *box = local->left = arc_new(Box);
        box->item = arc_resize_move(arc_new_flex(Tuple, items, 1), items, 40);
    }
    return unused;
}

static size_t census_of(const char *type, uint64_t since) {
    arc_diag_usage rows[8];
    for (ptrdiff_t i = arc_diag_census(since, rows, 8); i-- > 0;)
        if (strcmp(rows[i].type, type) == 0)
            return rows[i].objects;
    return 0;
}

static pthread_barrier_t barrier;

static void *make_one_in_each_round(void *unused) {
    for (int round = 0; round < 50; round++) {
        for (int i = 0; i < 1000; i++)
            arc_release(arc_new(Box));
        ARC_AUTO Leaf *before = arc_new(Leaf);
        pthread_barrier_wait(&barrier);
        pthread_barrier_wait(&barrier);
        ARC_AUTO Leaf *after = arc_new(Leaf);
        pthread_barrier_wait(&barrier);
        pthread_barrier_wait(&barrier);
    }
    return unused;
}

START_TEST(a_checkpoint_divides_the_births_of_every_thread_while_others_churn)
{
    pthread_t threads[THREADS];
    pthread_t churner = start_thread(churn, NULL);
    pthread_barrier_init(&barrier, NULL, THREADS + 1);
    for (size_t i = 0; i < THREADS; i++)
        threads[i] = start_thread(make_one_in_each_round, NULL);
    for (int round = 0; round < 50; round++) {
        pthread_barrier_wait(&barrier);
        uint64_t start = arc_diag_checkpoint();
        ck_assert_uint_eq(census_of("Leaf", start), 0);
        pthread_barrier_wait(&barrier);
        pthread_barrier_wait(&barrier);
        ck_assert_uint_eq(census_of("Leaf", start), THREADS);
        ck_assert_uint_eq(census_of("Leaf", 0), (size_t)2 * THREADS);
        pthread_barrier_wait(&barrier);
    }
    for (size_t i = 0; i < THREADS; i++)
        join_thread(threads[i]);
    __atomic_store_n(&stopping, true, __ATOMIC_RELAXED);
    join_thread(churner);
}

static void *make_the_parent(void *unused) {
    (void)unused;
    return arc_new(Node);
}

/* This thread has serial numbers in hand that are older than the other thread's. */
START_TEST(the_older_object_is_known_across_threads)
{
    arc_release(arc_new(Leaf));
    Node *parent = join_thread(start_thread(make_the_parent, NULL));
    Node *child = parent->left = arc_new(Node);
    child->right = arc_retain(parent);
    abandon(parent);
    ck_assert_contains(report(), ".right             hint: points back to an older object");
}

static void *release_and_stay(void *object) {
    arc_release(object);
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return NULL;
}

static size_t later_deaths;

static void use_what_another_thread_destroyed(void) {
    Node *node = arc_publish(arc_new(Node));
    pthread_barrier_init(&barrier, NULL, 2);
    start_thread(release_and_stay, node);
    pthread_barrier_wait(&barrier);
    for (size_t i = 0; i < later_deaths; i++)
        arc_release(arc_new(Node));
    (void)arc_retain(node);
}

static void use_after_many_deaths(void) {
    for (size_t i = 0; i < 100000; i++)
        arc_release(arc_new(Node));
    Node *node = arc_new(Node);
    arc_release(node);
    for (size_t i = 0; i < 65000; i++)
        arc_release(arc_new(Node));
    (void)arc_retain(node);
}

START_TEST(a_use_after_death_is_explained_whichever_thread_has_the_grave)
{
    for (later_deaths = 0; later_deaths <= 1000; later_deaths += 1000)
        ck_assert_contains(
            expect_fault(use_what_another_thread_destroyed, ARC_FAULT_USE_AFTER_DEATH, "dead Node"),
            "died in release_and_stay");
    expect_fault(use_after_many_deaths, ARC_FAULT_USE_AFTER_DEATH, "dead Node");
}

static size_t resident_bytes(void) {
    char line[128];
    FILE *file = fopen("/proc/self/statm", "re");
    ck_assert(file && fgets(line, sizeof line, file));
    (void)fclose(file);
    return strtoul(strchr(line, ' '), NULL, 10) * 4096;
}

static void *destroy_much_and_stay(void *unused) {
    for (int i = 0; i < 20000; i++)
        arc_release(arc_alloc(&Leaf_arc_type, 1900));
    return release_and_stay(unused);
}

START_TEST(the_quarantine_is_bounded_for_all_threads_together_and_a_trim_empties_it)
{
    pthread_t threads[2 * THREADS];
    size_t before = resident_bytes();
    pthread_barrier_init(&barrier, NULL, 2 * THREADS + 1);
    for (size_t i = 0; i < (size_t)2 * THREADS; i++)
        threads[i] = start_thread(destroy_much_and_stay, NULL);
    pthread_barrier_wait(&barrier);
    ck_assert_uint_gt(resident_bytes(), before + (size_t)24 * MIB);
    ck_assert_uint_lt(resident_bytes(), before + (size_t)64 * MIB);
    arc_heap_trim();
    ck_assert_uint_lt(resident_bytes(), before + (size_t)16 * MIB);
    pthread_barrier_wait(&barrier);
    for (size_t i = 0; i < (size_t)2 * THREADS; i++)
        join_thread(threads[i]);
}

START_TEST(ended_threads_and_contexts_leave_no_memory_behind)
{
    size_t before = resident_bytes();
    for (int i = 0; i < 2000; i++)
        arc_release(join_thread(start_thread(make_the_parent, NULL)));
    for (int i = 0; i < 200000; i++) {
        arc_context *context = arc_context_new();
        arc_context_switch(context);
        arc_release(arc_new(Box));
        arc_context_switch(NULL);
        arc_context_free(context);
    }
    ck_assert_uint_lt(resident_bytes(), before + (size_t)12 * MIB);
}

/* The old storage is past the largest size that comes from a page, and the new object is not. */
START_TEST(reused_storage_goes_back_whole)
{
    static const arc_type wide = {.name = "Wide", .size = 1500};
    arc_reuse token = arc_release_for_reuse(arc_alloc(&wide, 2900));
    const void *storage = token.storage;
    void *object = arc_alloc_reusing(&wide, wide.size, token);
    ck_assert_ptr_eq(object, storage);
    arc_release(object);
    arc_heap_trim();
    ck_assert_uint_eq(arc_heap_stats().live, 0);
}

typedef struct Class {
    arc_header arc;
    arc_type type;
    char name[24];
} Class;

static ARC_TYPE(Class, .flags = ARC_TYPE_SHARED);

static Node *new_instance_of_new_class(const char *stem, int number) {
    ARC_AUTO Class *made = arc_new(Class);
    (void)snprintf(made->name, sizeof made->name, "%s%d", stem, number);
    made->type = (arc_type){.name = made->name, .size = sizeof(Node), .owner = made};
    arc_type_prepare(&made->type);
    return arc_alloc(&made->type, sizeof(Node));
}

static void use_classes(int count) {
    static int made; /* atomic */
    for (int i = 0; i < count; i++) {
        int number = __atomic_fetch_add(&made, 1, __ATOMIC_RELAXED);
        arc_release(new_instance_of_new_class("Shape", number));
    }
}

START_TEST(dead_classes_leave_no_memory_behind_and_what_is_needed_keeps_its_name)
{
    ARC_AUTO Node *live = new_instance_of_new_class("Live", 1);
    Node *holder = new_instance_of_new_class("Holder", 2);
    ARC_AUTO Leaf *leaf = arc_new(Leaf);
    arc_store_move(holder, left, leaf);
    arc_release(holder);
    use_classes(80000);
    size_t before = resident_bytes();
    use_classes(80000);
    ck_assert_uint_lt(resident_bytes(), before + (size_t)8 * MIB);
    const char *text = report();
    ck_assert_contains(text, "Live1@");
    ck_assert_contains(text, "of Holder2, which is missing");
}

static void use_after_many_classes(void) {
    Node *dead = new_instance_of_new_class("Dead", 3);
    arc_release(dead);
    use_classes(5000);
    (void)arc_retain(dead);
}

START_TEST(a_grave_keeps_the_name_of_its_class)
{ expect_fault(use_after_many_classes, ARC_FAULT_USE_AFTER_DEATH, "a dead Dead3:"); }

static void *keep_some_of_many_classes(void *unused) {
    Node *last = NULL;
    for (int i = 0; i < 50; i++) {
        Node *kept = new_instance_of_new_class("Kept", 4);
        kept->left = last;
        last = kept;
        use_classes(500);
    }
    (void)unused;
    return last;
}

START_TEST(classes_are_forgotten_while_other_threads_make_them)
{
    pthread_t threads[THREADS];
    Node *kept[THREADS];
    uint64_t since = arc_diag_checkpoint();
    for (size_t i = 0; i < THREADS; i++)
        threads[i] = start_thread(keep_some_of_many_classes, NULL);
    for (size_t i = 0; i < THREADS; i++)
        kept[i] = join_thread(threads[i]);
    ck_assert_uint_eq(census_of("Kept4", since), (size_t)50 * THREADS);
    for (size_t i = 0; i < THREADS; i++) {
        for (Node *next = kept[i], *node = NULL; (node = next); arc_release(node))
            next = node->left;
    }
}

SUITE("tracking", a_checkpoint_divides_the_births_of_every_thread_while_others_churn,
      the_older_object_is_known_across_threads,
      a_use_after_death_is_explained_whichever_thread_has_the_grave,
      the_quarantine_is_bounded_for_all_threads_together_and_a_trim_empties_it,
      ended_threads_and_contexts_leave_no_memory_behind, reused_storage_goes_back_whole,
      dead_classes_leave_no_memory_behind_and_what_is_needed_keeps_its_name,
      a_grave_keeps_the_name_of_its_class, classes_are_forgotten_while_other_threads_make_them)
