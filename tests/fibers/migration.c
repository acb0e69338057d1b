/* Fibers that move between threads. On aarch64 a compiler keeps the thread pointer across a call
 * unless the inline code stops it. */
#include "yielding.h"

#include <sys/mman.h>

enum {
    FIBERS = 8,
    THREADS = 3,
    THREAD_STACK = 1 << 20
};

typedef struct Node {
    arc_header arc;
    struct Node *next;
    arc_weak previous;
    const void *maker;
} Node;
static ARC_TYPE(Node, ARC_FIELDS(ARC_STRONG(Node, next), ARC_WEAK(Node, previous)));

/* All inline, and no object lives across a yield. */
static void make_lists(void *rounds) {
    for (uintptr_t left = (uintptr_t)rounds; left > 0; left--) {
        Node *list = NULL;
        for (int i = 0; i < 200; i++) {
            Node *node = arc_new(Node);
            node->maker = &rounds;
            node->next = list;
            if (list)
                arc_weak_store(list, previous, node);
            list = node;
        }
        int length = 0;
        for (const Node *node = list; node; node = node->next)
            REQUIRE(node->maker == &rounds && ++length <= 200);
        REQUIRE(length == 200);
        arc_release(list);
        fiber_yield();
    }
}

static void *resume_once(void *one) {
    return fiber_resume(one) ? one : NULL;
}

/* Each turn has a new thread. Its thread-local state lies in its stack, which is then made
 * unreadable, so any use of an old thread's state crashes. */
static void finish_on_threads_that_end(fiber *one) {
    for (void *result = one; result;) {
        void *stack =
            mmap(NULL, THREAD_STACK, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        pthread_attr_t attributes;
        pthread_t thread;
        pthread_attr_init(&attributes);
        REQUIRE(stack != MAP_FAILED && !pthread_attr_setstack(&attributes, stack, THREAD_STACK));
        REQUIRE(pthread_create(&thread, &attributes, resume_once, one) == 0);
        result = join_thread(thread);
        pthread_attr_destroy(&attributes);
        REQUIRE(mmap(stack, THREAD_STACK, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
                     0) == stack);
    }
}

START_TEST(a_fiber_uses_nothing_of_the_thread_that_it_left)
{ finish_on_threads_that_end(fiber_new(make_lists, (void *)20, false)); }
END_TEST

/* Deep enough for each way of dying: by recursion, by a walk, caught, and in a drain. */
static void die_in_every_way(void *unused) {
    (void)unused;
    size_t tally = 0;
    uint64_t seed = 5;
    arc_release(new_random_tree(&tally, 150, &seed));
    arc_release(new_clear_chain(&tally, 100, IN_CLEAR));
    REQUIRE(tally == 0);
    arc_region *region = arc_region_begin(0);
    arc_defer_scope scope = arc_defer_begin();
    arc_release(new_random_tree(&tally, 30, &seed));
    Node *node = arc_region_new(region, Node);
    node->next = (Node *)new_random_tree(&tally, 30, &seed);
    arc_release(node);
    fiber_yield();
    arc_defer_end(scope);
    arc_region_end(region);
    REQUIRE(tally == 0);
}

START_TEST(with_a_context_a_fiber_may_move_inside_a_hook_a_scope_or_a_region)
{ finish_on_threads_that_end(fiber_new(die_in_every_way, NULL, true)); }
END_TEST

static struct {
    pthread_mutex_t lock;
    fiber *waiting[FIBERS];
    size_t head, tail;
} queue = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* Queues one fiber, unless it is NULL, and takes the one that has waited longest, if any. */
static fiber *exchange(fiber *yielded) {
    pthread_mutex_lock(&queue.lock);
    if (yielded)
        queue.waiting[queue.tail++ % FIBERS] = yielded;
    fiber *next = queue.head < queue.tail ? queue.waiting[queue.head++ % FIBERS] : NULL;
    pthread_mutex_unlock(&queue.lock);
    return next;
}

static void *schedule(void *unused) {
    for (fiber *next = exchange(NULL); next;)
        next = exchange(resume_once(next));
    return unused;
}

START_TEST(threads_may_take_fibers_from_one_queue)
{
    pthread_t threads[THREADS];
    for (size_t i = 0; i < FIBERS; i++)
        queue.waiting[queue.tail++] =
            i % 2 ? fiber_new(make_lists, (void *)(500 + scaled(2000)), false)
                  : fiber_new(release_random_trees, (void *)(i + 1), true);
    for (size_t i = 0; i < THREADS; i++)
        threads[i] = start_thread(schedule, NULL);
    for (size_t i = 0; i < THREADS; i++)
        join_thread(threads[i]);
    ck_assert_uint_eq(queue.head, queue.tail);
}
END_TEST

SUITE("fibers: migration", a_fiber_uses_nothing_of_the_thread_that_it_left,
      with_a_context_a_fiber_may_move_inside_a_hook_a_scope_or_a_region,
      threads_may_take_fibers_from_one_queue)
