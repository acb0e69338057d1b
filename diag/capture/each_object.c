#include "diag/capture/each_object.h"

#include "arc/heap/heap.h"
#include "arc/region/region.h"
#include "diag/capture/each_block.h"

typedef struct sorter {
    arc_heap_census heap;
    arc_census *objects;
} sorter;

static void sort_block(arc_heap_census *heap, void *memory, size_t size) {
    arc_census *census = ((sorter *)heap)->objects;
    uintptr_t start = (uintptr_t) * (arc_record_mark *)memory;
    if (start == ARC_RECORD_MARK)
        census->record(census, memory, size);
    else if (start > ARC_BLOCK_MAX)
        census->object(census, memory, size);
}

/* An ending region may have lost its descriptors, so its page counts as a record. */
static void sort_page(arc_heap_census *heap, arc_page *page) {
    arc_census *census = ((sorter *)heap)->objects;
    const arc_part *part = page->holder;
    if (!part)
        return;
    if (part->region->ending) {
        census->record(census, part->start, ARC_PAGE_SIZE - ARC_PAGE_HEADER);
        return;
    }
    /* While a part is being added, the cursor may be in its neighbour. */
    uintptr_t cursor = part->region->bump.cursor;
    bool is_filling = cursor - (uintptr_t)part->start <= ARC_PAGE_SIZE - ARC_PAGE_HEADER;
    const char *end = is_filling ? (const char *)cursor : part->end;
    for (char *next = part->start; next < end;) {
        arc_header *object = (arc_header *)next;
        /* Inline code may move the cursor before it writes the header. */
        const arc_type *type = object->type;
        if (!type || arc_storage(object) != ARC_IMPL_REGION)
            return;
        next += arc_impl_round(type->size);
        if (next <= end)
            census->object(census, object, arc_impl_round(type->size));
    }
}

bool arc_take_census(arc_census *census) {
    sorter self = {{sort_block, sort_page, false}, census};
    arc_heap_take_census(&self.heap);
    return !self.heap.disturbed;
}
