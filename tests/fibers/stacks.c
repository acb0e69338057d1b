/* How deep deaths nest on the stacks of fibers. */
#include "arc/chains.h"

#include <sys/mman.h>
#include <ucontext.h>

#define KIB ((size_t)1 << 10)

typedef enum context_kind {
    NO_CONTEXT,
    WITHOUT_BOUNDS,
    WITH_BOUNDS
} context_kind;

static struct {
    link_kind kind;
    size_t frame;
    size_t nested;
} job;

static void do_job(void) {
    job.nested = drop_chain(job.kind, 3000, job.frame);
}

static size_t drop_on(char *stack, size_t size, context_kind with, link_kind kind, size_t frame) {
    static ucontext_t home;
    static ucontext_t fiber;
    job.kind = kind;
    job.frame = frame;
    ck_assert_int_eq(getcontext(&fiber), 0);
    fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = size};
    fiber.uc_link = &home;
    makecontext(&fiber, do_job, 0);
    arc_context *context = with == NO_CONTEXT ? NULL : arc_context_new();
    if (with == WITH_BOUNDS)
        arc_context_set_stack(context, stack, size);
    arc_context_switch(context);
    ck_assert_int_eq(swapcontext(&home, &fiber), 0);
    arc_context_free(arc_context_switch(NULL));
    return job.nested;
}

static char *guarded_stack(size_t size) {
    const size_t guard = 256 * KIB;
    char *mapping = mmap(NULL, guard + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ck_assert(mapping != MAP_FAILED && !mprotect(mapping + guard, size, PROT_READ | PROT_WRITE));
    return mapping + guard;
}

START_TEST(a_chain_through_any_hook_dies_on_a_fiber_of_48_kib)
{
    char *stack = guarded_stack(48 * KIB);
    for (context_kind with = NO_CONTEXT; with <= WITH_BOUNDS; with++) {
        for (link_kind kind = 0; kind < LINK_KINDS; kind++) {
            drop_on(stack, 48 * KIB, with, kind, 0);
            drop_on(stack, 48 * KIB, with, kind, 4 * KIB);
        }
    }
}
END_TEST

START_TEST(deaths_nest_in_three_quarters_of_known_bounds_and_otherwise_in_16_kib)
{
    char *stack = guarded_stack(1024 * KIB);
    size_t nested = drop_on(stack, 1024 * KIB, WITH_BOUNDS, BY_FINALIZE, 32 * KIB);
    ck_assert_msg(nested >= 22 && nested <= 25, "%zu of 32 frames nested", nested);
    for (context_kind with = NO_CONTEXT; with < WITH_BOUNDS; with++) {
        nested = drop_on(stack, 1024 * KIB, with, BY_FINALIZE, 4 * KIB);
        ck_assert_msg(nested >= 3 && nested <= 5, "%zu frames of 4 KiB nested", nested);
    }
}
END_TEST

START_TEST(large_frames_need_a_context_only_past_8_kib)
{
    char *stack = guarded_stack(256 * KIB);
    for (link_kind kind = 0; kind < LINK_KINDS; kind++) {
        drop_on(stack, 256 * KIB, NO_CONTEXT, kind, 8 * KIB - 256);
        drop_on(stack, 256 * KIB, WITHOUT_BOUNDS, kind, 100 * KIB);
        drop_on(stack, 256 * KIB, WITH_BOUNDS, kind, 50 * KIB);
    }
}
END_TEST

START_TEST(with_a_context_a_fibers_stack_may_lie_inside_the_threads)
{
    _Alignas(16) char memory[(64 + 48) * KIB];
    memset(memory, 'x', 64 * KIB);
    ck_assert_uint_eq(drop_chain(BY_CLEAR, 2, 0), 2);
    for (context_kind with = WITHOUT_BOUNDS; with <= WITH_BOUNDS; with++)
        drop_on(memory + 64 * KIB, 48 * KIB, with, BY_EACH_KIND, KIB);
    ck_assert(memory[0] == 'x' && memcmp(memory, memory + 1, 64 * KIB - 1) == 0);
}
END_TEST

SUITE("fibers: stacks", a_chain_through_any_hook_dies_on_a_fiber_of_48_kib,
      deaths_nest_in_three_quarters_of_known_bounds_and_otherwise_in_16_kib,
      large_frames_need_a_context_only_past_8_kib,
      with_a_context_a_fibers_stack_may_lie_inside_the_threads)
