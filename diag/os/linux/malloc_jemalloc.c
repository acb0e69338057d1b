/* jemalloc's public calls cannot list its blocks, crash on a foreign pointer, and take locks that a
 * frozen thread may hold. So this reads the layout of version 5.3.
 *
 * An *extent* is a run of pages: free, one large block, or a *slab* of equal small blocks. Each has
 * a *record*. The records, with all of jemalloc's other data, are in *base blocks*, which the scan
 * must not read: they point to every extent. */
#include "diag/os/linux/malloc_heap.h"

#include "diag/os/linux/thread_stacks.h"

enum {
    BASE_ALIGNMENT = 2 << 20,
    RECORD_ALIGNMENT = 128,
    LARGEST_PADDING = 64 << 10, /* a large block starts somewhere in an extra page */
    MOST_SLAB_BLOCKS = 512,
    CLASS_BITS = sizeof(void *) == 8 ? 8 : 7,
    EXTENT_ACTIVE = 0,
    EXTENT_RETAINED = 3 /* the last of the free states; a later one marks a stale record */
};

typedef struct extent_record {
    uint64_t arena : 12;
    uint64_t is_slab : 1;
    uint64_t : 4;
    uint64_t state : 3;
    uint64_t size_class : CLASS_BITS;
    uint64_t free_count : 10;
    uint64_t : 34 - CLASS_BITS;
    uintptr_t address;
    uintptr_t size; /* the bits below a page's size are something else */
    uintptr_t page_slab;
    uint64_t serial;
    uintptr_t links[3];
    uint8_t free_blocks[MOST_SLAB_BLOCKS / 8];
} extent_record;

/* The classes are 8, the multiples of 16 up to 64, and then four for each doubling. */
static uint64_t size_of_class(unsigned index) {
    if (index < 5)
        return index ? 16 * index : 8;
    unsigned doublings = (index - 5) / 4;
    return doublings > 48 ? 0 : (UINT64_C(16) << doublings) * (5 + (index - 5) % 4);
}

/* It starts with its size, a link, and a record of the room that is left at its end. */
static bool is_base_block(uintptr_t start) {
    uintptr_t size = arc_word_at(start, 0);
    const extent_record *room = (const extent_record *)(start + 2 * sizeof start);
    return size && size % BASE_ALIGNMENT == 0 && room->address > start && room->size < size &&
           room->address + room->size == start + size;
}

static bool is_anonymous(const arc_os_roots *self, uintptr_t address) {
    const arc_os_mapping *area = arc_os_mapping_at(&self->process->mappings, address);
    return area && !area->shared && area->name[0] != '/';
}

/* A base block holds other things too, so a record must make sense in every way. */
static bool describes_extent(const arc_os_roots *self, const extent_record *record) {
    uintptr_t start = record->address & -ARC_OS_LEAST_PAGE;
    uintptr_t size = record->size & -ARC_OS_LEAST_PAGE;
    uint64_t block = size_of_class(record->size_class);
    if (!size || start + size < start || record->state > EXTENT_RETAINED ||
        !is_anonymous(self, start) || !is_anonymous(self, start + size - 1))
        return false;
    if (record->state != EXTENT_ACTIVE)
        return record->address == start;
    if (record->is_slab)
        return record->address == start && block && size % block == 0;
    return block >= ARC_OS_LEAST_PAGE && size - block <= LARGEST_PADDING &&
           record->address + block <= start + size;
}

/* Until the list is in order, an item's `end` is the address of its record, or 0. */
static void list_base_block(arc_os_roots *self, uintptr_t base) {
    uintptr_t end = base + arc_word_at(base, 0);
    arc_add_extent(self, &self->jemalloc, (arc_os_extent){.start = base});
    for (uintptr_t at = base; (at = arc_os_used_from(self, at).low) < end; at += RECORD_ALIGNMENT) {
        const extent_record *record = (const extent_record *)at;
        if (describes_extent(self, record))
            arc_add_extent(self, &self->jemalloc,
                           (arc_os_extent){.start = record->address & -ARC_OS_LEAST_PAGE, at});
    }
}

