#include "diag/capture/each_object.h"

#include "arc/heap/buffer.h"
#include "arc/region/region.h"
#include "diag/capture/each_block.h"

typedef struct sorter {
    arc_block_visitor heap;
    arc_object_visitor *objects;
} sorter;

static void sort_block(arc_block_visitor *heap, void *memory, size_t size) {
    arc_object_visitor *visitor = ((sorter *)heap)->objects;
    uintptr_t start = (uintptr_t) * (arc_record_mark *)memory;
    if (start == ARC_RECORD_MARK || start == ARC_BUFFER_MARK)
        visitor->record(visitor, memory, size);
    else if (start > ARC_BLOCK_MAX)
        visitor->object(visitor, memory, size);
}

/* An ending region may have lost its descriptors, so its page counts as a record. */
static void sort_page(arc_block_visitor *heap, arc_page *page) {
    arc_object_visitor *visitor = ((sorter *)heap)->objects;
    const arc_part *part = page->holder;
    if (!part)
        return;
    if (part->region->ending) {
        visitor->record(visitor, part->start, ARC_PAGE_SIZE - ARC_PAGE_HEADER);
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
            visitor->object(visitor, object, arc_impl_round(type->size));
    }
}

bool arc_each_object(arc_object_visitor *visitor) {
    sorter self = {{sort_block, sort_page, false}, visitor};
    arc_each_block(&self.heap);
    return !self.heap.disturbed;
}
