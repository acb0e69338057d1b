/* Serial numbers, which order objects by birth. They are unique and start at 1, but have gaps.
 *
 * One counter would be a cache line that all threads fight over, so a thread takes a *block* of
 * numbers at a time. It leaves the block as soon as another thread has taken a later one, which
 * keeps the order exact. Only while that happens at nearly every birth does it stay in each block
 * for some microseconds. Births of different threads that are so close may be out of order; none
 * ever crosses a checkpoint or a fork. */
#ifndef ARC_DBG_TRACK_SERIALS_H
#define ARC_DBG_TRACK_SERIALS_H

#include "arc/base/core.h"

/* A thread's block. All zero is empty. */
typedef struct arc_dbg_serials {
    uint64_t next;
    uint64_t last;
    uint64_t taken_at; /* by arc_os_rough_time */
    unsigned streak;   /* how many blocks in a row were overtaken at once */
} arc_dbg_serials;

uint64_t arc_dbg_next_serial(arc_dbg_serials *block);

/* No object so far has a higher number. */
uint64_t arc_dbg_last_serial(void);

/* A number above those of all objects so far, and no higher than any later one's. */
uint64_t arc_dbg_checkpoint(void);

#endif
