/* Batches that come back are kept whole, as far as arc/heap/retention.h allows. The rest are sorted
 * into *groups*: the entries of one system page. A group whose entries are all free is discarded.
 * Where memory is not paged, there are no groups and every batch is kept.
 *
 * An observer may outlive its target by any time, so the registry's addresses stay mapped, and no
 * entry may ever match a dead observer again. A discarded entry reads as generation 0, which is
 * never given out. When its group is used again, every entry starts from the highest generation
 * that any of them had reached. Model: sanitizer-ci/models/discarded_entry.pml. */
#include "weak/registry/supply.h"

#include "arc/base/registry_seam.h"
#include "arc/heap/list.h"
#include "arc/heap/retention.h"
#include "arc/heap/usage.h"
#include "arc/os/lock.h"
#include "arc/os/memory.h"
#include "weak/attached/attachments.h"

#define CHUNK_ENTRIES (1U << ARC_IMPL_CHUNK_BITS)
#define FIRST_GENERATION 2U
#define ALWAYS_KEPT ((size_t)128 << 10) /* bytes */
#define SORTED_AT_ONCE 32U              /* batches */

bool arc_entries_may_be_locked;

/* A chunk's groups follow its entries. */
typedef struct group {
    arc_link link;  /* in `partial` if it has free entries, or in `blank` if it is discarded */
    arc_batch free; /* in a discarded group, `first` is the generation to start again from */
    uint32_t start;
    uint16_t era;
} group;

/* Under the lock. A kept batch has its length in its first entry's shape. */
static struct {
    arc_spin lock;
    uint16_t era; /* changes when the lists are abandoned */
    uint32_t batches;
    uint32_t next_unused;
    bool shrinking; /* batches overflowed, and none has been needed since */
    size_t kept;    /* atomic: the bytes of the batches */
    size_t populated;
    arc_list partial;
    arc_list blank;
    arc_retention retention;
} supply;

static uint32_t group_entries(void) {
    return (uint32_t)arc_max(arc_os_page_size() / sizeof(arc_impl_entry), ARC_BATCH);
}

static group *group_of(uint32_t index, uint32_t entries) {
    group *groups = (group *)(arc_impl_registry[index / CHUNK_ENTRIES] + CHUNK_ENTRIES);
    return &groups[index % CHUNK_ENTRIES >> __builtin_ctz(entries)];
}

static void set_kept(size_t bytes) {
    __atomic_store_n(&supply.kept, bytes, __ATOMIC_RELAXED);
}

/* After a fork that caught another thread in the middle of a change, the child does without the
 * entries that were free. */
static void lock(void) {
    if (ARC_LIKELY(!arc_spin_lock(&supply.lock)))
        return;
    supply.era++;
    supply.batches = 0;
    supply.partial = supply.blank = (arc_list){0};
    set_kept(0);
}

/* Links the entries of a group that has none in use. Index 0 ends a list, so it is left out. */
static void populate(group *self, uint32_t generation) {
    uint32_t first = self->start + (self->start == 0);
    uint32_t last = (uint32_t)arc_min(self->start + group_entries() - 1, ARC_LAST_INDEX);
    for (uint32_t index = first; index <= last; index++) {
        arc_impl_entry *entry = arc_impl_entry_at(index);
        entry->next.entry = index < last ? index + 1 : 0;
        __atomic_store_n(&entry->state, generation, __ATOMIC_RELAXED);
    }
    self->free = (arc_batch){first, last - first + 1};
    self->era = supply.era;
    arc_list_push(&supply.partial, &self->link);
    size_t bytes = group_entries() * sizeof(arc_impl_entry);
    arc_retention_needed(&supply.retention, bytes, supply.populated);
    supply.populated += bytes;
    arc_total_add(&arc_total.outside, (ptrdiff_t)bytes);
}

/* Not from malloc: LeakSanitizer would take each entry for a reference to its target. */
static bool map_chunk(arc_impl_entry **chunk) {
    size_t size = CHUNK_ENTRIES * sizeof **chunk + CHUNK_ENTRIES / ARC_BATCH * sizeof(group);
    *chunk = arc_os_map(size, arc_os_page_size());
    if (*chunk)
        arc_os_set_huge_pages(*chunk, size, false);
    ARC_DEBUG_CALL(area_taken(*chunk, size));
    return *chunk != NULL;
}

