#include "arc/death/queue.h"

#include "arc/base/fault.h"
#include "arc/death/death.h"
#include "arc/death/hooks.h"

/* While an object is an entry, its count reads as immortal, so that a hook's retains and releases
 * leave it alone. The rest of the count, and the info apart from what death cannot work out again,
 * hold the next entry without its third bit, which is zero. */
#define LINKED_COUNT 0x30000000U
#define KEPT_INFO (ARC_IMPL_STORAGE | ARC_IMPL_OBSERVED | ARC_IMPL_DYING | ARC_IMPL_HOOKS)

enum {
    COUNT_BITS = 27,
    LOW_INFO_BITS = 15, /* below HOOKS */
    HIGH_INFO_BITS = 11
};

_Static_assert(ARC_IMPL_HOOKS == 1U << LOW_INFO_BITS &&
                   ARC_IMPL_DYING == ARC_IMPL_HOOKS << (HIGH_INFO_BITS + 1),
               "the link lies around HOOKS");

static uint32_t low_bits(uint64_t word, unsigned count) {
    return (uint32_t)word & ((1U << count) - 1);
}

static void set_count_number(arc_header *object, uint32_t number) {
    uint32_t mode = arc_impl_count(object) & ~ARC_IMPL_NUMBER;
    __atomic_store_n(&object->count, mode | number, __ATOMIC_RELAXED);
}

static void link_object(arc_header *object, uintptr_t next) {
    uint64_t link = (uint64_t)next >> 3 << 2 | (next & 3);
    if (link >> (COUNT_BITS + LOW_INFO_BITS + HIGH_INFO_BITS))
        arc_raise(ARC_FAULT_OUT_OF_MEMORY, object->type,
                  "out of memory while releasing a %s, with addresses wider than 54 bits",
                  arc_name_of(object));
    set_count_number(object, LINKED_COUNT | low_bits(link, COUNT_BITS));
    link >>= COUNT_BITS;
    arc_set_info(object, (object->info & KEPT_INFO) | low_bits(link, LOW_INFO_BITS) |
                             (uint32_t)(link >> LOW_INFO_BITS) << (LOW_INFO_BITS + 1));
}

/* Returns the next entry. The mask is lost, so the object goes on by its table. */
static uintptr_t unlink_object(arc_header *object) {
    uint32_t info = object->info;
    uint64_t link = low_bits(info >> (LOW_INFO_BITS + 1), HIGH_INFO_BITS);
    link = link << LOW_INFO_BITS | low_bits(info, LOW_INFO_BITS);
    link = link << COUNT_BITS | low_bits(arc_impl_count(object), COUNT_BITS);
    set_count_number(object, 1);
    arc_set_info(object, (info & KEPT_INFO) | ARC_IMPL_TABLE);
    return (uintptr_t)(link >> 2 << 3 | (link & 3));
}

static void set_next_entry(uintptr_t entry, uintptr_t next) {
    void *pointer = arc_entry_pointer(entry);
    if (ARC_LIKELY(arc_entry_kind_of(entry) == ARC_ENTRY_WAITER))
        ((arc_waiter *)pointer)->next = next;
    else if (arc_entry_kind_of(entry) == ARC_ENTRY_ATTACHMENT)
        ((arc_due *)pointer)->next = (arc_due *)next;
    else
        link_object(pointer, next);
}

void arc_queue_append(arc_queue *queue, arc_queue more) {
    if (!more.first)
        return;
    if (queue->first)
        set_next_entry(queue->last, more.first);
    else
        queue->first = more.first;
    queue->last = more.last;
}

void arc_queue_add(arc_queue *queue, void *pointer, arc_entry_kind kind) {
    uintptr_t entry = (uintptr_t)pointer | kind;
    set_next_entry(entry, 0);
    arc_queue_append(queue, (arc_queue){entry, entry});
}

void arc_queue_add_due(arc_queue *queue) {
    for (arc_due *due = arc_take_due(), *next = NULL; due; due = next) {
        next = due->next;
        arc_queue_add(queue, due, ARC_ENTRY_ATTACHMENT);
    }
}

uintptr_t arc_queue_take(arc_queue *queue) {
    uintptr_t entry = queue->first;
    void *pointer = arc_entry_pointer(entry);
    if (ARC_LIKELY(arc_entry_kind_of(entry) == ARC_ENTRY_WAITER))
        queue->first = ((arc_waiter *)pointer)->next;
    else if (arc_entry_kind_of(entry) == ARC_ENTRY_ATTACHMENT)
        queue->first = (uintptr_t)((arc_due *)pointer)->next;
    else
        queue->first = unlink_object(pointer);
    return entry;
}
