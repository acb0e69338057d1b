/* The supply of registry entries. A free entry's state is the generation of its next target. */
#ifndef WEAK_ENTRIES_H
#define WEAK_ENTRIES_H

#include "arc/process.h"

/* Tests build the library with small limits. */
#ifndef ARC_LAST_INDEX
#define ARC_LAST_INDEX ARC_IMPL_INDEX
#endif
#ifndef ARC_LAST_GENERATION
#define ARC_LAST_GENERATION 0xFFFFFFFCU
#endif

/* Entries move between threads in batches of at most this many. */
#define ARC_BATCH 256U

/* The two links of a free entry; index 0 is never used, and ends a list. */
enum {
    ARC_NEXT_ENTRY,
    ARC_NEXT_BATCH
};

typedef struct arc_entry_cache {
    uint32_t first;
    uint32_t room;  /* for how many more before the list makes a batch; 0 until attached */
    uint32_t spare; /* a whole batch */
} arc_entry_cache;

ARC_HIDDEN ARC_THREAD_LOCAL arc_entry_cache arc_entries;

/* Faults, naming `type`, at the limit or for want of memory. */
uint32_t arc_entry_take_slow(const arc_type *type);
void arc_entry_give_slow(uint32_t index);

ARC_INLINE uint32_t arc_entry_pop(void) {
    uint32_t index = arc_entries.first;
    arc_entries.first = arc_impl_entry_at(index)->links[ARC_NEXT_ENTRY];
    arc_entries.room++;
    return index;
}

ARC_INLINE uint32_t arc_entry_take(const arc_type *type) {
    return ARC_LIKELY(arc_entries.first) ? arc_entry_pop() : arc_entry_take_slow(type);
}

ARC_INLINE void arc_entry_give(uint32_t index, arc_impl_entry *entry) {
    if (ARC_UNLIKELY(arc_entries.room == 0)) {
        arc_entry_give_slow(index);
        return;
    }
    entry->links[ARC_NEXT_ENTRY] = arc_entries.first;
    arc_entries.first = index;
    arc_entries.room--;
}

#endif
