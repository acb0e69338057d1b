/* Hooks that yield to other fibers, and contexts as the owners of private objects. */
#include "things.h"

#include <setjmp.h>
#include <ucontext.h>

enum {
    FIBERS = 4,
    STACK_SIZE = 64 << 10
};

typedef struct Fiber {
    ucontext_t self;
    ucontext_t *home;
    arc_context *context; /* or NULL, to share the thread's */
    void (*body)(void);
    bool done;
} Fiber;

static Fiber fibers[FIBERS];
static Fiber *running;
static _Alignas(16) char stacks[FIBERS][STACK_SIZE];

static void yield(void) {
    Fiber *self = running;
    if (self)
        swapcontext(&self->self, self->home);
}

static void begin(void) {
    running->body();
    running->done = true;
    yield();
}

static Fiber *spawn(size_t index, void (*body)(void), char *stack) {
    Fiber *fiber = &fibers[index];
    *fiber = (Fiber){.body = body};
    getcontext(&fiber->self);
    fiber->self.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_SIZE};
    makecontext(&fiber->self, begin, 0);
    return fiber;
}

static void *resume(void *argument) {
    Fiber *fiber = argument;
    ucontext_t home;
    fiber->home = &home;
    running = fiber;
    arc_context *before = arc_context_switch(fiber->context);
    swapcontext(&home, &fiber->self);
    arc_context_switch(before);
    running = NULL;
    return NULL;
}

/* Each of its hooks yields, and clear does so between its releases. */
typedef struct Connection {
    arc_header arc;
    void *items[2];
    bool lies;
} Connection;

static unsigned closed;

static void traverse_connection(const void *self, arc_visitor *visitor) {
    const Connection *connection = self;
    for (size_t i = connection->lies; i < 2; i++)
        arc_visit(visitor, connection->items[i], "item");
}

static void finalize_connection(void *self) {
    (void)self;
    yield();
    closed++;
}

static void clear_connection(void *self) {
    for (size_t i = 0; i < 2; i++) {
        yield();
        arc_release(arc_take(&((Connection *)self)->items[i]));
    }
}

static ARC_TYPE(Connection, .traverse = traverse_connection, .finalize = finalize_connection,
                .clear = clear_connection);

static Leaf *common;

static Connection *connect_to(void *other) {
    Connection *connection = arc_new(Connection);
    connection->items[0] = arc_retain(common);
    connection->items[1] = other;
    return connection;
}

/* Its own retains and releases of the common leaf fall inside other fibers' clear hooks. */
static void serve(void) {
    for (int i = 0; i < 5; i++) {
        Leaf *held = arc_retain(common);
        yield();
        arc_release(connect_to(connect_to(arc_new(Leaf))));
        arc_release(held);
    }
}

static void interleave(char (*memory)[STACK_SIZE], bool with_contexts) {
    common = arc_publish(arc_new(Leaf));
    for (uint64_t round = 0, seed = 1; round < 20; round++) {
        closed = 0;
        for (size_t i = 0; i < FIBERS; i++)
            spawn(i, serve, memory[i])->context = with_contexts ? arc_context_new() : NULL;
        for (size_t left = FIBERS; left > 0;) {
            Fiber *next = &fibers[next_random(&seed) % FIBERS];
            if (next->done)
                continue;
            resume(next);
            left -= next->done;
            if (next_random(&seed) % 4 == 0) {
                arc_release(connect_to(NULL));
                closed--;
            }
        }
        for (size_t i = 0; i < FIBERS; i++)
            arc_context_free(fibers[i].context);
        ck_assert_uint_eq(closed, (size_t)FIBERS * 10);
    }
    ck_assert_uint_eq(arc_count(common), 1);
    arc_release(common);
}

START_TEST(hooks_may_yield_in_any_order)
{
    interleave(stacks, false);
    interleave(stacks, true);
}

START_TEST(the_stacks_of_fibers_may_be_arrays_on_that_of_the_thread)
{
    _Alignas(16) char arrays[FIBERS][STACK_SIZE];
    interleave(arrays, false);
}

static void finish_the_fiber(void *self) {
    (void)self;
    while (!fibers[0].done)
        resume(&fibers[0]);
}

START_TEST(a_hook_may_run_fibers_whose_stacks_lie_above_it)
{
    static const arc_type scheduler = {
        .name = "Scheduler", .size = sizeof(arc_header), .finalize = finish_the_fiber};
    _Alignas(16) char array[STACK_SIZE];
    spawn(0, serve, array);
    arc_release(arc_alloc(&scheduler, scheduler.size));
    ck_assert_uint_eq(closed, 10);
}

START_TEST(a_hook_may_come_back_on_another_thread_with_its_context)
{
    Fiber *fiber = spawn(0, serve, stacks[0]);
    fiber->context = arc_context_new();
    while (!fiber->done) {
        join_thread(start_thread(resume, fiber));
        if (!fiber->done)
            resume(fiber);
    }
    arc_context_free(fiber->context);
    ck_assert_uint_eq(closed, 10);
}

static void drop_a_liar(void) {
    Connection *liar = connect_to(NULL);
    liar->items[0] = arc_new(Leaf);
    liar->lies = true;
    arc_release(liar);
}

