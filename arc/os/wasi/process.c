/* The one thread ends only with the process, so no cleanup is ever called. */
#include "arc/os/process.h"

#include "arc/os/stack.h"
#include "arc/os/wasi/stack.h"

#include <stdlib.h>

#ifdef _REENTRANT
#error "arcrt does not support threads on WebAssembly: compile it without -pthread"
#endif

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

/* The engine has a stack of its own, for calls, which a module cannot measure. */
arc_os_stack arc_os_find_stack(void) {
    uintptr_t here = arc_stack_pointer();
    arc_linear_stack stack = arc_stack_at(here);
    return (arc_os_stack){here - stack.left + stack.size, stack.size, ARC_STACK_UNCERTAIN};
}
