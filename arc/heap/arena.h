/* An *arena* is a set of pages under one lock. Blocks move between arenas and the threads' caches
 * in batches. No thread owns a page, so what one thread frees serves every other. */
#ifndef ARC_HEAP_ARENA_H
#define ARC_HEAP_ARENA_H

#include "arc/heap/page.h"

/* A list of from 1 to `count` blocks, or NULL for want of memory. */
arc_free_block *arc_arenas_take(unsigned size_class, size_t count);

/* Takes back runs of any classes, overwrites the array, and returns how many pages that emptied. */
size_t arc_arenas_give(arc_run *runs, size_t count);

/* *Thins* sparse pages: discards the system pages in them that have no block out. It goes on until
 * arc_total.sparse has fallen by `bytes`, and returns how far it fell. */
size_t arc_arenas_thin(size_t bytes);

#endif
