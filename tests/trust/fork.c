/* fork at any moment: whatever the other threads were doing, the child can use the whole API, on
 * the same objects and slots. */
#include "counted.h"

#include "support/support.h"

#include <sys/wait.h>
#include <unistd.h>

static arc_atomic cell;
static arc_weak watch;
static Node *watched;
static bool stopping;

static void *load_the_watch(void *unused) {
    for (int i = 0; i < 100; i++)
        arc_release(arc_weak_load(&watch));
    return unused;
}

static void *use_the_cell(void *unused) {
    for (int i = 0; i < 100; i++)
        arc_release(arc_atomic_load(&cell));
    ARC_AUTO Node *list = new_list(3, true);
    arc_atomic_store(&cell, list);
    return unused;
}

/* Takes pages and registry entries from the common supply, and gives them back. */
static void *use_the_heap(void *unused) {
    static const arc_type wide = {.name = "Wide", .size = 8000};
    arc_defer_scope scope = arc_defer_begin();
    arc_release(new_list(600, true));
    arc_defer_end(scope);
    arc_region *region = arc_region_begin(ARC_REGION_CLOSED);
    for (int i = 0; i < 200; i++)
        arc_release(arc_region_alloc(region, &wide));
    arc_region_end(region);
    return unused;
}

static void *use_a_new_thread(void *unused) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, use_the_heap, NULL) != 0 || pthread_join(thread, NULL) != 0)
        abort();
    return unused;
}

typedef void *(*activity)(void *);
static activity activities[] = {load_the_watch, use_the_cell, use_the_heap, use_a_new_thread};

enum {
    ACTIVITIES = sizeof activities / sizeof *activities
};

static void *repeat(void *what) {
    while (!__atomic_load_n(&stopping, __ATOMIC_RELAXED))
        (*(activity *)what)(NULL);
    return NULL;
}

/* A child inherits no alarm, and one that deadlocks must not be left behind. */
static void limit_the_time(void) {
    (void)signal(SIGALRM, SIG_DFL);
    alarm(30);
}

static void fork_and_use_everything(void) {
    pid_t child = fork();
    if (child == 0) {
        limit_the_time();
        arc_atomic_store(&cell, NULL);
        long before = live_nodes();
        for (size_t i = 0; i < ACTIVITIES; i++)
            activities[i](NULL);
        arc_atomic_store(&cell, NULL);
        _exit(live_nodes() != before || arc_weak_load(&watch) != watched);
    }
    int status = 0;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_msg(status == 0, "the child ended with wait status %#x", (unsigned)status);
}

static void fork_beside(activity *what, size_t times) {
    stopping = false;
    pthread_t thread = start_thread(repeat, what);
    for (; times > 0; times--)
        fork_and_use_everything();
    __atomic_store_n(&stopping, true, __ATOMIC_RELAXED);
    join_thread(thread);
    arc_atomic_store(&cell, NULL);
}

START_TEST(a_child_works_whatever_another_thread_was_doing)
{
    watched = new_list(1, false);
    arc_weak_store_at(NULL, &watch, watched);
    for (size_t i = 0; i < ACTIVITIES; i++)
        fork_beside(&activities[i], scaled(100));
    arc_release(watched);
    ck_assert_int_eq(live_nodes(), 0);
}
END_TEST

START_TEST(a_child_works_when_another_thread_was_making_the_first_call)
{
    for (size_t left = scaled(40); left > 0; left--) {
        pid_t fresh = fork();
        if (fresh == 0) {
            fork_beside(&activities[2], 1);
            _exit(0);
        }
        int status = 0;
        ck_assert(waitpid(fresh, &status, 0) == fresh && status == 0);
    }
}
END_TEST

static void use_the_runtime_in_a_handler(void) {
    limit_the_time();
    use_the_heap(NULL);
    use_the_cell(NULL);
    arc_atomic_store(&cell, NULL);
}

static void register_handlers(void) {
    void (*handler)(void) = use_the_runtime_in_a_handler;
    ck_assert_int_eq(pthread_atfork(handler, handler, handler), 0);
}

/* Whether they were registered before the runtime's first use or after it. */
START_TEST(the_programs_fork_handlers_may_use_the_runtime)
{
    register_handlers();
    use_the_heap(NULL);
    register_handlers();
    fork_beside(&activities[1], scaled(60));
    ck_assert_int_eq(live_nodes(), 0);
}
END_TEST

