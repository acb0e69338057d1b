/* jemalloc's public calls cannot list its blocks, crash on a foreign pointer, and take locks that a
 * frozen thread may hold. So this reads its records, in whichever known layout they add up.
 *
 * An *extent* is a run of pages: free, one large block, or a *slab* of equal small blocks. Each has
 * a *record*. The records, with all of jemalloc's other data, are in *base blocks*, which the scan
 * must not read: they point to every extent. */
#include "diag/os/linux/malloc_heap.h"

#include "diag/os/linux/thread_stacks.h"

enum {
    BASE_ALIGNMENT = 2 << 20,
    LARGEST_PADDING = 64 << 10, /* a large block starts somewhere in an extra page */
    MOST_SLAB_BLOCKS = 512,
    SLAB_BIT = 12,
    CLASS_BITS = sizeof(void *) == 8 ? 8 : 7,
    FREE_COUNT_BITS = 10,
    EXTENT_ACTIVE = 0,
    EXTENT_RETAINED = 3 /* the last of the free states; a later one marks a stale record */
};

/* A record's first word has some flags, and then its state, its size class and its free count. */
typedef struct arc_jemalloc_layout {
    size_t alignment; /* of a record */
    unsigned state_shift;
    unsigned class_shift;
    size_t bitmap_offset;
} record_layout;

static const record_layout record_layouts[] = {
    {128, 17, 20, 16 + 6 * sizeof(void *)}, /* since 5.3 */
    {64, 16, 18, 8 + 7 * sizeof(void *)}};  /* before */

/* How a record starts in every layout. */
typedef struct extent_record {
    uint64_t bits;
    uintptr_t address;
    uintptr_t size; /* the bits below a page's size are something else */
} extent_record;

static unsigned bits_of_record(const extent_record *record, unsigned shift, unsigned count) {
    return (unsigned)(record->bits >> shift) & ((1U << count) - 1);
}

static unsigned state_of_extent(const record_layout *layout, const extent_record *record) {
    return bits_of_record(record, layout->state_shift, layout->class_shift - layout->state_shift);
}

static bool is_slab(const extent_record *record) {
    return bits_of_record(record, SLAB_BIT, 1);
}

