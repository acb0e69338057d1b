/* From a module's .eh_frame to the rule for one return address.
 *
 * A *rule* says how to get from a frame's registers to its caller's. Only the stack pointer and the
 * frame pointer are followed, which is all that compilers use to find a frame. The *slot* is where
 * the frame keeps its return address, and the *CFA* is the caller's stack pointer. */
#ifndef DIAG_OS_LINUX_UNWIND_RULE_H
#define DIAG_OS_LINUX_UNWIND_RULE_H

#include "arc/base/core.h"

typedef enum arc_rule_kind {
    ARC_RULE_FROM_SP,   /* the slot is `offset` bytes from the stack pointer */
    ARC_RULE_FROM_FP,   /* or from the frame pointer */
    ARC_RULE_REALIGNED, /* x86: the CFA itself is kept `offset` bytes from the frame pointer */
    ARC_RULE_SIGNAL,    /* x86: the stack pointer is at a signal's frame */
    ARC_RULE_OUTERMOST,
    ARC_RULE_UNREADABLE
} arc_rule_kind;

typedef union arc_rule {
    struct {
        unsigned kind : 3;
        unsigned unloadable : 1; /* for the cache: the code's module may be unloaded */
        int fp_words : 8;        /* from the slot to the caller's frame pointer; 0 if unchanged */
        unsigned cfa_words : 20; /* from the slot to the CFA */
        int32_t offset;
    };
    uint64_t bits;
} arc_rule;

/* `table` is a module's .eh_frame_hdr, which lists its functions' descriptions (FDEs) by address.
 * Gives the index of the last function that starts at or before `code`, or false for none. */
bool arc_fde_find(const void *table, uintptr_t code, uint32_t *index);

/* The rule in force at `code`, by that function's description. */
arc_rule arc_fde_rule(const void *table, uint32_t index, uintptr_t code);

/* A hash of that function's address and description. Any index may be passed. */
uint32_t arc_fde_hash(const void *table, uint32_t index);

#endif
