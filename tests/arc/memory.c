/* Life under a 1 GB limit on the address space, as `ulimit -v` would set it. */
#include "arc/fixtures.h"

#include <setjmp.h>
#include <sys/resource.h>
#include <unistd.h>

#define GIGABYTE ((size_t)1000 * 1000 * 1000)

static void *observe_many(void *unused) {
    Node *list = NULL;
    for (int i = 0; i < 200000; i++) {
        list = branch(0, list, NULL);
        arc_weak_store(list, parent, list->left);
    }
    arc_release(arc_publish(list));
    return unused;
}

START_TEST(threads_make_observe_and_publish_objects_within_the_limit)
{
    run_threads(3, observe_many, NULL);
    ck_assert_uint_eq(finalized, 600000);
}
END_TEST

static jmp_buf recovery;

static void recover(const arc_fault *fault) {
    require(fault->kind == ARC_FAULT_OUT_OF_MEMORY && fault->type == &Bytes_arc_type);
    ck_assert_contains(fault->message, "out of memory for a Bytes");
    longjmp(recovery, 1);
}

/* Allocates `size` bytes, or resizes `object` to that. */
static bool runs_out(Bytes *object, size_t size) {
    arc_set_fault_handler(recover);
    if (setjmp(recovery))
        return true;
    arc_release(object ? arc_resize_move(object, data, size) : arc_new_flex(Bytes, data, size));
    return false;
}

START_TEST(too_large_an_object_gives_null_or_a_fault_that_may_be_jumped_out_of)
{
    ck_assert_ptr_null(arc_try_new_flex(Bytes, data, GIGABYTE));
    ck_assert(runs_out(NULL, GIGABYTE));
    ck_assert(!runs_out(NULL, 1000));
}
END_TEST

START_TEST(a_resize_that_runs_out_leaves_the_object_as_it_was)
{
    for (size_t size = 10; size <= 10000; size *= 1000) {
        ARC_AUTO Bytes *bytes = arc_new_flex(Bytes, data, size);
        memset(bytes->data, 0xAB, size);
        ck_assert(runs_out(bytes, GIGABYTE));
        ck_assert(arc_is_unique(bytes) && all_bytes_are(bytes->data, size, 0xAB));
    }
}
END_TEST

/* Fills the address space with a list of objects of one size, releases it, and returns the bytes
 * that it held. */
static size_t exhaust(size_t size) {
    Pair *list = NULL;
    size_t total = 0;
    for (Pair *link = NULL; (link = arc_try_alloc(&Pair_arc_type, size)); total += size) {
        link->first = list;
        list = link;
    }
    arc_release(list);
    return total;
}

START_TEST(running_out_of_small_objects_gives_null_and_the_memory_can_be_used_again)
{
    ck_assert_uint_gt(exhaust(512), GIGABYTE / 2);
    ck_assert_uint_gt(exhaust(400), GIGABYTE / 2);
}
END_TEST

/* The limit must be there before the allocator and the runtime start, so the suite sets it and
 * then runs itself again. */
__attribute__((constructor)) static void limit_the_address_space(int argc, char **argv) {
    (void)argc;
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur <= GIGABYTE)
        return;
    if (setrlimit(RLIMIT_AS, &(struct rlimit){GIGABYTE, GIGABYTE}) == 0)
        execv("/proc/self/exe", argv);
    perror("limiting the address space");
    abort();
}

SUITE("memory", threads_make_observe_and_publish_objects_within_the_limit,
      too_large_an_object_gives_null_or_a_fault_that_may_be_jumped_out_of,
      a_resize_that_runs_out_leaves_the_object_as_it_was,
      running_out_of_small_objects_gives_null_and_the_memory_can_be_used_again)
