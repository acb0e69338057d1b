/* Where the calling thread's stack is. Stacks grow downwards. */
#ifndef ARC_OS_STACK_H
#define ARC_OS_STACK_H

#include "arc/base/core.h"

/* An address in the caller's frame. Reading the register saves setting up a frame pointer. */
ARC_INLINE uintptr_t arc_stack_pointer(void) {
#if defined(__x86_64__) && defined(__LP64__)
    uintptr_t pointer = 0;
    __asm__ volatile("{movq %%rsp, %0|mov %0, rsp}" : "=r"(pointer));
    return pointer;
#else
    return (uintptr_t)__builtin_frame_address(0);
#endif
}

typedef enum arc_os_backing {
    ARC_STACK_MAPPED,   /* all of it is there */
    ARC_STACK_GROWING,  /* it is mapped as it is used, and no limit stands in the way at present */
    ARC_STACK_UNCERTAIN /* using more of it may fail */
} arc_os_backing;

typedef struct arc_os_stack {
    uintptr_t top; /* 0 if there was no memory to find out */
    size_t size;   /* 0 if the system does not say */
    arc_os_backing backing;
} arc_os_stack;

/* The stack that the thread started on, whichever one the caller is on. It leaves errno alone. */
arc_os_stack arc_os_find_stack(void);

#endif
