/* The supply of registry entries. A free entry's state is the generation of its next target. */
#ifndef WEAK_REGISTRY_ENTRIES_H
#define WEAK_REGISTRY_ENTRIES_H

#include "arc/base/core.h"

/* Gives the thread, which has no free entry, some. Faults, naming `type`, at the limit or for want
 * of memory. */
void arc_entries_refill(const arc_type *type);

/* The same, but returns false in place of the fault. */
bool arc_entries_try_refill(bool *at_limit);

/* Frees an entry whether or not the thread's list has room. */
void arc_entry_give(uint32_t index);

/* Hands the calling thread's free entries to other threads. */
void arc_entries_hand_back(void);

#endif
