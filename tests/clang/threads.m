/* Managed code on several threads. ARC_CLANG_ROUNDS makes the runs longer. */
#include "clang/model.h"

enum {
    THREADS = 4
};

static size_t rounds(void) {
    const char *setting = getenv("ARC_CLANG_ROUNDS");
    return setting ? strtoul(setting, NULL, 10) : 500;
}

static void *run_block(void *owned) {
    ((Action)arc_import_move(owned))();
    return NULL;
}

static void on_threads(Action action) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        threads[i] = start_thread(run_block, arc_export(action));
    for (int i = 0; i < THREADS; i++)
        join_thread(threads[i]);
}

START_TEST(threads_may_load_copy_and_store_one_weak_variable)
{
    __block __weak Node *slot;
    on_threads(^{
      for (size_t i = rounds(); i > 0; i--) {
          Node *mine = node_new(0);
          mine->child = node_new(0);
          slot = mine;
          __weak Node *copy = slot;
          Node *seen = copy;
          if (seen && !same(seen)->child)
              abort();
      }
    });
    ck_assert(!slot);
    ck_assert_uint_eq(death_count(), rounds() * THREADS * 2);
}
END_TEST

START_TEST(threads_may_copy_blocks_that_share_captures_and_a_variable)
{
    __block size_t total = 0;
    {
        Node *shared = node_new('s');
        on_threads(^{
          for (size_t i = rounds(); i > 0; i--) {
              Node *mine = node_new(0);
              mine->child = shared;
              mine->action = ^{
                __atomic_add_fetch(&total, shared->id == 's', __ATOMIC_RELAXED);
              };
              same(mine)->action();
          }
        });
    }
    ck_assert_uint_eq(total, THREADS * rounds());
    ck_assert_str_eq(deaths, "s");
}
END_TEST

START_TEST(threads_may_be_the_first_to_observe_a_constant_block)
{
    Node *node = node_new(0);
    on_threads(^{
      node->weak_action = kept(^{
        note_death(0);
      });
      node->weak_action();
    });
    ck_assert_uint_eq(death_count(), THREADS);
    same(node);
}
END_TEST

static void autorelease_another(Node *self) {
    (void)self;
    __autoreleasing Node *node = node_new(0);
    use((__bridge void *)node);
}

static Node *make_result(void) {
    Node *node = node_new(0);
    node->at_death = autorelease_another;
    return node;
}

static void autorelease_late(void *unused) {
    (void)unused;
    call_without_arc(make_result);
}

START_TEST(a_thread_drains_its_pool_when_it_ends_even_from_a_key_destructor)
{
    pthread_key_t key;
    @autoreleasepool {
        autorelease_late(NULL); /* the adapter's key now comes before this test's */
    }
    ck_assert_int_eq(pthread_key_create(&key, autorelease_late), 0);
    on_threads(^{
      pthread_setspecific(key, deaths);
      for (int i = 0; i < 100; i++)
          autorelease_late(NULL);
    });
    ck_assert_uint_eq(death_count(), 2 + 2 * 101 * THREADS);
}
END_TEST

static pthread_barrier_t barrier;

static void *idle(void *unused) {
    pthread_barrier_wait(&barrier);
    return unused;
}

static __attribute__((noinline)) void leak_a_cycle(__weak Node **observer) {
    Node *owner = node_new('a');
    owner->action = kept(^{
      note_death(owner->id);
    });
    *observer = owner;
}

START_TEST(a_cycle_is_found_beside_a_running_thread)
{
    __weak Node *observer;
    leak_a_cycle(&observer);
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_t thread = start_thread(idle, NULL);
    arc_diag_counts running = {0}, quiescent = {0};
    arc_diag_check(NULL, &running);
    arc_diag_check(&(arc_diag_options){.quiescent = true}, &quiescent);
    pthread_barrier_wait(&barrier);
    join_thread(thread);
    ck_assert_uint_eq(running.cycle, arc_diag_enabled() ? 2 : 0);
    ck_assert_uint_eq(quiescent.cycle, arc_diag_enabled() ? 2 : 0);
    same(observer)->action = NULL;
}
END_TEST

TESTS(a_cycle_is_found_beside_a_running_thread, threads_may_load_copy_and_store_one_weak_variable,
      threads_may_copy_blocks_that_share_captures_and_a_variable,
      threads_may_be_the_first_to_observe_a_constant_block,
      a_thread_drains_its_pool_when_it_ends_even_from_a_key_destructor)
