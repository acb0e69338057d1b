/* The one thread ends only with the process, so no cleanup is ever called. */
#include "arc/os/process.h"

#include "arc/base/fault.h"
#include "arc/os/wasi/stack.h"

#include <stdlib.h>

#ifdef _REENTRANT
#error "arcrt does not support threads on WebAssembly: compile it without -pthread"
#endif

enum {
    /* For the frames of a hook, and of the fault with its message. */
    STACK_MARGIN = 8 << 10
};

void arc_thread_attach_slow(void) {
    arc_this_thread()->attached = true;
}

void arc_at_thread_end(arc_cleanup cleanup, void (*action)(void)) {
    (void)cleanup;
    (void)action;
    arc_thread_attach();
}

bool arc_at_exit(void (*action)(void)) {
    return atexit(action) == 0;
}

bool arc_thread_stack_is_half_used(uintptr_t address) {
    arc_stack_room stack = arc_stack_at(address);
    return stack.left < stack.size / 2;
}

bool arc_small_stack_runs_short(void) {
    arc_stack_room stack = arc_stack_at((uintptr_t)__builtin_frame_address(0));
    return stack.left < stack.size / 4;
}

void arc_require_stack(const arc_type *level) {
    arc_stack_room stack = arc_stack_at((uintptr_t)__builtin_frame_address(0));
    if (ARC_UNLIKELY(stack.left < arc_min(STACK_MARGIN, stack.size / 4)))
        arc_raise(ARC_FAULT_LIMIT, level,
                  "too little of the %zu KiB stack is left for a hook of %s: release in clear and "
                  "not in finalize, or link with -Wl,-z,stack-size=BYTES",
                  stack.size >> 10, arc_type_name(level));
}
