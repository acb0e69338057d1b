/* A *memo* keeps a value for each recent stack, and finds it again with no walk.
 *
 * Each step of a walk waits for the one before. The memo instead guesses the walk's footprint
 * (diag/os/unwind.h) from the address of the first frame and its return address, loads those words
 * all at once, and looks their hash up. A wrong guess hashes other words, and so finds nothing. */
#ifndef DIAG_OS_STACK_MEMO_H
#define DIAG_OS_STACK_MEMO_H

#include "diag/os/unwind.h"

enum {
    ARC_MEMO_GUESS_BITS = 8,
    ARC_MEMO_USUAL_WORDS = 8
};

typedef struct arc_memo_guess {
    _Alignas(64) arc_footprint footprint; /* padded to ARC_MEMO_USUAL_WORDS with its first word */
    uint64_t place; /* the frame and the stack on which its words are known to be readable */
    uint64_t seed;  /* a hash of the footprint */
} arc_memo_guess;

/* Each thread has its own guesses, and all share the values. All zero is empty. */
typedef struct arc_stack_memo {
    arc_memo_guess guesses[1 << ARC_MEMO_GUESS_BITS];
} arc_stack_memo;

/* Keeps `value` for the stack that has just been walked from `frame`, and for `key`. One key must
 * always go with walks of one length. */
void arc_stack_remember(arc_stack_memo *self, const arc_unwinder *unwinder, const void *frame,
                        const arc_footprint *footprint, uint64_t key, uint32_t value);

/* The value for the stack that begins at `frame`, and for `key`; 0 if the memo does not have it. */
uint32_t arc_stack_recall(const arc_stack_memo *self, const arc_unwinder *unwinder,
                          const void *frame, uint64_t key);

#endif
