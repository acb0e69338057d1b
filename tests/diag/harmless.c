/* Tracking does nothing to the program that Release would not. */
#include "things.h"

#include <fcntl.h>
#include <link.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static Leaf static_leaf = {ARC_STATIC(Leaf)};

/* Births, counts, stores and deaths with hooks, on pages of the stack that are new. */
static __attribute__((noinline)) void use_everything(unsigned depth) {
    volatile char scratch[6000];
    scratch[0] = 0;
    ARC_LOCAL(Node, local);
    ARC_AUTO Box *box = arc_new(Box);
    arc_store(local, left, box);
    arc_store(box, item, &static_leaf);
    if (depth > 0)
        use_everything(depth - 1 + (unsigned)scratch[0]);
}

static size_t open_descriptors(void) {
    size_t count = 0;
    for (int descriptor = 0; descriptor < 256; descriptor++)
        count += fcntl(descriptor, F_GETFD) != -1;
    return count;
}

START_TEST(no_descriptor_is_opened)
{
    size_t before = open_descriptors();
    use_everything(8);
    ck_assert_uint_eq(open_descriptors(), before);
}

static sem_t inside, finished;

static int wait_in_the_loader(struct dl_phdr_info *module, size_t size, void *unused) {
    (void)module, (void)size, (void)unused;
    sem_post(&inside);
    sem_wait(&finished);
    use_everything(1);
    return 1;
}

static void *hold_the_loaders_lock(void *unused) {
    dl_iterate_phdr(wait_in_the_loader, NULL);
    return unused;
}

START_TEST(objects_live_and_die_while_another_thread_is_inside_the_loader)
{
    sem_init(&inside, 0, 0);
    sem_init(&finished, 0, 0);
    pthread_t thread = start_thread(hold_the_loaders_lock, NULL);
    sem_wait(&inside);
    use_everything(3);
    sem_post(&finished);
    join_thread(thread);
    assert_classes(0, .live = 0);
}

static void *work_with_a_cancellation_pending(void *done) {
    pthread_cancel(pthread_self());
    for (int i = 0; i < 300; i++)
        use_everything(2);
    *(bool *)done = true;
    pthread_testcancel();
    return NULL;
}

START_TEST(no_call_is_a_cancellation_point)
{
    bool done = false;
    ck_assert(join_thread(start_thread(work_with_a_cancellation_pending, &done)) ==
              PTHREAD_CANCELED);
    ck_assert(done);
}

/* A write would crash. The object is so large that its first page holds nothing else. */
START_TEST(an_immortal_and_its_record_are_not_written)
{
    Node *immortal = arc_make_immortal(arc_alloc(&Node_arc_type, 1 << 20));
    arc_weak observer = arc_weak_make(immortal);
    size_t page = (size_t)getpagesize();
    char *first = (char *)(((uintptr_t)immortal - 32) & -page);
    ck_assert_int_eq(mprotect(first, 2 * page, PROT_READ), 0);
    arc_release(arc_retain(immortal));
    arc_release(arc_weak_load(&observer));
    Node *holder = arc_new(Node);
    Box *box = holder->right = arc_new(Box);
    arc_store(holder, left, immortal);
    arc_store(box, item, immortal);
    arc_release(arc_publish(holder));
    ck_assert_int_eq(mprotect(first, 2 * page, PROT_READ | PROT_WRITE), 0);
}

/* ---- Fork handlers that were registered before the runtime's own ---- */

static void (*early_prepare)(void);
static void (*early_child)(void);

static void prepare(void) {
    if (early_prepare)
        early_prepare();
}

static void child(void) {
    if (early_child)
        early_child();
}

static void register_early(void) {
    if (pthread_atfork(prepare, NULL, child) != 0)
        abort();
}

__attribute__((section(".preinit_array"), used)) static void (*const first)(void) = register_early;

static void *work(void *unused) {
    for (int i = 0; i < 300; i++)
        use_everything(1);
    return unused;
}

static void wait_for_a_thread(void) {
    alarm(30);
    join_thread(start_thread(work, NULL));
    alarm(0);
}

static void fork_and_wait(void) {
    pid_t forked = fork();
    if (forked == 0)
        _exit(work(NULL) != NULL);
    int status = 0;
    ck_assert(waitpid(forked, &status, 0) == forked && status == 0);
}

START_TEST(an_early_fork_handler_may_wait_for_a_thread_that_makes_objects)
{
    early_prepare = early_child = wait_for_a_thread;
    fork_and_wait();
    early_prepare = early_child = NULL;
}

static Leaf *left_behind;

static void *keep_an_object(void *unused) {
    left_behind = arc_new(Leaf);
    sem_post(&inside);
    sem_wait(&finished);
    arc_release(left_behind);
    return unused;
}

static void release_what_was_left(void) {
    arc_release(left_behind);
}

START_TEST(an_early_child_handler_may_take_over_the_objects_of_other_threads)
{
    sem_init(&inside, 0, 0);
    sem_init(&finished, 0, 0);
    pthread_t thread = start_thread(keep_an_object, NULL);
    sem_wait(&inside);
    early_child = release_what_was_left;
    fork_and_wait();
    early_child = NULL;
    sem_post(&finished);
    join_thread(thread);
}

SUITE("harmless", no_descriptor_is_opened,
      objects_live_and_die_while_another_thread_is_inside_the_loader,
      no_call_is_a_cancellation_point, an_immortal_and_its_record_are_not_written,
      an_early_fork_handler_may_wait_for_a_thread_that_makes_objects,
      an_early_child_handler_may_take_over_the_objects_of_other_threads)
