/* Thread exit and fork. */
#include "arc/fixtures.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

/* Makes, observes and releases `count` objects. It reports by its result, so that a forked child
 * may call it. */
static bool exercise(size_t count) {
    Node *list = NULL;
    bool sound = true;
    for (size_t i = 0; i < count; i++) {
        list = branch(0, list, NULL);
        arc_weak_store(list, parent, list);
        ARC_AUTO Node *loaded = arc_weak_load(&list->parent);
        sound = sound && loaded == list;
    }
    arc_weak head = arc_weak_make(arc_publish(list));
    arc_release(list);
    return sound && arc_weak_expired(&head);
}

static pthread_key_t key;
static size_t destructor_runs;

/* It sets its key once more, so it also runs after the runtime has cleaned up a second time. */
static void use_everything_at_thread_exit(void *held) {
    require(exercise(600));
    arc_region *region = arc_region_begin(0);
    Pair *inside = arc_region_new(region, Pair);
    inside->first = held;
    arc_release(inside);
    arc_region_end(region);
    if (bump(&destructor_runs) % 2)
        pthread_setspecific(key, leaf('b'));
}

static void *hold_until_thread_exit(void *unused) {
    pthread_setspecific(key, leaf('a'));
    return unused;
}

START_TEST(the_api_works_in_tls_destructors_after_the_runtimes_own)
{
    ck_assert_int_eq(pthread_key_create(&key, use_everything_at_thread_exit), 0);
    for (int round = 0; round < 3; round++) {
        run_threads(1, hold_until_thread_exit, NULL);
        ck_assert_journal("ab");
    }
    ck_assert_uint_eq(finalized, (size_t)3 * 2 * 601);
}
END_TEST

static void *only_set_the_key(void *object) {
    pthread_setspecific(key, object);
    return NULL;
}

START_TEST(a_threads_first_call_may_come_from_a_tls_destructor)
{
    Node *object = arc_publish(leaf('a'));
    ck_assert_int_eq(pthread_key_create(&key, use_everything_at_thread_exit), 0);
    run_threads(1, only_set_the_key, object);
    ck_assert_journal("ab");
}
END_TEST

static void release_in_an_open_scope(void *held) {
    (void)arc_defer_begin();
    arc_release(held);
}

START_TEST(a_scope_that_a_tls_destructor_leaves_open_is_drained)
{
    arc_release(leaf(0));
    ck_assert_int_eq(pthread_key_create(&key, release_in_an_open_scope), 0);
    run_threads(1, hold_until_thread_exit, NULL);
    ck_assert_journal("a");
}
END_TEST

/* The child kills itself on success, so that no leak checker judges the other threads' objects. */
static void expect_in_a_child(bool (*check)(void)) {
    pid_t child = fork();
    if (child == 0) {
        if (check())
            raise(SIGKILL);
        _exit(EXIT_FAILURE);
    }
    int status = 0;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_msg(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL, "status %#x", status);
}

static Node *inherited;

static bool release_what_was_inherited(void) {
    ARC_AUTO Node *loaded = arc_weak_load(&inherited->parent);
    bool found = loaded == inherited->left;
    arc_release(inherited);
    return found && finalized == 1 && exercise(2000);
}

START_TEST(a_forked_child_uses_its_own_copy_of_the_objects)
{
    inherited = branch('a', arc_publish(leaf('b')), NULL);
    arc_weak_store(inherited, parent, inherited->left);
    expect_in_a_child(release_what_was_inherited);
    arc_release(inherited);
    ck_assert_journal("ab");
}
END_TEST

static bool exercise_briefly(void) {
    return exercise(10);
}

static void exercise_in_a_handler(void) {
    if (!exercise(2000))
        abort();
}

START_TEST(the_programs_fork_handlers_may_use_the_api)
{
    for (int round = 0; round < 2; round++) {
        pthread_atfork(exercise_in_a_handler, exercise_in_a_handler, exercise_in_a_handler);
        ck_assert(exercise(10));
        expect_in_a_child(exercise_briefly);
    }
    ck_assert_uint_eq(finalized, 2 * 10 + (2 + 4) * 2000);
}
END_TEST

static pthread_mutex_t program_lock = PTHREAD_MUTEX_INITIALIZER;
static size_t stage;

static void lock_for_fork(void) {
    struct timespec deadline = {.tv_sec = time(NULL) + 10};
    bump(&stage);
    if (pthread_mutex_timedlock(&program_lock, &deadline) != 0)
        _exit(EXIT_FAILURE);
}

static void unlock_after_fork(void) {
    pthread_mutex_unlock(&program_lock);
}

static void *allocate_under_the_programs_lock(void *unused) {
    pthread_mutex_lock(&program_lock);
    bump(&stage);
    wait_for(&stage, 2);
    require(exercise(2000));
    pthread_mutex_unlock(&program_lock);
    return unused;
}

static bool succeed(void) {
    return true;
}

START_TEST(fork_does_not_deadlock_with_a_thread_that_allocates_under_the_programs_lock)
{
    pthread_atfork(lock_for_fork, unlock_after_fork, unlock_after_fork);
    ck_assert(exercise(1));
    pthread_t thread = start_thread(allocate_under_the_programs_lock, NULL);
    wait_for(&stage, 1);
    expect_in_a_child(succeed);
    join_thread(thread);
}
END_TEST

SUITE("process", the_api_works_in_tls_destructors_after_the_runtimes_own,
      a_threads_first_call_may_come_from_a_tls_destructor,
      a_scope_that_a_tls_destructor_leaves_open_is_drained,
      a_forked_child_uses_its_own_copy_of_the_objects, the_programs_fork_handlers_may_use_the_api,
      fork_does_not_deadlock_with_a_thread_that_allocates_under_the_programs_lock)
