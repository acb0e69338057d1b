/* musl's malloc has no call that lists its blocks, so this reads its layout, which dates from musl
 * 1.2.1. Each structure is checked before it is believed.
 *
 * A *group* is a header and a row of equal *slots*. The header points to the group's *record*,
 * which is kept elsewhere, points back, and says which slots are free. A group has pages of its
 * own, or fills a slot of a larger group, or lies after a module's variables in their last page. */
#include "diag/os/linux/malloc_heap.h"

#include "diag/os/linux/thread_stacks.h"
#include "diag/os/tracking.h"

enum {
    SLOT_TRAILER = 4 /* the last bytes of a slot describe the next */
};

typedef struct group_record {
    uintptr_t links[2];
    uintptr_t group;
    uint32_t free_slots[2]; /* a slot is free if either word has its bit */
    uintptr_t last_slot : 5;
    uintptr_t unused : 1;
    uintptr_t size_class : 6;
    uintptr_t pages : 8 * sizeof(uintptr_t) - 12; /* 0 unless it has pages of its own */
} group_record;

/* 0 if the record makes no sense. */
static size_t slot_size(const group_record *record) {
    static const uint16_t units[] = {1,    2,    3,    4,    5,    6,    7,    8,    9,    10,
                                     12,   15,   18,   20,   25,   31,   36,   42,   50,   63,
                                     72,   84,   102,  127,  146,  170,  204,  255,  292,  340,
                                     409,  511,  584,  682,  818,  1023, 1169, 1364, 1637, 2047,
                                     2340, 2730, 3276, 4095, 4680, 5460, 6552, 8191};
    if (record->pages && !record->last_slot)
        return (size_t)record->pages * ARC_OS_LEAST_PAGE - ARC_MUSL_UNIT;
    return record->size_class < sizeof units / sizeof *units
               ? (size_t)units[record->size_class] * ARC_MUSL_UNIT
               : 0;
}

static size_t group_size(const group_record *record) {
    return ARC_MUSL_UNIT + (record->last_slot + (size_t)1) * slot_size(record);
}

/* The record of the group that starts at `start` and fits before `end`, or NULL. */
static const group_record *record_of_group(uintptr_t start, uintptr_t end) {
    const group_record *record = *(const group_record *const *)start;
    uintptr_t in_page = (uintptr_t)record % ARC_OS_LEAST_PAGE;
    /* Records are in an array that fills a page, after a number and two words. */
    size_t first = sizeof(uint64_t) + 2 * sizeof(void *);
    return (uintptr_t)record >= ARC_OS_LEAST_PAGE && in_page >= first &&
                   (in_page - first) % sizeof *record == 0 &&
                   in_page + sizeof *record <= ARC_OS_LEAST_PAGE && arc_os_is_readable(record) &&
                   record->group == start && slot_size(record) && group_size(record) <= end - start
               ? record
               : NULL;
}

// NOLINTNEXTLINE(misc-no-recursion): each group is smaller than the one that holds it
static void add_slots(arc_os_roots *self, const group_record *record) {
    size_t size = slot_size(record);
    for (size_t i = 0; i <= record->last_slot; i++) {
        uintptr_t start = record->group + ARC_MUSL_UNIT + i * size;
        if ((record->free_slots[0] | record->free_slots[1]) >> i & 1)
            continue;
        const group_record *inner = record_of_group(start, start + size);
        if (inner)
            add_slots(self, inner);
        else
            arc_add_block(self, start, start + size - SLOT_TRAILER, ARC_OS_MALLOC);
    }
}

/* A group may start at each multiple of `step`. */
void arc_musl_add_blocks(arc_os_roots *self, uintptr_t start, uintptr_t end, size_t step) {
    start = (start + step - 1) / step * step;
    for (uintptr_t at = start; (at = arc_os_used_from(self, at).low) < end;) {
        const group_record *record = record_of_group(at, end);
        if (record) {
            arc_add_stretch(self, start, at);
            add_slots(self, record);
            start = at += (group_size(record) + step - 1) / step * step;
        } else {
            at += step;
        }
    }
    arc_add_stretch(self, start, end);
}

/* The two bytes before a block say how many units lie between it and its group's header. */
bool arc_musl_recognizes(uintptr_t block, size_t usable_size) {
    uintptr_t units = ((const uint16_t *)block)[-1];
    const group_record *record = record_of_group(block - (units + 1) * ARC_MUSL_UNIT, UINTPTR_MAX);
    return record && usable_size < slot_size(record);
}
