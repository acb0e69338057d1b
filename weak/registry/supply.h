/* The free registry entries that no thread has, and the memory under them. */
#ifndef WEAK_REGISTRY_SUPPLY_H
#define WEAK_REGISTRY_SUPPLY_H

#include "arc/base/core.h"

/* Tests build the library with a small limit. */
#ifndef ARC_LAST_INDEX
#define ARC_LAST_INDEX ARC_IMPL_INDEX
#endif

/* Entries move between threads in lists of at most this many. */
#define ARC_BATCH 256U

typedef struct arc_batch {
    uint32_t first; /* 0 if it is empty */
    uint32_t length;
} arc_batch;

/* Empty for want of memory, or with `*at_limit` set if every index is in use. */
arc_batch arc_supply_take(bool *at_limit);
void arc_supply_give(arc_batch batch);

/* Atomic. Whether any entry's generation has ended under its lock, so that another thread may take
 * the lock of an entry that is free. */
ARC_HIDDEN bool arc_entries_may_be_locked;

/* Gives back what has lain unused. Returns whether there was more than may stay for good. */
bool arc_supply_settle(void);

/* Gives back the memory of every system page whose entries are all here. */
void arc_supply_trim(void);

#endif