static void add_group(void) {
    if (supply.blank.newest) {
        group *again = ARC_HOLDER(supply.blank.newest, group, link);
        arc_list_remove(&supply.blank, &again->link);
        populate(again, again->free.first);
        return;
    }
    uint32_t start = supply.next_unused;
    if (start > ARC_LAST_INDEX)
        return;
    arc_impl_entry **chunk = &arc_impl_registry[start / CHUNK_ENTRIES];
    if (!*chunk && !map_chunk(chunk))
        return;
    supply.next_unused += group_entries();
    group *added = group_of(start, group_entries());
    added->start = start;
    populate(added, FIRST_GENERATION);
}

static arc_batch take_from_group(group *self) {
    arc_batch batch = {self->free.first, (uint32_t)arc_min(self->free.length, ARC_BATCH)};
    self->free = (arc_batch){0, self->free.length - batch.length};
    if (self->free.length == 0) {
        arc_list_remove(&supply.partial, &self->link);
        return batch;
    }
    arc_impl_entry *last = arc_impl_entry_at(batch.first);
    for (uint32_t i = 1; i < batch.length; i++)
        last = arc_impl_entry_at(last->next.entry);
    self->free.first = last->next.entry;
    last->next.entry = 0;
    return batch;
}

/* In place of the groups, where memory is not paged. */
static arc_batch take_unused(void) {
    uint32_t start = supply.next_unused;
    arc_impl_entry **chunk = &arc_impl_registry[start / CHUNK_ENTRIES];
    if (start > ARC_LAST_INDEX || (!*chunk && !map_chunk(chunk)))
        return (arc_batch){0, 0};
    supply.next_unused += ARC_BATCH;
    arc_total_add(&arc_total.outside, ARC_BATCH * sizeof **chunk);
    arc_batch batch = {0, 0};
    for (uint32_t index = (uint32_t)arc_min(start + ARC_BATCH - 1, ARC_LAST_INDEX);
         index >= start && index > 0; index--) {
        arc_impl_entry *entry = &(*chunk)[index % CHUNK_ENTRIES];
        entry->next.entry = batch.first;
        entry->state = FIRST_GENERATION;
        batch = (arc_batch){index, batch.length + 1};
    }
    return batch;
}

static arc_batch take_kept(void) {
    const arc_impl_entry *entry = arc_impl_entry_at(supply.batches);
    arc_batch batch = {supply.batches, entry->shape};
    supply.batches = entry->next.batch;
    set_kept(supply.kept - batch.length * sizeof *entry);
    return batch;
}

arc_batch arc_supply_take(bool *at_limit) {
    arc_batch batch = {0, 0};
    lock();
    supply.shrinking = false;
    if (supply.batches) {
        batch = take_kept();
    } else if (!ARC_OS_PAGING) {
        batch = take_unused();
    } else {
        if (!supply.partial.newest)
            add_group();
        if (supply.partial.newest)
            batch = take_from_group(ARC_HOLDER(supply.partial.newest, group, link));
    }
    *at_limit = !batch.first && supply.next_unused > ARC_LAST_INDEX;
    arc_spin_unlock(&supply.lock);
    return batch;
}

/* Puts each entry of a batch in its group, and moves the groups that this completes to `whole`. */
static void sort_into_groups(arc_batch batch, arc_list *whole) {
    uint32_t entries = group_entries();
    for (uint32_t index = batch.first, next = 0; index; index = next) {
        arc_impl_entry *entry = arc_impl_entry_at(index);
        ARC_ASSERT(arc_impl_entry_state(entry) % 2 == 0 && arc_impl_entry_state(entry) > 0);
        group *home = group_of(index, entries);
        if (ARC_UNLIKELY(home->era != supply.era))
            *home = (group){.start = home->start, .era = supply.era};
        next = entry->next.entry;
        entry->next.entry = home->free.first;
        home->free.first = index;
        if (home->free.length++ == 0)
            arc_list_push(&supply.partial, &home->link);
        if (home->free.length == entries) {
            arc_list_remove(&supply.partial, &home->link);
            arc_list_push(whole, &home->link);
        }
    }
}

/* A load that has just lost a race with its target's death may still take an entry's lock. If the
 * discard freed that lock, its late unlock could free a later holder's. So every lock is taken
 * first, and the discard itself lets go of them. */
