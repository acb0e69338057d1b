/* The stack that the linker has laid out. */
#ifndef ARC_OS_WASI_STACK_H
#define ARC_OS_WASI_STACK_H

#include "arc/base/core.h"

/* The linker puts the stack between the last two, and it grows down towards the program's
 * variables. With --stack-first it lies below the first instead, and grows down to address 0. */
extern char arc_variables_start[] __asm__("__global_base");
extern char arc_variables_end[] __asm__("__data_end");
extern char arc_malloc_start[] __asm__("__heap_base");

typedef struct arc_linear_stack {
    size_t size;
    size_t left; /* below the address */
} arc_linear_stack;

/* All zero for an address that is not on that stack. */
ARC_INLINE arc_linear_stack arc_stack_at(uintptr_t address) {
    bool first = address < (uintptr_t)arc_variables_start;
    uintptr_t low = first ? 0 : (uintptr_t)arc_variables_end;
    size_t size = (uintptr_t)(first ? arc_variables_start : arc_malloc_start) - low;
    return address - low <= size ? (arc_linear_stack){size, address - low}
                                 : (arc_linear_stack){0, 0};
}

#endif
