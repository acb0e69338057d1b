/* The unwinder, against the compiler's own, and on stacks that the compiler's would crash on. */
#include "arc/os/tools.h"
#include "diag/os/stack_memo.h"
#include "frames.h"
#include "support/support.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>
#include <unwind.h>

enum {
    MOST = 96,
    STACK_SIZE = 256 << 10,
    GUARD_SIZE = 64 << 10
};

typedef struct stack {
    const void *frames[MOST];
    arc_trace trace;
} stack;

static __thread arc_unwinder unwinder;
static __thread arc_footprint footprint;
static __thread arc_stack_memo memo;

static __attribute__((noinline)) void take(void *context) {
    stack *self = context;
    self->trace = arc_unwind(&unwinder, __builtin_frame_address(0), self->frames, MOST, &footprint);
}

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *argument) {
    stack *self = argument;
    int interrupted = 0;
    uintptr_t address = _Unwind_GetIPInfo(context, &interrupted);
    if (address)
        self->frames[self->trace.count++] = (const void *)(address + (interrupted != 0));
    return self->trace.count < MOST ? _URC_NO_REASON : _URC_END_OF_STACK;
}

/* musl describes none of its frames, so neither unwinder gets through a function of its. */
static bool may_end_in_libc;

static void expect_libc_on_the_stack(void) {
#ifndef __GLIBC__
    may_end_in_libc = true;
#endif
}

/* Takes the stack with cold rules and again with cached ones. Both must be the compiler's. */
static __attribute__((noinline)) void take_and_compare(void *context) {
    stack *ours = context;
    stack theirs = {0};
    _Unwind_Backtrace(add_frame, &theirs);
    size_t first = 0;
    while (first < theirs.trace.count && theirs.frames[first] != __builtin_return_address(0))
        first++;
    for (int round = 0; round < 2; round++) {
        uint64_t hash = ours->trace.hash;
        ours->trace =
            arc_unwind(&unwinder, __builtin_frame_address(0), ours->frames, MOST, &footprint);
        if (!(ours->trace.whole || may_end_in_libc) ||
            ours->trace.count != theirs.trace.count - first ||
            memcmp(ours->frames, theirs.frames + first, ours->trace.count * sizeof(void *)) != 0 ||
            (round && hash != ours->trace.hash))
            ck_abort_msg("round %d: %u frames, unlike the compiler's %zu", round, ours->trace.count,
                         theirs.trace.count - first);
    }
}

/* ---- Chains of frames of random shapes ---- */

typedef struct chain {
    uint64_t seed;
    unsigned left;
    callback *last;
    stack found;
} chain;

static void descend(void *context) {
    shape *const *const tables[] = {shapes_unoptimized, shapes_with_frame_pointers,
                                    shapes_without_frame_pointers};
    chain *self = context;
    if (self->left-- == 0)
        self->last(&self->found);
    else
        tables[next_random(&self->seed) % 3][next_random(&self->seed) % SHAPES](descend, self);
}

static void *compare_chains(void *first_seed) {
    for (uint64_t i = 0; i < scaled(2000) + 50; i++) {
        chain random = {
            (uintptr_t)first_seed + i, (unsigned)(i % 12), take_and_compare, {{0}, {0}}};
        descend(&random);
        ck_assert_uint_gt(random.found.trace.count, i % 12);
    }
    return NULL;
}

START_TEST(frames_of_every_shape_are_those_that_the_compiler_finds)
{ compare_chains(NULL); }

START_TEST(threads_share_the_cache_while_they_fill_it)
{
    pthread_attr_t roomy; /* the chains are too deep for musl's default */
    pthread_attr_init(&roomy);
    pthread_attr_setstacksize(&roomy, 8 << 20);
    pthread_setattr_default_np(&roomy);
    pthread_attr_destroy(&roomy);
    pthread_t threads[4];
    for (uintptr_t i = 0; i < 4; i++)
        threads[i] = start_thread(compare_chains, (void *)(i << 20));
    for (size_t i = 0; i < 4; i++)
        join_thread(threads[i]);
}

static int compare_in_libc(const void *a, const void *b) {
    stack found = {0};
    take_and_compare(&found);
    return *(const int *)a - *(const int *)b;
}

START_TEST(a_callback_sees_through_libc)
{
    int numbers[] = {5, 3, 9, 1, 7};
    expect_libc_on_the_stack();
    qsort(numbers, 5, sizeof(int), compare_in_libc);
    ck_assert_int_eq(numbers[0], 1);
}

