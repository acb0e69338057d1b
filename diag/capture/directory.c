#include "diag/capture/directory.h"

enum {
    DIRECTORY_PAGE_SHIFT = 12,
    PAGE_COUNT_BITS = 9 /* objects are at least 16 bytes apart */
};

static uintptr_t address_at(const arc_dbg_directory *self, size_t index) {
    return (uintptr_t)self->addresses.items[index];
}

/* A page's value is the index of its first object, and below that how many it has. A page for
 * whose index a word has no room is left out, and is searched for among all the objects. */
bool arc_dbg_index_directory(arc_dbg_directory *self, arc_dbg_arena *arena) {
    for (size_t first = 0, end = 0;
         first < self->in_heap && first <= UINTPTR_MAX >> PAGE_COUNT_BITS; first = end) {
        uintptr_t page = address_at(self, first) >> DIRECTORY_PAGE_SHIFT;
        while (end < self->in_heap && address_at(self, end) >> DIRECTORY_PAGE_SHIFT == page)
            end++;
        if (!arc_dbg_map_put(arena, &self->pages, page,
                             (void *)(first << PAGE_COUNT_BITS | (end - first))))
            return false;
    }
    return true;
}

uint32_t arc_dbg_object_before(const arc_dbg_directory *self, uintptr_t address) {
    if (!self->in_heap || address < address_at(self, 0))
        return ARC_DBG_NONE;
    if (address >= address_at(self, self->in_heap - 1))
        return (uint32_t)self->in_heap - 1;
    uintptr_t page = (uintptr_t)arc_dbg_map_get(&self->pages, address >> DIRECTORY_PAGE_SHIFT);
    size_t low = page >> PAGE_COUNT_BITS;
    size_t high = page ? low + page % (1 << PAGE_COUNT_BITS) : self->in_heap;
    /* In a full page this is right, and saves the search its cache misses. */
    size_t guess =
        low + ((address % (1 << DIRECTORY_PAGE_SHIFT)) * (high - low) >> DIRECTORY_PAGE_SHIFT);
    if (address_at(self, guess) == address)
        return (uint32_t)guess;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (address_at(self, middle) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return (uint32_t)low - 1;
}
