/* Entries are never returned to the system: an observer may outlive its target by any time, and
 * must then still find the generation that tells it so. */
#include "weak/entries.h"

#include "arc/fault.h"
#include "arc/registry_seam.h"
#include "arc/tools.h"

#include <stdlib.h>

#define CHUNK_ENTRIES (1U << ARC_IMPL_CHUNK_BITS)

arc_impl_entry *arc_impl_registry[ARC_IMPL_CHUNKS];
ARC_THREAD_LOCAL arc_entry_cache arc_entries;

/* Under the core's mutex. A batch's length is in its first entry's shape. */
static uint32_t batches;
static uint32_t next_unused = 1;

static void give_batch(uint32_t first, uint32_t length) {
    if (!first)
        return;
    arc_impl_entry *entry = arc_impl_entry_at(first);
    entry->shape = (uint16_t)length;
    arc_lock();
    entry->links[ARC_NEXT_BATCH] = batches;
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
        *chunk = calloc(CHUNK_ENTRIES, sizeof **chunk);
        arc_tools_hide_end();
    }
    if (!*chunk)
        return;
    uint32_t last = next_unused | (ARC_BATCH - 1);
    last = last < ARC_LAST_INDEX ? last : ARC_LAST_INDEX;
    for (uint32_t index = next_unused; index < last; index++)
        arc_impl_entry_at(index)->links[ARC_NEXT_ENTRY] = index + 1;
    arc_impl_entry_at(next_unused)->shape = (uint16_t)(last - next_unused + 1);
    batches = next_unused;
    next_unused = last + 1;
}

static void take_batch(const arc_type *type) {
    arc_lock();
    if (!batches)
        add_batch();
    uint32_t first = batches;
    bool at_limit = next_unused > ARC_LAST_INDEX;
    if (first)
        batches = arc_impl_entry_at(first)->links[ARC_NEXT_BATCH];
    arc_unlock();
    if (!first && at_limit)
        arc_raise(ARC_FAULT_LIMIT, type, "cannot observe a %s: the limit is %u observed objects",
                  arc_type_name(type), (unsigned)ARC_LAST_INDEX);
    if (!first)
        arc_raise(ARC_FAULT_OUT_OF_MEMORY, type, "out of memory while observing a %s",
                  arc_type_name(type));
    arc_entries = (arc_entry_cache){first, ARC_BATCH - arc_impl_entry_at(first)->shape, 0};
}

uint32_t arc_entry_take_slow(const arc_type *type) {
    arc_thread_attach();
    if (arc_entries.spare)
        arc_entries = (arc_entry_cache){arc_entries.spare, 0, 0};
    else
        take_batch(type);
    uint32_t index = arc_entry_pop();
    if (arc_thread.ended)
        arc_registry_thread_ends();
    return index;
}

void arc_entry_give_slow(uint32_t index) {
    arc_thread_attach();
    give_batch(arc_entries.spare, ARC_BATCH);
    arc_impl_entry_at(index)->links[ARC_NEXT_ENTRY] = 0;
    arc_entries = (arc_entry_cache){index, ARC_BATCH - 1, arc_entries.first};
    if (arc_thread.ended)
        arc_registry_thread_ends();
}

void arc_registry_thread_ends(void) {
    give_batch(arc_entries.spare, ARC_BATCH);
    give_batch(arc_entries.first, ARC_BATCH - arc_entries.room);
    arc_entries = (arc_entry_cache){0};
}