/* A thread that is splitting or joining free extents leaves two records for the same pages. */
void arc_jemalloc_find_extents(arc_os_roots *self) {
    for (uintptr_t at = 0; (at = arc_os_used_from(self, at).low) < UINTPTR_MAX - BASE_ALIGNMENT;
         at += BASE_ALIGNMENT - at % BASE_ALIGNMENT)
        if (at % BASE_ALIGNMENT == 0 && is_anonymous(self, at) && is_base_block(at))
            list_base_block(self, at);
    arc_os_extents *list = &self->jemalloc;
    arc_os_sort_extents(list);
    size_t count = list->count;
    list->count = 0;
    for (size_t i = 0; i < count; i++) {
        uintptr_t start = list->items[i].start;
        const extent_record *record = (const extent_record *)list->items[i].end;
        uintptr_t size = record ? record->size & -ARC_OS_LEAST_PAGE : arc_word_at(start, 0);
        bool active = record && record->state == EXTENT_ACTIVE;
        arc_os_extent *last = list->count ? &list->items[list->count - 1] : NULL;
        if (last && last->end > start) {
            last->end = arc_max(last->end, start + size);
            last->use = active || last->use != ARC_OS_FREED ? ARC_OS_UNKNOWN : ARC_OS_FREED;
            continue;
        }
        list->items[list->count++] =
            (arc_os_extent){start, start + size, .use = active ? ARC_OS_MALLOC : ARC_OS_FREED};
        arc_add_extent(self, &self->jemalloc_records, (arc_os_extent){.start = (uintptr_t)record});
    }
    list->count = self->failed ? 0 : list->count;
}

static bool is_free_block(const extent_record *record, size_t index) {
    return record->free_blocks[index / 8] >> index % 8 & 1;
}

/* If a slab's bits do not add up to its count, all of its blocks are taken to be in use. */
void arc_jemalloc_add_blocks(arc_os_roots *self, const arc_os_extent *extent) {
    if (extent->use == ARC_OS_UNKNOWN)
        arc_add_block(self, extent->start, extent->end, ARC_OS_UNKNOWN);
    if (extent->use != ARC_OS_MALLOC)
        return;
    const extent_record *record =
        (const extent_record *)self->jemalloc_records.items[extent - self->jemalloc.items].start;
    uintptr_t size = (uintptr_t)size_of_class(record->size_class);
    size_t count = record->is_slab && size ? (extent->end - extent->start) / size : 1;
    bool has_bits = record->is_slab && count <= MOST_SLAB_BLOCKS;
    size_t free_count = 0;
    for (size_t i = 0; has_bits && i < count; i++)
        free_count += is_free_block(record, i);
    has_bits &= free_count == record->free_count;
    for (size_t i = 0; i < count; i++)
        if (!has_bits || !is_free_block(record, i))
            arc_add_block(self, record->address + i * size, record->address + (i + 1) * size,
                          ARC_OS_MALLOC);
}

/* A thread's cache is a block of pointers to freed blocks, between two marks. Only that points to
 * them, so it is enough that the scan does not read it. */
static bool is_jemalloc_cache(const arc_os_roots *self, const arc_os_extent *block) {
    const uintptr_t each_byte = UINTPTR_MAX / 0xFF;
    if (block->use != ARC_OS_MALLOC || arc_os_used_from(self, block->start).low != block->start ||
        arc_word_at(block->start, 0) != each_byte * 0x7A)
        return false;
    for (uintptr_t at = block->start; (at = arc_os_used_from(self, at).low) < block->end;
         at += sizeof at)
        if (arc_word_at(at, 0) == each_byte * 0xA7)
            return true;
    return false;
}

void arc_jemalloc_mark_caches(arc_os_roots *self) {
    for (size_t i = 0; self->jemalloc.count && i <= self->process->threads.other_count; i++) {
        arc_os_bounds locals = arc_thread_locals(self, arc_thread_at(self, i));
        for (uintptr_t at = locals.low & -sizeof at;
             (at = arc_os_used_from(self, at).low) < locals.high; at += sizeof at) {
            arc_os_extent *block = arc_os_block_at(self, arc_word_at(at, 0));
            if (block && block->start == arc_word_at(at, 0) && is_jemalloc_cache(self, block))
                block->use = ARC_OS_FREED;
        }
    }
}