static void lie_among_other_fibers(void) {
    spawn(0, drop_a_liar, stacks[0])->context = arc_context_new();
    spawn(1, serve, stacks[1]);
    while (!fibers[0].done) {
        resume(&fibers[0]);
        resume(&fibers[1]);
    }
}

START_TEST(with_a_context_a_clear_that_yields_is_still_audited)
{ expect_fault(lie_among_other_fibers, ARC_FAULT_BAD_HOOK, "traverse did not report an edge"); }

/* ---- Jumps ---- */

static jmp_buf way_out;

static void jump(void *self) {
    (void)self;
    longjmp(way_out, 1);
}

static void catch_a_jump(void *self) {
    static const arc_type type = {.name = "Jumper", .size = sizeof(arc_header), .finalize = jump};
    (void)self;
    void *volatile jumper = (arc_alloc)(&type, type.size);
    if (!setjmp(way_out))
        arc_release(jumper);
}

static void jump_into_an_outer_hook(void) {
    static const arc_type type = {
        .name = "Catcher", .size = sizeof(arc_header), .finalize = catch_a_jump};
    arc_release(arc_alloc(&type, type.size));
}

static void jump_on_a_fiber(void) {
    resume(spawn(0, jump_into_an_outer_hook, stacks[0]));
}

static void jump_and_call_from_a_fiber_first(void) {
    catch_a_jump(NULL);
    resume(spawn(0, drop_a_liar, stacks[0]));
    arc_release(arc_new(Leaf));
}

START_TEST(a_real_jump_is_still_caught)
{
    expect_fault(jump_on_a_fiber, ARC_FAULT_BAD_HOOK, "hook of Jumper did not return");
    expect_fault(jump_and_call_from_a_fiber_first, ARC_FAULT_BAD_HOOK, "Jumper did not return");
}

/* ---- Whose an object is ---- */

static Leaf *made_in(arc_context *context) {
    arc_context *before = arc_context_switch(context);
    Leaf *leaf = arc_new(Leaf);
    arc_context_switch(before);
    return leaf;
}

static void *release_leaf(void *leaf) {
    arc_release(leaf);
    return NULL;
}

static void *release_leaf_in_a_context(void *leaf) {
    arc_context_switch(arc_context_new());
    return release_leaf(leaf);
}

static void use_the_object_of_a_context_on_another_thread(void) {
    join_thread(start_thread(release_leaf, made_in(arc_context_new())));
}

static void use_the_object_of_the_thread_on_another(void) {
    join_thread(start_thread(release_leaf_in_a_context, arc_new(Leaf)));
}

static Leaf *travelling;

static void *count_in(void *context) {
    arc_context *before = arc_context_switch(context);
    arc_release(arc_retain(travelling));
    arc_context_switch(before);
    return NULL;
}

static void use_an_object_that_a_context_has_taken_away(void) {
    arc_context *context = arc_context_new();
    travelling = made_in(context);
    join_thread(start_thread(count_in, context));
    count_in(NULL);
}

START_TEST(contexts_on_one_thread_may_share_private_objects)
{
    arc_context *contexts[] = {arc_context_new(), arc_context_new(), NULL};
    travelling = made_in(contexts[0]);
    for (size_t i = 0; i < 9; i++)
        count_in(contexts[i % 3]);
    /* The last context to use it may leave without it. */
    count_in(contexts[0]);
    Leaf *staying = travelling;
    travelling = made_in(contexts[0]);
    join_thread(start_thread(count_in, contexts[0]));
    ck_assert_uint_eq(arc_count(staying), 1);
    arc_release(staying);
    arc_context_free(contexts[0]);
    arc_context_free(contexts[1]);
    arc_release(travelling);
}

START_TEST(two_threads_on_one_private_object_are_found_whatever_their_contexts)
{
    expect_fault(use_the_object_of_a_context_on_another_thread, ARC_FAULT_WRONG_THREAD,
                 "it belongs to context");
    expect_fault(use_the_object_of_the_thread_on_another, ARC_FAULT_WRONG_THREAD, "by context");
    expect_fault(use_an_object_that_a_context_has_taken_away, ARC_FAULT_WRONG_THREAD,
                 "on another thread");
}

START_TEST(any_thread_may_take_over_the_objects_of_a_context_that_was_freed)
{
    arc_context *first = arc_context_new();
    Leaf *leaf = made_in(first);
    arc_context_free(first);
    arc_context *second = arc_context_new();
    Leaf *other = made_in(second);
    join_thread(start_thread(release_leaf, leaf));
    arc_context_free(second);
    join_thread(start_thread(release_leaf, other));
}

SUITE("fibers", hooks_may_yield_in_any_order,
      the_stacks_of_fibers_may_be_arrays_on_that_of_the_thread,
      a_hook_may_run_fibers_whose_stacks_lie_above_it,
      a_hook_may_come_back_on_another_thread_with_its_context,
      with_a_context_a_clear_that_yields_is_still_audited, a_real_jump_is_still_caught,
      contexts_on_one_thread_may_share_private_objects,
      two_threads_on_one_private_object_are_found_whatever_their_contexts,
      any_thread_may_take_over_the_objects_of_a_context_that_was_freed)