static void discard(uint32_t start, uint32_t count) {
    uint32_t entries = group_entries();
    arc_impl_entry *first = arc_impl_entry_at(start);
    bool locks = __atomic_load_n(&arc_entries_may_be_locked, __ATOMIC_RELAXED);
    for (uint32_t i = 0; locks && i < count; i++)
        arc_spin_lock(&first[i].lock);
    for (uint32_t i = 0; i < count; i += entries) {
        uint32_t generation = 0;
        for (const arc_impl_entry *entry = first + i; entry < first + i + entries; entry++)
            generation = (uint32_t)arc_max(generation, arc_impl_entry_state(entry));
        group_of(start + i, entries)->free = (arc_batch){generation, 0};
    }
    arc_os_discard(first, count * sizeof *first);
    /* Locked memory stays as it is, perhaps only a part of it. */
    for (uint32_t i = 0; locks && i < count; i += entries)
        for (uint32_t j = 0; j < entries && arc_impl_entry_state(&first[i]) != 0; j++)
            arc_spin_unlock(&first[i + j].lock);
    arc_annexes_discard(start, count);
    arc_total_add(&arc_total.outside, -(ptrdiff_t)(count * sizeof *first));
}

/* Moves the newest of the `whole` groups to `stretch`, with those after it that lie next to these
 * in one chunk, and discards them all with one call. */
static void discard_stretch(arc_list *whole, arc_list *stretch) {
    uint32_t entries = group_entries();
    uint32_t start = ARC_HOLDER(whole->newest, group, link)->start;
    uint32_t count = 0;
    while (whole->newest) {
        group *next = ARC_HOLDER(whole->newest, group, link);
        if (next->start / CHUNK_ENTRIES != start / CHUNK_ENTRIES ||
            (next->start != start + count && next->start + entries != start))
            break;
        start = (uint32_t)arc_min(start, next->start);
        count += entries;
        arc_list_remove(whole, &next->link);
        arc_list_push(stretch, &next->link);
    }
    discard(start, count);
}

/* Called with the lock held, which it gives up for a while. */
static void discard_groups(arc_list *whole) {
    arc_list discarded = {0};
    arc_spin_unlock(&supply.lock);
    while (whole->newest)
        discard_stretch(whole, &discarded);
    lock();
    while (discarded.newest) {
        arc_link *next = discarded.newest;
        arc_list_remove(&discarded, next);
        arc_list_push(&supply.blank, next);
        supply.populated -= group_entries() * sizeof(arc_impl_entry);
    }
}

static bool keeps_too_much(bool everything) {
    size_t allowed = everything ? 0
                                : arc_retention_allows(&supply.retention, supply.kept,
                                                       supply.populated - supply.kept);
    /* While the registry shrinks, each entry that is kept could hold a whole page back. */
    supply.shrinking |= supply.kept > allowed + ALWAYS_KEPT;
    return supply.batches && supply.kept > allowed && (supply.shrinking || everything);
}

/* Called with the lock held, and gives it up. Sorts a few batches at a time, until none is over. */
static void shed(bool everything) {
    /* A drain promises short pauses. */
    size_t left = arc_here()->scopes && !everything ? 2 : SIZE_MAX;
    while (ARC_OS_PAGING && left > 0 && keeps_too_much(everything)) {
        arc_list whole = {0};
        size_t sorted = 0;
        do {
            arc_batch batch = take_kept();
            sort_into_groups(batch, &whole);
            arc_retention_returned(&supply.retention, batch.length * sizeof(arc_impl_entry));
        } while (--left > 0 && ++sorted < SORTED_AT_ONCE && keeps_too_much(everything));
        discard_groups(&whole);
    }
    arc_spin_unlock(&supply.lock);
}

void arc_supply_give(arc_batch batch) {
    if (!batch.first)
        return;
    arc_impl_entry *entry = arc_impl_entry_at(batch.first);
    entry->shape = (uint16_t)batch.length;
    lock();
    entry->next.batch = supply.batches;
    supply.batches = batch.first;
    set_kept(supply.kept + batch.length * sizeof *entry);
    shed(false);
}

bool arc_supply_settle(void) {
    if (!ARC_OS_PAGING || __atomic_load_n(&supply.kept, __ATOMIC_RELAXED) <= ALWAYS_KEPT)
        return false;
    lock();
    shed(false);
    return true;
}

void arc_supply_trim(void) {
    lock();
    shed(true);
    lock();
    arc_retention_forget(&supply.retention, supply.populated);
    arc_spin_unlock(&supply.lock);
}
