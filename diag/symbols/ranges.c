#include "diag/symbols/reader.h"

#include "diag/os/search.h"

#include <stdlib.h>

static int outermost_first(const void *first, const void *second) {
    const arc_dbg_range *a = first;
    const arc_dbg_range *b = second;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    if (a->end != b->end)
        return a->end > b->end ? -1 : 1;
    return (a->rank > b->rank) - (a->rank < b->rank);
}

static const arc_dbg_range *enclosing(const arc_dbg_range *range, uint64_t address) {
    while (range && range->end <= address)
        range = range->outer;
    return range;
}

void arc_dbg_sort_ranges(arc_dbg_ranges *ranges) {
    if (ranges->items)
        qsort(ranges->items, ranges->count, sizeof *ranges->items, outermost_first);
    for (size_t i = 1; ranges->items && i < ranges->count; i++)
        ranges->items[i].outer = enclosing(&ranges->items[i - 1], ranges->items[i].start);
}

const void *arc_dbg_owner_at(const arc_dbg_ranges *ranges, uint64_t address) {
    size_t after = ARC_FIRST_ABOVE(ranges, start, address);
    const arc_dbg_range *range = after ? enclosing(&ranges->items[after - 1], address) : NULL;
    return range ? range->owner : NULL;
}
