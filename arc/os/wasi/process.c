/* The one thread ends only with the process, so no cleanup is ever called. */
#include "arc/os/process.h"

#include "arc/base/fault.h"

#include <stdlib.h>

/* The linker puts the stack between these, and it grows down towards the program's variables. With
 * --stack-first it lies below `variables_start` instead, and grows down to address 0. */
extern char arc_variables_start[] __asm__("__global_base");
extern char arc_variables_end[] __asm__("__data_end");
extern char arc_malloc_start[] __asm__("__heap_base");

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

/* The bytes of the stack below the address, or SIZE_MAX if it is not on the linker's stack. */
static size_t stack_below(uintptr_t address, size_t *whole) {
    bool first = address < (uintptr_t)arc_variables_start;
    uintptr_t low = first ? 0 : (uintptr_t)arc_variables_end;
    *whole = (uintptr_t)(first ? arc_variables_start : arc_malloc_start) - low;
    return address - low <= *whole ? address - low : SIZE_MAX;
}

bool arc_thread_stack_is_half_used(uintptr_t address) {
    size_t whole = 0;
    size_t left = stack_below(address, &whole);
    return left < whole / 2;
}

void arc_require_stack(const arc_type *level) {
    size_t whole = 0;
    size_t left = stack_below((uintptr_t)__builtin_frame_address(0), &whole);
    if (ARC_UNLIKELY(left < arc_min(STACK_MARGIN, whole / 2)))
        arc_raise(ARC_FAULT_LIMIT, level,
                  "too little of the %zu KiB stack is left for a hook of %s: release in clear and "
                  "not in finalize, or link with -Wl,-z,stack-size=BYTES",
                  whole >> 10, arc_type_name(level));
}
