/* The *reserve* is the heap's free memory that is still resident: free chunks, and the free parts
 * of sparse pages. This keeps it to what retention.h allows. */
#ifndef ARC_HEAP_RESERVE_H
#define ARC_HEAP_RESERVE_H

#include "arc/base/core.h"

/* That many bytes are being taken from memory that is not resident. */
void arc_reserve_missed(size_t bytes);

/* Gives back whatever is too much. Called with no lock held, after a visit to a pool or an arena.
 */
void arc_reserve_settle(void);

/* Whether it has more than may stay for good. */
bool arc_reserve_is_large(void);

/* Gives back all of it. Returns whether there was any. */
bool arc_reserve_empty(void);

#endif
