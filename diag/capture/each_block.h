/* Finding all the memory that the heap has given out, with no help from those who took it.
 * The memory must be frozen: this takes no lock and changes nothing, and no other thread
 * may run. Memory that a thread was just taking or freeing may be found or not.
 *
 * It rests on two rules. A chunk's `length` is 0 unless the chunk is in use. And a block that is
 * out but free starts with NULL or the address of another block, as no object or record does. */
#ifndef DIAG_CAPTURE_EACH_BLOCK_H
#define DIAG_CAPTURE_EACH_BLOCK_H

#include "arc/heap/page.h"

typedef struct arc_block_visitor arc_block_visitor;

struct arc_block_visitor {
    /* A block of a page with its whole size, or a large block with the size that was asked for. */
    void (*block)(arc_block_visitor *visitor, void *memory, size_t size);
    /* What arc_heap_take_page has given out. */
    void (*page)(arc_block_visitor *visitor, arc_page *page);
    /* Set if a thread was changing an area's chunks, so that some of them were not found. */
    bool disturbed;
};

void arc_each_block(arc_block_visitor *visitor);

#endif
