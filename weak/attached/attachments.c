#include "weak/attached/attachments.h"

#include "arc/base/fault.h"
#include "arc/base/thread.h"
#include "arc/os/memory.h"
#include "weak/attached/map.h"

#define ANNEXES_PER_CHUNK (1U << ARC_IMPL_CHUNK_BITS)

/* The entry's shape while one of its lists is being changed. If a fork leaves it so, the `next`
 * pointers are right, since each change to them is one store, but a `link` may not be. */
#define RELINKING_SHAPE (ARC_ATTACHED_SHAPE + 1)

_Static_assert(sizeof(arc_annex) == sizeof(arc_impl_entry), "annexes lie as entries do");

/* Atomic. One for each chunk of the registry, mapped when one of its entries first needs it. */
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

static bool map_annex_of(uint32_t index) {
    if (ARC_LIKELY(annex_chunk_of(index)))
        return true;
    arc_annex *chunk = arc_os_map(ANNEXES_PER_CHUNK * sizeof *chunk, arc_os_page_size());
    if (chunk)
        arc_os_set_huge_pages(chunk, ANNEXES_PER_CHUNK * sizeof *chunk, false);
    arc_annex *none = NULL;
    if (chunk && !__atomic_compare_exchange_n(&annex_chunks[index / ANNEXES_PER_CHUNK], &none,
                                              chunk, false, __ATOMIC_RELEASE, __ATOMIC_ACQUIRE))
        arc_os_unmap(chunk, ANNEXES_PER_CHUNK * sizeof *chunk);
    return chunk != NULL;
}

/* The annex is asked for twice, since another thread may give the subject another entry. */
uint64_t arc_attachments_prepare(arc_header *subject) {
    if (!arc_registry_can_enrol(subject) || !map_annex_of(arc_registry_next_index(subject)))
        return 0;
    uint64_t bits = arc_registry_observe(subject);
    return map_annex_of(arc_bits_index(bits)) ? bits : 0;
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
static void set_attached_shape(uint64_t subject, uint16_t shape) {
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    __atomic_store_n(&arc_bits_entry(subject)->shape, shape, __ATOMIC_RELAXED);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

static void repair_attachment_links(arc_due **link) {
    for (; *link; link = &(*link)->next)
        ((arc_attachment *)*link)->link = link;
}

arc_annex *arc_attachments_lock(uint64_t subject) {
    arc_impl_entry *entry = arc_bits_entry(subject);
    arc_lock_in_sight(&entry->lock);
    if (!arc_bits_are_current(subject))
        return NULL;
    arc_annex *annex = arc_annex_at(arc_bits_index(subject));
    if (ARC_UNLIKELY(arc_entry_shape(entry) == RELINKING_SHAPE)) {
        repair_attachment_links(&annex->notices);
        repair_attachment_links(&annex->pairs);
        set_attached_shape(subject, ARC_ATTACHED_SHAPE);
    }
    return annex;
}

void arc_attachments_unlock(uint64_t subject) {
    arc_unlock_in_sight(&arc_bits_entry(subject)->lock);
}

void arc_attachment_link(arc_attachment *attachment, arc_due **list) {
    attachment->due.next = *list;
    attachment->link = list;
    set_attached_shape(attachment->subject, RELINKING_SHAPE);
    if (*list)
        ((arc_attachment *)*list)->link = &attachment->due.next;
    *list = &attachment->due;
    set_attached_shape(attachment->subject, ARC_ATTACHED_SHAPE);
}

void arc_attachment_unlink(arc_attachment *attachment) {
    ARC_ASSERT(*attachment->link == &attachment->due);
    set_attached_shape(attachment->subject, RELINKING_SHAPE);
    *attachment->link = attachment->due.next;
    if (attachment->due.next)
        ((arc_attachment *)attachment->due.next)->link = attachment->link;
    set_attached_shape(attachment->subject, ARC_ATTACHED_SHAPE);
}

static void put_on_due_list(arc_due *due) {
    due->next = arc_this_thread()->due;
    arc_this_thread()->due = due;
}

/* Each list is turned round on the way, so the notices come first, and the oldest of them first. */
bool arc_attachments_come_due(uint32_t index) {
    arc_impl_entry *entry = arc_impl_entry_at(index);
    const arc_due *before = arc_this_thread()->due;
    arc_lock_in_sight(&entry->lock);
    arc_annex lists = *arc_annex_at(index);
    *arc_annex_at(index) = (arc_annex){NULL, NULL};
    arc_entry_expire(entry);
    for (arc_due *pair = lists.pairs, *next = NULL; pair; pair = next) {
        next = pair->next;
        if (__atomic_load_n(&arc_pair_leave_map, __ATOMIC_RELAXED)((arc_pair *)pair))
            put_on_due_list(pair);
    }
    for (arc_due *notice = lists.notices, *next = NULL; notice; notice = next) {
        next = notice->next;
        put_on_due_list(notice);
    }
    arc_unlock_in_sight(&entry->lock);
    return arc_this_thread()->due != before;
}
