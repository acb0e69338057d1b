#include "diag/capture/each_block.h"

#include "arc/heap/area_map.h"

static bool is_block(const char *address) {
    if (!arc_area_map_has_page(address))
        return false;
    const arc_page *page = arc_page_of(address);
    return page->chunk.length == ARC_PAGE_DIVIDED && address >= (const char *)(page + 1) &&
           (size_t)(address - (const char *)(page + 1)) % page->block_size == 0;
}

static void visit_blocks(arc_block_visitor *visitor, arc_page *page) {
    const void *last_start = NULL; /* of a block in use: neighbours are often of one type */
    char *block = (char *)(page + 1);
    for (size_t i = 0; i < page->capacity; i++, block += page->block_size) {
        if (page->free[i / 64] >> i % 64 & 1)
            continue;
        const void *start = ((arc_free_block *)block)->next;
        if (!start || (start != last_start && is_block(start)))
            continue;
        last_start = start;
        visitor->block(visitor, block, page->block_size);
    }
}

static void visit_chunk(arc_block_visitor *visitor, arc_chunk *chunk, bool is_page) {
    if (chunk->state != ARC_CHUNK_TAKEN || !chunk->length)
        return;
    if (!is_page)
        visitor->block(visitor, chunk + 1, arc_min(chunk->length, chunk->size - sizeof *chunk));
    else if (chunk->length == ARC_PAGE_DIVIDED)
        visit_blocks(visitor, (arc_page *)chunk);
    else
        visitor->page(visitor, (arc_page *)chunk);
}

static void visit_area(arc_range area, bool has_pages, void *context) {
    arc_block_visitor *visitor = context;
    for (size_t offset = 0; offset < area.size;) {
        arc_chunk *chunk = (arc_chunk *)(area.start + offset);
        if (chunk->size < ARC_FREE_HEADER || chunk->size > area.size - offset ||
            chunk->size % (has_pages ? ARC_PAGE_SIZE : ARC_IMPL_GRAIN)) {
            visitor->disturbed = true;
            return;
        }
        visit_chunk(visitor, chunk, has_pages);
        offset += chunk->size;
        if (chunk->last && offset < area.size)
            visitor->disturbed = true;
    }
}

void arc_each_block(arc_block_visitor *visitor) {
    arc_area_map_each(visit_area, visitor);
}