/* The classes are 8, the multiples of 16 up to 64, and then four for each doubling. */
static uint64_t block_size_of(const record_layout *layout, const extent_record *record) {
    unsigned index = bits_of_record(record, layout->class_shift, CLASS_BITS);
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
static bool describes_extent(const arc_os_roots *self, const record_layout *layout,
                             const extent_record *record) {
    uintptr_t start = record->address & -ARC_OS_LEAST_PAGE;
    uintptr_t size = record->size & -ARC_OS_LEAST_PAGE;
    uint64_t block = block_size_of(layout, record);
    unsigned state = state_of_extent(layout, record);
    if (!size || start + size < start || state > EXTENT_RETAINED || !is_anonymous(self, start) ||
        !is_anonymous(self, start + size - 1))
        return false;
    if (state != EXTENT_ACTIVE)
        return record->address == start;
    if (is_slab(record))
        return record->address == start && block && size % block == 0;
    return block >= ARC_OS_LEAST_PAGE && block / 2 < size && size <= block + LARGEST_PADDING;
}

static bool is_free_block(const record_layout *layout, const extent_record *record, size_t index) {
    return ((const uint8_t *)record)[layout->bitmap_offset + index / 8] >> index % 8 & 1;
}

/* How many blocks a slab has, if its bitmap adds up to its free count; or else 0. */
static size_t checked_slab_count(const record_layout *layout, const extent_record *record) {
    uintptr_t size = (uintptr_t)block_size_of(layout, record);
    size_t count = is_slab(record) && size ? (record->size & -ARC_OS_LEAST_PAGE) / size : 0;
    if (count > MOST_SLAB_BLOCKS)
        return 0;
    size_t free_count = 0;
    for (size_t i = 0; i < count; i++)
        free_count += is_free_block(layout, record, i);
    return free_count == bits_of_record(record, layout->class_shift + CLASS_BITS, FREE_COUNT_BITS)
               ? count
               : 0;
}

/* Returns the number of slabs that add up. Until the list is in order, an item's `end` is the
 * address of its record, or 0 for a base block. */
static size_t list_base_block(arc_os_roots *self, const record_layout *layout, uintptr_t base) {
    uintptr_t last = base + arc_word_at(base, 0) - layout->bitmap_offset - MOST_SLAB_BLOCKS / 8;
    size_t slabs = 0;
    arc_add_extent(self, &self->jemalloc, (arc_os_extent){.start = base});
    for (uintptr_t at = base; (at = arc_os_used_from(self, at).low) <= last;
         at += layout->alignment) {
        const extent_record *record = (const extent_record *)at;
        if (!describes_extent(self, layout, record))
            continue;
        arc_add_extent(self, &self->jemalloc,
                       (arc_os_extent){.start = record->address & -ARC_OS_LEAST_PAGE, at});
        slabs +=
            state_of_extent(layout, record) == EXTENT_ACTIVE && checked_slab_count(layout, record);
    }
    return slabs;
}

static size_t list_base_blocks(arc_os_roots *self, const record_layout *layout) {
    size_t slabs = 0;
    self->jemalloc.count = 0;
    for (uintptr_t at = 0; (at = arc_os_used_from(self, at).low) < UINTPTR_MAX - BASE_ALIGNMENT;
         at += BASE_ALIGNMENT - at % BASE_ALIGNMENT)
        if (at % BASE_ALIGNMENT == 0 && is_anonymous(self, at) && is_base_block(at))
            slabs += list_base_block(self, layout, at);
    return slabs;
}

/* A thread that is splitting or joining free extents leaves two records for the same pages. */
void arc_jemalloc_find_extents(arc_os_roots *self) {
    size_t older = list_base_blocks(self, &record_layouts[1]);
    const record_layout *layout = &record_layouts[0];
    if (self->jemalloc.count && list_base_blocks(self, layout) < older)
        list_base_blocks(self, layout = &record_layouts[1]);
    self->jemalloc_layout = layout;
    arc_os_extents *list = &self->jemalloc;
    arc_os_sort_extents(list);
    size_t count = list->count;
    list->count = 0;
    for (size_t i = 0; i < count; i++) {
        uintptr_t start = list->items[i].start;
        const extent_record *record = (const extent_record *)list->items[i].end;
        uintptr_t size = record ? record->size & -ARC_OS_LEAST_PAGE : arc_word_at(start, 0);
        bool active = record && state_of_extent(layout, record) == EXTENT_ACTIVE;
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

/* Since 5.3.1, a large block may be smaller than its class. */
static void add_large_block(arc_os_roots *self, const arc_os_extent *extent, uintptr_t start,
                            uint64_t class_size) {
    size_t room = extent->end - extent->start - (start > extent->start ? ARC_OS_LEAST_PAGE : 0);
    arc_add_block(self, start, start + (class_size < room ? (size_t)class_size : room),
                  ARC_OS_MALLOC);
}

/* If a slab's bits do not add up to its count, all of its blocks are taken to be in use. */
void arc_jemalloc_add_blocks(arc_os_roots *self, const arc_os_extent *extent) {
    if (extent->use == ARC_OS_UNKNOWN)
        arc_add_block(self, extent->start, extent->end, ARC_OS_UNKNOWN);
    if (extent->use != ARC_OS_MALLOC)
        return;
    const extent_record *record =
        (const extent_record *)self->jemalloc_records.items[extent - self->jemalloc.items].start;
    const record_layout *layout = self->jemalloc_layout;
    if (!is_slab(record)) {
        add_large_block(self, extent, record->address, block_size_of(layout, record));
        return;
    }
    uintptr_t size = (uintptr_t)block_size_of(layout, record);
    size_t count = size ? (extent->end - extent->start) / size : 0;
    bool has_bits = checked_slab_count(layout, record);
    for (size_t i = 0; i < count; i++)
        if (!has_bits || !is_free_block(layout, record, i))
            arc_add_block(self, record->address + i * size, record->address + (i + 1) * size,
                          ARC_OS_MALLOC);
}

/* A thread's *cache* is a block of pointers to freed blocks. Only that points to them, so it is
 * enough that the scan does not read it. It is a row of stacks, one for each size class, and the
 * thread's variables have a *bin* for each, with a pointer into its stack. */
typedef struct cache_bin {
    /* The layout before 5.3. Later ones have the same size, and the pointer first. */
    int32_t low_water;
    int32_t count;
    uint64_t requests;
    uintptr_t pointer;
} cache_bin;

enum {
    CACHE_BINS = 8, /* it has more, but these are enough to know it by */
    MOST_CACHE_SLOTS = 200
};

/* Since 5.3, a cache starts with a mark. Before, a bin's counts fit the size of its stack. */
static bool is_jemalloc_cache(const arc_os_roots *self, const cache_bin *bins,
                              const arc_os_extent *block) {
    arc_os_bounds used = arc_os_used_from(self, (uintptr_t)bins);
    if (used.low != (uintptr_t)bins || used.high < (uintptr_t)(bins + CACHE_BINS))
        return false;
    bool counts_fit = bins->pointer == block->start + MOST_CACHE_SLOTS * sizeof(void *);
    uintptr_t previous = block->start;
    for (const cache_bin *bin = bins; bin < bins + CACHE_BINS; previous = bin++->pointer) {
        if (bin->pointer < previous || bin->pointer > block->end)
            return false;
        size_t slots = (bin->pointer - previous) / sizeof(void *);
        counts_fit &= slots && slots <= MOST_CACHE_SLOTS && (size_t)bin->count <= slots &&
                      bin->low_water >= -1 && bin->low_water <= bin->count;
    }
    return counts_fit || (arc_os_used_from(self, block->start).low == block->start &&
                          arc_word_at(block->start, 0) == UINTPTR_MAX / 0xFF * 0x7A);
}

void arc_jemalloc_mark_caches(arc_os_roots *self) {
    for (size_t i = 0; self->jemalloc.count && i <= self->process->threads.other_count; i++) {
        arc_os_bounds locals = arc_thread_locals(self, arc_thread_at(self, i));
        for (uintptr_t at = locals.low & -sizeof at;
             (at = arc_os_used_from(self, at).low) < locals.high; at += sizeof at) {
            arc_os_extent *block = arc_os_block_at(self, arc_word_at(at, 0));
            if (block && block->use == ARC_OS_MALLOC &&
                is_jemalloc_cache(self, (const cache_bin *)(at - offsetof(cache_bin, pointer)),
                                  block)) {
                block->use = ARC_OS_FREED;
                self->has_jemalloc_cache = true;
            }
        }
    }
}
