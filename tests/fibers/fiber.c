#include "fiber.h"

#include <sys/mman.h>
#include <ucontext.h>

enum {
    GUARD_SIZE = 64 << 10,
    STACK_SIZE = 128 << 10
};

struct fiber {
    ucontext_t registers;
    ucontext_t *resumer;
    void (*body)(void *);
    void *argument;
    arc_context *context;
    char *mapping;
    bool ended;
};

/* Never read after a switch, which may have changed the thread. */
static __thread fiber *running;

static void enter(void) {
    fiber *self = running;
    self->body(self->argument);
    self->ended = true;
    setcontext(self->resumer);
}

/* A function of its own, since a compiler takes getcontext to return twice. */
static __attribute__((noinline)) void prepare(ucontext_t *registers, char *stack) {
    REQUIRE(getcontext(registers) == 0);
    registers->uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_SIZE};
    makecontext(registers, enter, 0);
}

fiber *fiber_new(void (*body)(void *), void *argument, bool own_context) {
    fiber *self = calloc(1, sizeof *self);
    REQUIRE(self);
    self->body = body;
    self->argument = argument;
    self->context = own_context ? arc_context_new() : NULL;
    self->mapping =
        mmap(NULL, GUARD_SIZE + STACK_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(self->mapping != MAP_FAILED);
    REQUIRE(mprotect(self->mapping + GUARD_SIZE, STACK_SIZE, PROT_READ | PROT_WRITE) == 0);
    prepare(&self->registers, self->mapping + GUARD_SIZE);
    return self;
}

bool fiber_resume(fiber *self) {
    ucontext_t here;
    self->resumer = &here;
    running = self;
    if (self->context)
        REQUIRE(arc_context_switch(self->context) == NULL);
    REQUIRE(swapcontext(&here, &self->registers) == 0);
    if (self->context)
        REQUIRE(arc_context_switch(NULL) == self->context);
    running = NULL;
    if (!self->ended)
        return true;
    arc_context_free(self->context);
    munmap(self->mapping, GUARD_SIZE + STACK_SIZE);
    free(self);
    return false;
}

void fiber_yield(void) {
    fiber *self = running;
    if (self)
        REQUIRE(swapcontext(&self->registers, self->resumer) == 0);
}

arc_context *fiber_context(const fiber *self) {
    return self->context;
}

void fibers_finish(fiber **fibers, size_t count, uint64_t seed) {
    while (count > 0) {
        size_t chosen = (next_random(&seed) >> 32) % count;
        if (!fiber_resume(fibers[chosen]))
            fibers[chosen] = fibers[--count];
    }
}
