/* The stack that a module can see holds only the variables whose addresses are taken. Return
 * addresses are the engine's, so frames can be compared but not walked. */
#include "arc/os/wasi/stack.h"
#include "diag/os/control.h"
#include "diag/os/freeze.h"
#include "diag/os/stack_memo.h"

enum {
    SPARE_STACK_SIZE = 128 << 10
};

static _Alignas(16) char spare_stack[SPARE_STACK_SIZE];

static inline __attribute__((always_inline)) void *swap_stack_pointer(void *next) {
    void *previous = NULL;
    __asm__ volatile(".globaltype __stack_pointer, i32\n"
                     "global.get __stack_pointer\n"
                     "local.get %1\n"
                     "global.set __stack_pointer\n"
                     "local.set %0"
                     : "=r"(previous)
                     : "r"(next)
                     : "memory");
    return previous;
}

void arc_os_with_room(void (*work)(void *), void *context) {
    if ((uintptr_t)__builtin_frame_address(0) - (uintptr_t)spare_stack <= sizeof spare_stack) {
        work(context);
        return;
    }
    void *previous = swap_stack_pointer(spare_stack + sizeof spare_stack);
    work(context);
    swap_stack_pointer(previous);
}

/* Its one use is for the symbolizer, which needs next to no stack here. */
bool arc_os_run_with_stack(size_t size, void (*work)(void *), void *context) {
    (void)size;
    arc_os_with_room(work, context);
    return true;
}

typedef struct look {
    void (*work)(const arc_os_thread *caller, void *context);
    void *context;
} look;

static void run_look(void *context) {
    const look *self = context;
    self->work(&(arc_os_thread){0}, self->context);
}

/* No stack is scanned, so the thread needs no description. */
void arc_os_from_here(void (*work)(const arc_os_thread *, void *), void *context) {
    arc_os_with_room(run_look, &(look){work, context});
}

bool arc_os_skip_frames_after_main(arc_os_thread *caller) {
    (void)caller;
    return false;
}

bool arc_on_own_stack(arc_unwinder *self, const void *address) {
    (void)self;
    return arc_stack_at((uintptr_t)address).size != 0;
}

arc_ancestry arc_find_frame(arc_unwinder *self, const void *frame, const void *ancestor) {
    if (!arc_on_own_stack(self, frame) || !arc_on_own_stack(self, ancestor))
        return ARC_ANCESTRY_UNKNOWN;
    return (uintptr_t)ancestor > (uintptr_t)frame ? ARC_ANCESTOR_FOUND : ARC_ANCESTOR_ABSENT;
}
