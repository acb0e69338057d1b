/* Entries are never returned to the system: an observer may outlive its target by any time, and
 * must then still find the generation that tells it so. */
#include "weak/entries.h"

#include "arc/base/fault.h"
#include "arc/base/registry_seam.h"
#include "arc/os/process.h"
#include "arc/os/tools.h"

#include <sys/mman.h>

/* Tests build the library with a small limit. */
#ifndef ARC_LAST_INDEX
#define ARC_LAST_INDEX ARC_IMPL_INDEX
#endif

/* Entries move between threads in batches of at most this many. */
#define BATCH 256U

#define CHUNK_ENTRIES (1U << ARC_IMPL_CHUNK_BITS)

arc_impl_entry *arc_impl_registry[ARC_IMPL_CHUNKS];

/* A whole batch beside the thread's list, so that going back and forth over the end of one is
 * cheap. */
static ARC_THREAD_LOCAL uint32_t spare;

/* Under the core's mutex. A batch's length is in its first entry's shape. */
static uint32_t batches;
static uint32_t next_unused = 1;

static void give_batch(uint32_t first, uint32_t length) {
    if (!first)
        return;
    arc_impl_entry *entry = arc_impl_entry_at(first);
    entry->shape = (uint16_t)length;
    arc_lock();
    entry->next.batch = batches;
    batches = first;
    arc_unlock();
}

/* Links a batch of entries that were never used, unless the limit or the memory is reached. */
static void add_batch(void) {
    if (next_unused > ARC_LAST_INDEX)
        return;
    arc_impl_entry **chunk = &arc_impl_registry[next_unused / CHUNK_ENTRIES];
    if (!*chunk) {
        arc_tools_hide_begin();
        /* Not from malloc: LeakSanitizer would take each entry for a reference to its target. */
        void *memory = mmap(NULL, CHUNK_ENTRIES * sizeof **chunk, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        *chunk = memory == MAP_FAILED ? NULL : memory;
        arc_tools_hide_end();
    }
    if (!*chunk)
        return;
    uint32_t last = next_unused | (BATCH - 1);
    last = last < ARC_LAST_INDEX ? last : ARC_LAST_INDEX;
    for (uint32_t index = next_unused; index < last; index++)
        arc_impl_entry_at(index)->next.entry = index + 1;
    arc_impl_entry_at(next_unused)->shape = (uint16_t)(last - next_unused + 1);
    batches = next_unused;
    next_unused = last + 1;
}

static void set_list(uint32_t first, uint32_t length) {
    arc_impl_thread.first_entry = first;
    arc_impl_thread.entry_room = BATCH - length;
}

static void take_batch(const arc_type *type) {
    arc_lock();
    if (!batches)
        add_batch();
    uint32_t first = batches;
    bool at_limit = next_unused > ARC_LAST_INDEX;
    if (first)
        batches = arc_impl_entry_at(first)->next.batch;
    arc_unlock();
    if (!first && at_limit)
        arc_raise(ARC_FAULT_LIMIT, type, "cannot observe a %s: the limit is %u observed objects",
                  arc_type_name(type), (unsigned)ARC_LAST_INDEX);
    if (!first)
        arc_raise(ARC_FAULT_OUT_OF_MEMORY, type, "out of memory while observing a %s",
                  arc_type_name(type));
    set_list(first, arc_impl_entry_at(first)->shape);
}

void arc_entries_refill(const arc_type *type) {
    arc_at_thread_end(ARC_CLEANUP_REGISTRY, arc_registry_thread_ends);
    if (spare)
        set_list(spare, BATCH);
    else
        take_batch(type);
    spare = 0;
}

/* A list with no room is a whole batch, or is that of a thread that has none yet. */
void arc_entry_give(uint32_t index) {
    if (arc_impl_thread.entry_room == 0) {
        arc_at_thread_end(ARC_CLEANUP_REGISTRY, arc_registry_thread_ends);
        give_batch(spare, BATCH);
        spare = arc_impl_thread.first_entry;
        set_list(0, 0);
    }
    arc_registry_push(index, arc_impl_entry_at(index));
    if (ARC_UNLIKELY(arc_thread.ended))
        arc_registry_thread_ends();
}

void arc_registry_thread_ends(void) {
    give_batch(spare, BATCH);
    give_batch(arc_impl_thread.first_entry, BATCH - arc_impl_thread.entry_room);
    spare = arc_impl_thread.first_entry = arc_impl_thread.entry_room = 0;
}