START_TEST(no_more_frames_are_stored_than_were_asked_for)
{
    const void *frames[3] = {NULL};
    errno = EDOM;
    for (uint32_t most = 0; most < 3; most++) {
        arc_trace trace =
            arc_unwind(&unwinder, __builtin_frame_address(0), frames, most, &footprint);
        ck_assert(errno == EDOM && trace.count == most && !trace.whole && !frames[most]);
        errno = EDOM;
    }
    ck_assert_ptr_eq(frames[0], __builtin_return_address(0));
}

/* ---- The memo ---- */

static size_t recalled;

/* The value for a stack is a part of its hash, so one that is recalled can be checked by a walk. */
static __attribute__((noinline)) void recall_and_compare(void *context) {
    stack *found = context;
    const void *frame = __builtin_frame_address(0);
    uint32_t kept = arc_stack_recall(&memo, &unwinder, frame, 1);
    found->trace = arc_unwind(&unwinder, frame, found->frames, 8, &footprint);
    uint32_t value = (uint32_t)(found->trace.hash >> 32) | 1;
    if ((kept && kept != value) || arc_stack_recall(&memo, &unwinder, frame, 2))
        ck_abort_msg("the memo gave the value of another stack or key");
    arc_stack_remember(&memo, &unwinder, frame, &footprint, 1, value);
    recalled += kept != 0; /* last, since a tail call would give up the frame */
}

/* Each chain comes twice in a row, and most come again much later. */
START_TEST(the_memo_recalls_a_stack_and_no_other)
{
    uint64_t count = scaled(100000) + 2000;
    for (uint64_t i = 0; i < 2 * count; i++) {
        chain random = {i / 2 % 499, (unsigned)(i / 2 % 7), recall_and_compare, {{0}, {0}}};
        descend(&random);
    }
    ck_assert_msg(recalled > count / 4 || arc_under_valgrind(), "only %zu were recalled", recalled);
}

/* ---- Signals ---- */

static stack in_handler;

static void on_signal(int number) {
    (void)number;
#if defined(__x86_64__) || defined(__i386__)
    take_and_compare(&in_handler);
#else
    take(&in_handler);
#endif
    __asm__ volatile("");
}

START_TEST(a_handler_on_its_own_stack_gets_its_frames)
{
    static char memory[STACK_SIZE];
    stack_t before;
    ck_assert_int_eq(sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = STACK_SIZE}, &before), 0);
    expect_libc_on_the_stack();
    /* On 32-bit x86 the two kinds of handler get different frames. */
    const int kinds[] = {SA_ONSTACK, SA_ONSTACK | SA_SIGINFO};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = kinds[i]},
                  NULL);
        raise(SIGUSR1);
    }
    sigaltstack(&before, NULL);
    ck_assert_uint_ge(in_handler.trace.count, 1);
}

/* ---- Other stacks, and other code ---- */

/* Its top is followed by memory that cannot be read. */
static char *guarded_stack(void) {
    char *memory =
        mmap(NULL, STACK_SIZE + GUARD_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ck_assert_int_eq(mprotect(memory, STACK_SIZE, PROT_READ | PROT_WRITE), 0);
    return memory;
}

static chain on_fiber;
static bool fiber_seems_own;

static void fiber_body(void) {
    fiber_seems_own = arc_on_own_stack(&unwinder, __builtin_frame_address(0));
    shapes_without_frame_pointers[1](descend, &on_fiber);
    __asm__ volatile("");
}

START_TEST(a_fiber_gives_its_frames_across_pages)
{
    ucontext_t home;
    ucontext_t fiber;
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = guarded_stack(), .ss_size = STACK_SIZE};
    fiber.uc_link = &home;
    makecontext(&fiber, fiber_body, 0);
    on_fiber = (chain){.seed = 1, .left = 3, .last = take};
    swapcontext(&home, &fiber);
    chain on_thread = {.seed = 1, .left = 3, .last = take};
    shapes_without_frame_pointers[1](descend, &on_thread);
    ck_assert_uint_ge(on_fiber.found.trace.count, 5);
    ck_assert_mem_eq(on_fiber.found.frames, on_thread.found.frames, 4 * sizeof(void *));
    ck_assert(!fiber_seems_own && arc_on_own_stack(&unwinder, __builtin_frame_address(0)));
}

/* Calls next(context) on the stack that ends at `top`. Like many fiber libraries' trampolines, its
 * description does not say that the stack has changed. */
