/* Which stack memory the unwinder may read. A frame's description can be wrong, as those of
 * hand-written fiber trampolines often are, so no address that it gives is trusted. */
#ifndef DIAG_OS_LINUX_UNWIND_STACK_H
#define DIAG_OS_LINUX_UNWIND_STACK_H

#include "diag/os/unwind.h"

/* Readable memory: a word may be read at each address from `low` to `low + span`. */
typedef struct arc_window {
    uintptr_t low;
    uintptr_t span;
} arc_window;

ARC_INLINE bool arc_window_has(arc_window window, uintptr_t address) {
    return address - window.low <= window.span;
}

/* The window around `address`, which is on a live stack. */
arc_window arc_window_around(arc_unwinder *self, uintptr_t address);

/* A window that has `address`, where the frame of `code` is said to keep a word. It is empty,
 * with a span of 0, if the word cannot be read. */
arc_window arc_window_probe(arc_unwinder *self, uintptr_t code, uintptr_t address);

#endif
