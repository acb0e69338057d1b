/* How much free memory to keep rather than give back. There is no thread or timer, so the choice is
 * made as memory is freed.
 *
 * At first next to nothing is kept, so a spike goes back at once. Memory that was given back and is
 * needed again soon raises the allowance by that much, so a loop stops paying for page faults in
 * its third round. The allowance lapses when most of it has lain unused for a few seconds more than
 * the loop's pauses, and when far more is freed than it covers, which shows a new spike rather than
 * a loop.
 *
 * Threads update this with no lock. A lost update costs only a little memory or a few faults. */
#ifndef ARC_HEAP_RETENTION_H
#define ARC_HEAP_RETENTION_H

#include "arc/base/core.h"

/* All atomic, and all zero at first. Times are in milliseconds. */
typedef struct arc_retention {
    size_t allowance;
    size_t returned; /* of late, and not needed again yet */
    size_t overflow; /* returned since any was last needed */
    size_t peak;     /* of the bytes in use */
    arc_atomic_u64 returned_at;
    uint64_t pause;       /* from returning memory to needing it again, the last time */
    uint64_t drawn_on_at; /* when half of the allowance was last in use */
} arc_retention;

/* Atomic: somewhere, memory is kept that should go back in time, even if no more is freed. */
ARC_HIDDEN bool arc_memory_is_kept;

ARC_INLINE void arc_note_memory_kept(bool kept) {
    if (__atomic_load_n(&arc_memory_is_kept, __ATOMIC_SEQ_CST) != kept)
        __atomic_store_n(&arc_memory_is_kept, kept, __ATOMIC_SEQ_CST);
}

void arc_retention_returned(arc_retention *self, size_t bytes);

/* `bytes` that were not resident are about to be added to those `in_use`. */
void arc_retention_needed(arc_retention *self, size_t bytes, size_t in_use);

/* How many of the `kept` bytes may stay. */
size_t arc_retention_allows(arc_retention *self, size_t kept, size_t in_use);

/* Starts afresh, as after a trim. */
void arc_retention_forget(arc_retention *self, size_t in_use);

#endif
