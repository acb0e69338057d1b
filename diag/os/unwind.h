/* Reading the calling thread's stack of return addresses, for Debug.
 *
 * The unwinder takes no lock, opens no descriptor, allocates nothing, has no cancellation point and
 * keeps errno. So it may run anywhere: inside the loader, in a signal handler, or after a fork.
 *
 * It stops, with the frames that it has, at code that no loaded module describes (a JIT's), at a
 * frame whose description it cannot follow, and where a description leads to unreadable memory (the
 * end of a fiber's stack). It reads through signal frames on x86 only. */
#ifndef DIAG_OS_UNWIND_H
#define DIAG_OS_UNWIND_H

#include "arc/base/core.h"

enum {
    ARC_UNWIND_PROBES = 32,
    ARC_FOOTPRINT_WORDS = 20
};

/* What the unwinder has learnt about readable memory. Each thread has its own; zero is ready. */
typedef struct arc_unwinder {
    uintptr_t low, high; /* the part of the thread's own stack that is known so far */
    uintptr_t floor;     /* no lower address is on that stack */
    uintptr_t probes[ARC_UNWIND_PROBES]; /* frames on other stacks that proved readable */
} arc_unwinder;

/* The *footprint* of a walk is the words of the stack that decided its course. While they keep
 * their values, another walk from the same frame finds the same. See diag/os/stack_memo.h. */
typedef struct arc_footprint {
    uint16_t offsets[ARC_FOOTPRINT_WORDS]; /* in words from the first frame */
    uint32_t libraries; /* a bit for each word that is the first in a run of an unloadable module */
    uint8_t count;      /* 0 if the walk has no footprint that can be described */
    bool absolute;      /* some word is the address of a frame */
} arc_footprint;

typedef struct arc_trace {
    uint64_t hash; /* of the frames; it also tells apart code that was loaded in another's place */
    uint32_t count;
    bool whole; /* the last frame is the thread's outermost */
} arc_trace;

/* Stores up to `most` return addresses, innermost first. `frame` is __builtin_frame_address(0) of a
 * function that is under way on this stack, and the first address is that function's own. */
arc_trace arc_unwind(arc_unwinder *self, const void *frame, const void **frames, size_t most,
                     arc_footprint *footprint);

/* A hash that tells the library at a return address from others that were loaded in its place. */
uint64_t arc_library_identity(uintptr_t return_address);

/* The load is in assembly, since a sanitizer would object to reads of other functions' frames. */
ARC_INLINE uintptr_t arc_stack_word(const void *frame, uintptr_t index) {
    uintptr_t word = 0;
#if defined(__x86_64__)
    __asm__ volatile("mov (%1,%2,8), %0" : "=r"(word) : "r"(frame), "r"(index));
#elif defined(__i386__)
    __asm__ volatile("mov (%1,%2,4), %0" : "=r"(word) : "r"(frame), "r"(index));
#elif defined(__wasm__)
    word = ((const uintptr_t *)frame)[index];
#else
    __asm__ volatile("ldr %0, [%1, %2, lsl #3]" : "=r"(word) : "r"(frame), "r"(index));
#endif
    return word;
}

typedef enum arc_ancestry {
    ARC_ANCESTOR_FOUND,
    ARC_ANCESTOR_ABSENT, /* the walk reached the function that the thread was started in */
    ARC_ANCESTRY_UNKNOWN /* it stopped short, as it does at the end of a fiber's stack */
} arc_ancestry;

/* Whether `ancestor` is the __builtin_frame_address(0) of a direct or indirect caller of the
 * function that `frame` belongs to. `ancestor` is not followed. */
arc_ancestry arc_find_frame(arc_unwinder *self, const void *frame, const void *ancestor);

/* Whether `address` is on the calling thread's own and not on a
 * fiber's or a signal handler's. A stack that lies inside the thread's own counts as part of it. */
bool arc_on_own_stack(arc_unwinder *self, const void *address);

#endif