static pthread_mutex_t programs_mutex = PTHREAD_MUTEX_INITIALIZER;

static void lock(void) {
    pthread_mutex_lock(&programs_mutex);
}

static void unlock(void) {
    pthread_mutex_unlock(&programs_mutex);
}

static void *use_the_heap_under_the_lock(void *unused) {
    lock();
    use_the_heap(NULL);
    unlock();
    usleep(50); /* The mutex is not fair, and the fork must get it. */
    return unused;
}

START_TEST(a_fork_handler_may_take_a_lock_under_which_others_use_the_runtime)
{
    limit_the_time();
    ck_assert_int_eq(pthread_atfork(lock, unlock, unlock), 0);
    fork_beside(&(activity){use_the_heap_under_the_lock}, scaled(60));
}
END_TEST

static arc_weak_map *map;

static void *add_and_remove_a_key(void *unused) {
    arc_weak_map_set(map, watched, (void *)1);
    arc_weak_map_remove(map, watched);
    return unused;
}

/* Small objects full of ones take the place of a map that was freed. */
static void release_the_map_and_then_its_key(void) {
    static const arc_type filler = {.name = "Filler", .size = sizeof(arc_header)};
    arc_release(map);
    for (size_t size = 16; size <= 64; size += 16)
        memset((arc_header *)arc_alloc(&filler, sizeof(arc_header) + size) + 1, 0xFF, size);
    arc_release(watched);
}

START_TEST(a_child_may_release_a_map_that_another_thread_was_changing)
{
    map = arc_publish(arc_weak_map_new());
    watched = arc_publish(new_list(1, false));
    pthread_t thread = start_thread(repeat, &(activity){add_and_remove_a_key});
    int status = 0;
    for (size_t left = scaled(200); left > 0 && status == 0; left--) {
        pid_t child = fork();
        if (child == 0) {
            limit_the_time();
            release_the_map_and_then_its_key();
            _exit(live_nodes() != 0);
        }
        ck_assert_int_eq(waitpid(child, &status, 0), child);
    }
    __atomic_store_n(&stopping, true, __ATOMIC_RELAXED);
    join_thread(thread);
    ck_assert_int_eq(status, 0);
    arc_release(map);
    arc_release(watched);
}
END_TEST

static void fork_in_finalize(void *self) {
    (void)self;
    fork_and_use_everything();
}

typedef Node Forker;
static ARC_SUBTYPE(Forker, Node, .finalize = fork_in_finalize);

START_TEST(a_finalizer_may_fork)
{
    Node *list = new_list(1, false);
    list->next = counted(arc_new(Forker));
    list->next->next = new_list(5, true);
    arc_release(list);
    ck_assert_int_eq(live_nodes(), 0);
}
END_TEST

/* These handlers are registered before any constructor runs, and so before the runtime's own. */
static void (*early_handlers[3])(void);

#define EARLY(name, index)                                                                         \
    static void name(void) {                                                                       \
        if (early_handlers[index])                                                                 \
            early_handlers[index]();                                                               \
    }

EARLY(early_prepare, 0)
EARLY(early_parent, 1)
EARLY(early_child, 2)

static void register_early(void) {
    if (pthread_atfork(early_prepare, early_parent, early_child) != 0)
        abort();
}

__attribute__((section(".preinit_array"), used)) static void (*const first)(void) = register_early;

static void load_in_a_handler(void) {
    limit_the_time();
    arc_release(arc_atomic_load(&cell));
    arc_release(arc_weak_load(&watch));
}

START_TEST(a_child_handler_that_runs_before_the_runtimes_own_may_use_it)
{
    watched = new_list(1, false);
    arc_weak_store_at(NULL, &watch, watched);
    early_handlers[2] = load_in_a_handler;
    fork_beside(&activities[0], scaled(100));
    fork_beside(&activities[1], scaled(100));
    arc_release(watched);
}
END_TEST

SUITE("fork", a_child_works_whatever_another_thread_was_doing,
      a_child_works_when_another_thread_was_making_the_first_call,
      the_programs_fork_handlers_may_use_the_runtime,
      a_fork_handler_may_take_a_lock_under_which_others_use_the_runtime, a_finalizer_may_fork,
      a_child_may_release_a_map_that_another_thread_was_changing,
      a_child_handler_that_runs_before_the_runtimes_own_may_use_it)
