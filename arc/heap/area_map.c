#include "arc/heap/area_map.h"

enum {
    GRAINS = 1 << 14, /* on a sheet, which so covers 1 GiB */

    /* A grain that is in no area has none of these. */
    IN_AREA = 1,
    STARTS_AREA = 2,
    HAS_PAGES = 4,
    HAS_HOLES = 8
};

/* Sheets are only ever added. Their grains, and their list, are atomic. */
typedef struct arc_area_sheet {
    struct arc_area_sheet *older;
    uintptr_t number;
    uint8_t grains[GRAINS];
} sheet;

sheet *arc_area_sheets;

/* Not from malloc, so that a plugin which is unloaded leaves none behind. */
static sheet first_sheet;
static bool first_sheet_is_taken; /* atomic */

static sheet *newest_sheet(void) {
    return __atomic_load_n(&arc_area_sheets, __ATOMIC_ACQUIRE);
}

static sheet *find_sheet(sheet *from, uintptr_t grain) {
    while (from && from->number != grain / GRAINS)
        from = from->older;
    return from;
}

static sheet *new_sheet(void) {
    if (!__atomic_exchange_n(&first_sheet_is_taken, true, __ATOMIC_RELAXED))
        return &first_sheet;
    return calloc(1, sizeof(sheet));
}

static bool add_sheet(uintptr_t grain) {
    sheet *added = NULL;
    for (sheet *newest = newest_sheet(); !find_sheet(newest, grain);) {
        if (!added && !(added = new_sheet()))
            return false;
        added->older = newest;
        added->number = grain / GRAINS;
        if (__atomic_compare_exchange_n(&arc_area_sheets, &newest, added, false, __ATOMIC_ACQ_REL,
                                        __ATOMIC_ACQUIRE))
            return true;
    }
    if (added != &first_sheet)
        free(added);
    return true;
}

static unsigned grain_at(uintptr_t grain) {
    const sheet *found = find_sheet(newest_sheet(), grain);
    return found ? __atomic_load_n(&found->grains[grain % GRAINS], __ATOMIC_RELAXED) : 0;
}

static void mark(uintptr_t grain, uintptr_t end, uint8_t value) {
    for (sheet *at = NULL; grain < end; grain++) {
        if (!at || grain % GRAINS == 0)
            at = find_sheet(newest_sheet(), grain);
        __atomic_store_n(&at->grains[grain % GRAINS], value, __ATOMIC_RELEASE);
    }
}

/* The first grain is marked last and cleared first, so that no area is seen in part. */
bool arc_area_map_add(arc_range area, bool has_pages) {
    uintptr_t first = (uintptr_t)area.start / ARC_AREA_GRAIN;
    uintptr_t end = first + area.size / ARC_AREA_GRAIN;
    for (uintptr_t grain = first; grain < end; grain = (grain / GRAINS + 1) * GRAINS)
        if (!add_sheet(grain))
            return false;
    uint8_t value = has_pages ? IN_AREA | HAS_PAGES : IN_AREA;
    mark(first + 1, end, value);
    mark(first, first + 1, value | STARTS_AREA);
    return true;
}

void arc_area_map_remove(arc_range area) {
    uintptr_t first = (uintptr_t)area.start / ARC_AREA_GRAIN;
    mark(first, first + area.size / ARC_AREA_GRAIN, 0);
}

bool arc_area_map_has(const void *address) {
    return grain_at((uintptr_t)address / ARC_AREA_GRAIN) & IN_AREA;
}

bool arc_area_map_has_page(const void *address) {
    return grain_at((uintptr_t)address / ARC_AREA_GRAIN) & HAS_PAGES;
}

static arc_range area_from(uintptr_t first) {
    uintptr_t end = first + 1;
    while ((grain_at(end) & (IN_AREA | STARTS_AREA)) == IN_AREA)
        end++;
    return (arc_range){(char *)(first * ARC_AREA_GRAIN), (end - first) * ARC_AREA_GRAIN};
}

arc_range arc_area_map_note_hole(const void *address) {
    uintptr_t first = (uintptr_t)address / ARC_AREA_GRAIN;
    unsigned value = (grain_at(first) & ~(unsigned)STARTS_AREA);
    if (value & HAS_HOLES)
        return (arc_range){NULL, 0};
    while (!(grain_at(first) & STARTS_AREA))
        first--;
    arc_range area = area_from(first);
    mark(first + 1, first + area.size / ARC_AREA_GRAIN, (uint8_t)(value | HAS_HOLES));
    mark(first, first + 1, (uint8_t)(value | HAS_HOLES | STARTS_AREA));
    return area;
}

static const sheet *first_sheet_from(uintptr_t number) {
    const sheet *first = NULL;
    for (const sheet *at = newest_sheet(); at; at = at->older)
        if (at->number >= number && (!first || at->number < first->number))
            first = at;
    return first;
}

void arc_area_map_each(void (*visit)(arc_range area, bool has_pages, void *context),
                       void *context) {
    for (const sheet *at = first_sheet_from(0); at; at = first_sheet_from(at->number + 1)) {
        for (uintptr_t index = 0; index < GRAINS; index++) {
            unsigned value = __atomic_load_n(&at->grains[index], __ATOMIC_RELAXED);
            if (value & STARTS_AREA)
                visit(area_from(at->number * GRAINS + index), value & HAS_PAGES, context);
        }
    }
}
