/* How deep deaths nest on the stacks of threads. Each hook here takes a frame that is large beside
 * the runtime's own, so the number that nest measures the stack that they use. */
#include "arc/chains.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define KIB ((size_t)1 << 10)
#define MIB (KIB << 10)

static void set_limit(int resource, rlim_t bytes) {
    struct rlimit limit;
    ck_assert_int_eq(getrlimit(resource, &limit), 0);
    limit.rlim_cur = bytes < limit.rlim_max ? bytes : limit.rlim_max;
    ck_assert_int_eq(setrlimit(resource, &limit), 0);
}

static void *nest_in_three_quarters(void *size) {
    size_t counted = *(size_t *)size < 8 * MIB ? *(size_t *)size : 8 * MIB;
    size_t nested = drop_chain(BY_FINALIZE, 500, counted / 32);
    ck_assert_msg(nested >= 20 && nested <= 25, "%zu of 32 frames nested", nested);
    /* The largest frames that the last quarter holds. */
    for (link_kind kind = 0; kind < LINK_KINDS; kind++)
        drop_chain(kind, 50, counted / 4 - 16 * KIB);
    return NULL;
}

static void on_a_thread(size_t size, void *(*body)(void *)) {
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    ck_assert_int_eq(pthread_attr_setstacksize(&attributes, size), 0);
    ck_assert_int_eq(pthread_create(&thread, &attributes, body, &size), 0);
    join_thread(thread);
    pthread_attr_destroy(&attributes);
}

START_TEST(deaths_nest_in_three_quarters_of_a_threads_stack_of_8_mib_at_most)
{
    on_a_thread(MIB, nest_in_three_quarters);
    on_a_thread(64 * MIB, nest_in_three_quarters);
}
END_TEST

START_TEST(the_first_threads_stack_is_as_large_as_its_limit)
{
    set_limit(RLIMIT_STACK, 2 * MIB);
    nest_in_three_quarters(&(size_t){2 * MIB});
}
END_TEST

START_TEST(a_first_stack_with_no_limit_counts_as_8_mib)
{
    set_limit(RLIMIT_STACK, RLIM_INFINITY);
    nest_in_three_quarters(&(size_t){8 * MIB});
}
END_TEST

static void *fork_and_nest(void *size) {
    pid_t child = fork();
    if (child == 0)
        _exit(nest_in_three_quarters(size) != NULL);
    int status = -1;
    ck_assert(waitpid(child, &status, 0) == child && status == 0);
    return NULL;
}

START_TEST(the_child_of_a_thread_has_that_threads_stack)
{ on_a_thread(MIB, fork_and_nest); }
END_TEST

START_TEST(under_a_limit_on_addresses_deaths_take_16_kib_of_a_stack_that_must_grow)
{
    ck_assert_uint_eq(drop_chain(BY_FINALIZE, 2, 0), 2);
    set_limit(RLIMIT_AS, RLIM_INFINITY - 1 < SIZE_MAX ? RLIM_INFINITY - 1 : SIZE_MAX - 1);
    for (link_kind kind = 0; kind <= BY_NOTICE; kind++) {
        size_t nested = drop_chain(kind, 1000, 4 * KIB);
        ck_assert_msg(nested >= 3 && nested <= 9, "%zu frames of 4 KiB nested", nested);
        ck_assert_uint_le(drop_chain(kind, 1000, 64 * KIB), 2);
    }
}
END_TEST

SUITE("stack", deaths_nest_in_three_quarters_of_a_threads_stack_of_8_mib_at_most,
      the_first_threads_stack_is_as_large_as_its_limit, a_first_stack_with_no_limit_counts_as_8_mib,
      the_child_of_a_thread_has_that_threads_stack,
      under_a_limit_on_addresses_deaths_take_16_kib_of_a_stack_that_must_grow)