void careless_switch(callback *next, void *context, void *top);
#if defined(__x86_64__)
__asm__(".pushsection .text\n careless_switch: .cfi_startproc\n"
        "push %rbx\n .cfi_def_cfa_offset 16\n mov %rsp, %rbx\n mov %rdx, %rsp\n"
        "mov %rdi, %rax\n mov %rsi, %rdi\n call *%rax\n"
        "mov %rbx, %rsp\n pop %rbx\n ret\n .cfi_endproc\n .popsection");
/* push %rax; mov %rdi, %rax; mov %rsi, %rdi; call *%rax; pop %rax; ret */
static const uint8_t jit_code[] = {0x50, 0x48, 0x89, 0xf8, 0x48, 0x89,
                                   0xf7, 0xff, 0xd0, 0x58, 0xc3};
#elif defined(__i386__)
__asm__(".pushsection .text\n careless_switch: .cfi_startproc\n"
        "push %ebx\n .cfi_def_cfa_offset 8\n mov %esp, %ebx\n mov 16(%ebx), %esp\n"
        "sub $12, %esp\n pushl 12(%ebx)\n .cfi_def_cfa_offset 24\n call *8(%ebx)\n"
        "mov %ebx, %esp\n pop %ebx\n ret\n .cfi_endproc\n .popsection");
/* push %eax; push %eax; push 16(%esp); call *16(%esp); add $12, %esp; ret */
static const uint8_t jit_code[] = {0x50, 0x50, 0xff, 0x74, 0x24, 0x10, 0xff,
                                   0x54, 0x24, 0x10, 0x83, 0xc4, 0x0c, 0xc3};
#else
__asm__(".pushsection .text\n .balign 4\n careless_switch: .cfi_startproc\n"
        "stp x19, x30, [sp, #-16]!\n .cfi_def_cfa_offset 16\n .cfi_offset 30, -8\n"
        "mov x19, sp\n mov sp, x2\n mov x2, x0\n mov x0, x1\n blr x2\n"
        "mov sp, x19\n ldp x19, x30, [sp], #16\n ret\n .cfi_endproc\n .popsection");
/* stp x29, x30, [sp, #-16]!; mov x2, x0; mov x0, x1; blr x2; ldp x29, x30, [sp], #16; ret */
static const uint32_t jit_code[] = {0xa9bf7bfd, 0xaa0003e2, 0xaa0103e0,
                                    0xd63f0040, 0xa8c17bfd, 0xd65f03c0};
#endif

static void take_one_deeper(void *context) {
    take(context);
    __asm__ volatile("");
}

START_TEST(a_description_that_leads_off_the_stack_ends_the_walk)
{
    char *top = guarded_stack() + STACK_SIZE;
    for (int round = 0; round < 2; round++) {
        stack found = {0};
        careless_switch(take_one_deeper, &found, top);
        ck_assert(found.trace.count == 2 && !found.trace.whole);
    }
}

START_TEST(generated_code_ends_the_walk)
{
    char *code = mmap(NULL, sizeof jit_code, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ck_assert_ptr_ne(code, MAP_FAILED);
    memcpy(code, jit_code, sizeof jit_code);
    __builtin___clear_cache(code, code + sizeof jit_code);
    stack found = {0};
    ((shape *)code)(take_one_deeper, &found);
    ck_assert(found.trace.count == 1 && !found.trace.whole);
}

START_TEST(code_in_the_place_of_unloaded_code_has_its_own_rules)
{
    static volatile int rounds = 6;
    stack found[2] = {0};
    for (int round = 0; round < rounds; round++) {
        void *plugin = dlopen(round % 2 ? SMALL_PLUGIN : LARGE_PLUGIN, RTLD_NOW);
        ck_assert_ptr_nonnull(plugin);
        ((shape *)dlsym(plugin, "enter"))(take_and_compare, &found[round % 2]);
        for (int again = 0; again < 2; again++)
            ((shape *)dlsym(plugin, "enter"))(recall_and_compare, &(stack){0});
        dlclose(plugin);
    }
    ck_assert_uint_ne(found[0].trace.hash, found[1].trace.hash);
}

SUITE("unwind", the_memo_recalls_a_stack_and_no_other,
      frames_of_every_shape_are_those_that_the_compiler_finds,
      threads_share_the_cache_while_they_fill_it, a_callback_sees_through_libc,
      no_more_frames_are_stored_than_were_asked_for, a_handler_on_its_own_stack_gets_its_frames,
      a_fiber_gives_its_frames_across_pages, a_description_that_leads_off_the_stack_ends_the_walk,
      generated_code_ends_the_walk, code_in_the_place_of_unloaded_code_has_its_own_rules)
