/* The analysis while other threads run. */
#include "things.h"

#include <sched.h>
#include <semaphore.h>

static sem_t ready;
static sem_t dismissed;

static void *idle(void *unused) {
    sem_post(&ready);
    sem_wait(&dismissed);
    return unused;
}

/* The body ends in `idle`, or posts `ready` and watches `stopping`. */
static pthread_t start_and_await(void *(*body)(void *)) {
    sem_init(&ready, 0, 0);
    pthread_t thread = start_thread(body, NULL);
    sem_wait(&ready);
    return thread;
}

static pthread_t start_idle(void *(*body)(void *)) {
    sem_init(&dismissed, 0, 0);
    return start_and_await(body);
}

static void dismiss(pthread_t thread) {
    sem_post(&dismissed);
    join_thread(thread);
}

START_TEST(an_idle_thread_hides_no_cycle_and_no_missing_release_of_this_one)
{
    pthread_t thread = start_idle(idle);
    abandon(arc_publish(make_ring(3)));
    ARC_AUTO Box *mine = arc_new(Box);
    assert_classes(0, .cycle = 3, .outstanding = 1);
    dismiss(thread);
}

static void *leak_and_idle(void *unused) {
    Node *ring = make_ring(2);
    arc_release(ring);
    ARC_AUTO Leaf *in_use = arc_new(Leaf);
    idle(NULL);
    arc_teardown(ring);
    return unused;
}

START_TEST(another_threads_private_cycle_is_found_and_what_it_holds_is_outstanding)
{
    pthread_t thread = start_idle(leak_and_idle);
    assert_classes(0, .cycle = 2, .outstanding = 1);
    dismiss(thread);
}

START_TEST(a_shared_flexible_array_in_the_programs_storage_is_read)
{
    static _Alignas(16) void *storage[8];
    pthread_t thread = start_idle(idle);
    Tuple *tuple = arc_init(storage, &Tuple_arc_type);
    tuple->length = 2;
    tuple->items[0] = arc_new(Leaf);
    tuple->items[1] = arc_retain(tuple);
    abandon(arc_publish(tuple));
    ARC_AUTO Leaf *mine = arc_new(Leaf);
    assert_classes(0, .cycle = 1, .held_by_cycle = 1, .outstanding = 1);
    dismiss(thread);
    assert_classes(0, .cycle = 1, .held_by_cycle = 1, .outstanding = 1);
}

START_TEST(shared_hooks_are_read_with_or_without_quiescent)
{
    pthread_t thread = start_idle(idle);
    Box *box = arc_new(Box);
    box->item = arc_retain(box);
    abandon(arc_publish(box));
    ARC_AUTO Leaf *mine = arc_new(Leaf);
    assert_classes(0, .cycle = 1, .outstanding = 1);
    arc_diag_counts counts;
    ck_assert_int_eq(arc_diag_check(&(arc_diag_options){.quiescent = true}, &counts),
                     ARC_DIAG_LEAKS);
    ck_assert(counts.cycle == 1 && counts.outstanding == 1 && counts.unexamined == 0);
    dismiss(thread);
    assert_classes(0, .cycle = 1, .outstanding = 1);
}

static bool stopping, has_run;
static arc_atomic mailbox;

static bool goes_on(void) {
    __atomic_store_n(&has_run, true, __ATOMIC_RELAXED);
    return !__atomic_load_n(&stopping, __ATOMIC_RELAXED);
}

/* Keeps a live ring, and moves one of its edges between two fields with no call into the runtime.
 * Half of the time the edge is in both, and the counts then look like those of a leak. */
static void *shuffle(void *unused) {
    Node *ring = make_ring(2);
    volatile Node *other = ring->left;
    sem_post(&ready);
    while (goes_on()) {
        other->right = other->left;
        other->left = NULL;
        other->left = other->right;
        other->right = NULL;
    }
    arc_teardown(ring);
    arc_release(ring);
    return unused;
}

static void change_at_random(Node *slots[4], List *list, uint64_t *seed) {
    Node **a = &slots[next_random(seed) % 4];
    Node *b = slots[next_random(seed) % 4];
    switch (next_random(seed) % 6) {
    case 0:
        arc_teardown(*a);
        arc_release(*a);
        *a = make_ring(1 + next_random(seed) % 4);
        break;
    case 1:
        arc_store(*a, right, b);
        break;
    case 2:
        arc_store_move(*a, right, arc_take(&b->right));
        break;
    case 3:
        list_add_move(list, arc_new(Box));
        break;
    case 4:
        arc_publish(*a);
        break;
    default: {
        ARC_AUTO Box *letter = arc_new(Box);
        letter->item = arc_new(Leaf);
        arc_atomic_store(&mailbox, letter);
    }
    }
}

/* Makes, changes, publishes, hands over and frees objects, cycles too, and leaks none. */
static void *churn(void *unused) {
    static uint64_t workers;
    uint64_t seed = __atomic_add_fetch(&workers, 1, __ATOMIC_RELAXED);
    sem_post(&ready);
    while (goes_on()) {
        ARC_AUTO List *list = arc_new(List);
        Node *slots[4] = {make_ring(1), make_ring(2), make_ring(3), make_ring(4)};
        for (int i = 0; i < 100; i++)
            change_at_random(slots, list, &seed);
        for (size_t i = 0; i < 4; i++) {
            arc_teardown(slots[i]);
            arc_release(slots[i]);
        }
    }
    return unused;
}

static void check_while(void *(*body)(void *), size_t workers, size_t planted, size_t checks) {
    pthread_t threads[3];
    for (size_t i = 0; i < workers; i++)
        threads[i] = start_and_await(body);
    while (checks--) {
        arc_diag_counts counts;
        arc_diag_result result = arc_diag_check(NULL, &counts);
        ck_assert_int_eq(result, planted ? ARC_DIAG_LEAKS : ARC_DIAG_CLEAN);
        ck_assert_uint_eq(counts.cycle + counts.held_by_cycle, planted);
        /* The next check is to find the workers somewhere else. */
        __atomic_store_n(&has_run, false, __ATOMIC_RELAXED);
        while (!__atomic_load_n(&has_run, __ATOMIC_RELAXED))
            sched_yield();
    }
    ck_assert_lacks(report(), "misuse");
    __atomic_store_n(&stopping, true, __ATOMIC_RELAXED);
    for (size_t i = 0; i < workers; i++)
        join_thread(threads[i]);
    arc_atomic_store(&mailbox, NULL);
    assert_classes(0, .cycle = planted);
}

START_TEST(an_edge_that_is_being_moved_invents_no_cycle)
{ check_while(shuffle, 1, 0, scaled(30)); }

START_TEST(busy_workers_invent_no_cycle)
{ check_while(churn, 3, 0, scaled(60)); }

START_TEST(busy_workers_hide_no_planted_cycle)
{
    abandon(arc_publish(make_ring(3)));
    abandon(make_ring(2));
    check_while(churn, 2, 5, scaled(3));
}

SUITE("threads", an_idle_thread_hides_no_cycle_and_no_missing_release_of_this_one,
      another_threads_private_cycle_is_found_and_what_it_holds_is_outstanding,
      a_shared_flexible_array_in_the_programs_storage_is_read,
      shared_hooks_are_read_with_or_without_quiescent, an_edge_that_is_being_moved_invents_no_cycle,
      busy_workers_invent_no_cycle, busy_workers_hide_no_planted_cycle)
