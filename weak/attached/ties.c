#include "weak/attached/ties.h"

#include "arc/base/fault.h"
#include "arc/base/thread.h"
#include "arc/os/memory.h"
#include "weak/attached/map.h"

#define ANNEXES_PER_CHUNK (1U << ARC_IMPL_CHUNK_BITS)

/* The entry's shape while one of its lists is being changed. If a fork leaves it so, the `next`
 * pointers are right, since each change to them is one store, but a `link` may not be. */
#define RELINKING_SHAPE (ARC_TIED_SHAPE + 1)

_Static_assert(sizeof(arc_annex) == sizeof(arc_impl_entry), "annexes lie as entries do");

/* Atomic. One for each chunk of the registry, mapped when an entry of that chunk is first tied. */
static arc_annex *annex_chunks[ARC_IMPL_CHUNKS];

static arc_annex *annex_chunk_of(uint32_t index) {
    return __atomic_load_n(&annex_chunks[index / ANNEXES_PER_CHUNK], __ATOMIC_ACQUIRE);
}

arc_annex *arc_annex_at(uint32_t index) {
    return annex_chunk_of(index) + index % ANNEXES_PER_CHUNK;
}

void arc_annexes_discard(uint32_t first, uint32_t count) {
    if (annex_chunk_of(first))
        arc_os_discard(arc_annex_at(first), count * sizeof(arc_annex));
}

uint64_t arc_ties_prepare(arc_header *subject) {
    uint64_t bits = arc_registry_observe(subject);
    if (ARC_LIKELY(annex_chunk_of(arc_bits_index(bits))))
        return bits;
    arc_annex *chunk = arc_os_map(ANNEXES_PER_CHUNK * sizeof *chunk, arc_os_page_size());
    if (!chunk)
        arc_raise(ARC_FAULT_OUT_OF_MEMORY, subject->type, "out of memory while observing a %s",
                  arc_name_of(subject));
    arc_annex *none = NULL;
    if (!__atomic_compare_exchange_n(&annex_chunks[arc_bits_index(bits) / ANNEXES_PER_CHUNK], &none,
                                     chunk, false, __ATOMIC_RELEASE, __ATOMIC_ACQUIRE))
        arc_os_unmap(chunk, ANNEXES_PER_CHUNK * sizeof *chunk);
    return bits;
}

bool arc_lock_in_sight(arc_spin *lock) {
    bool abandoned = arc_spin_lock(lock);
    arc_tools_acquire(lock);
    return abandoned;
}

void arc_unlock_in_sight(arc_spin *lock) {
    arc_tools_release(lock);
    arc_spin_unlock(lock);
}

/* The fences keep the compiler from moving a change to a list across this. */
static void set_tied_shape(uint64_t subject, uint16_t shape) {
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    __atomic_store_n(&arc_bits_entry(subject)->shape, shape, __ATOMIC_RELAXED);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

static void repair_tie_links(arc_due **link) {
    for (; *link; link = &(*link)->next)
        ((arc_tie *)*link)->link = link;
}

arc_annex *arc_ties_lock(uint64_t subject) {
    arc_impl_entry *entry = arc_bits_entry(subject);
    arc_lock_in_sight(&entry->lock);
    if (!arc_bits_are_current(subject))
        return NULL;
    arc_annex *annex = arc_annex_at(arc_bits_index(subject));
    if (ARC_UNLIKELY(arc_entry_shape(entry) == RELINKING_SHAPE)) {
        repair_tie_links(&annex->notices);
        repair_tie_links(&annex->pairs);
        set_tied_shape(subject, ARC_TIED_SHAPE);
    }
    return annex;
}

void arc_ties_unlock(uint64_t subject) {
    arc_unlock_in_sight(&arc_bits_entry(subject)->lock);
}

void arc_tie_link(arc_tie *tie, arc_due **list) {
    tie->due.next = *list;
    tie->link = list;
    set_tied_shape(tie->subject, RELINKING_SHAPE);
    if (*list)
        ((arc_tie *)*list)->link = &tie->due.next;
    *list = &tie->due;
    set_tied_shape(tie->subject, ARC_TIED_SHAPE);
}

void arc_tie_unlink(arc_tie *tie) {
    ARC_ASSERT(*tie->link == &tie->due);
    set_tied_shape(tie->subject, RELINKING_SHAPE);
    *tie->link = tie->due.next;
    if (tie->due.next)
        ((arc_tie *)tie->due.next)->link = tie->link;
    set_tied_shape(tie->subject, ARC_TIED_SHAPE);
}

static void put_on_due_list(arc_due *due) {
    due->next = arc_this_thread()->due;
    arc_this_thread()->due = due;
}

/* Each list is turned round on the way, so the notices come first, and the oldest of them first. */
bool arc_ties_come_due(uint32_t index) {
    arc_impl_entry *entry = arc_impl_entry_at(index);
    const arc_due *before = arc_this_thread()->due;
    arc_lock_in_sight(&entry->lock);
    arc_annex lists = *arc_annex_at(index);
    *arc_annex_at(index) = (arc_annex){NULL, NULL};
    arc_entry_expire(entry);
    for (arc_due *pair = lists.pairs, *next = NULL; pair; pair = next) {
        next = pair->next;
        if (arc_pair_leave_map((arc_pair *)pair))
            put_on_due_list(pair);
    }
    for (arc_due *notice = lists.notices, *next = NULL; notice; notice = next) {
        next = notice->next;
        put_on_due_list(notice);
    }
    arc_unlock_in_sight(&entry->lock);
    return arc_this_thread()->due != before;
}
