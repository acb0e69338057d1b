/* A *directory* has the address of each object of a snapshot, and finds an object by an address. */
#ifndef ARC_DBG_CAPTURE_DIRECTORY_H
#define ARC_DBG_CAPTURE_DIRECTORY_H

#include "diag/snapshot/snapshot.h"

typedef struct arc_dbg_directory {
    ARC_DBG_VECTOR(arc_header *) addresses;
    /* The first this many objects are in the runtime's own storage, and in order of address. The
     * rest are in the program's. */
    size_t in_heap;
    arc_dbg_map pages; /* for each 4 KiB in which some of the former start: which those are */
} arc_dbg_directory;

/* Fills `pages`. False for want of memory. */
bool arc_dbg_index_directory(arc_dbg_directory *self, arc_dbg_arena *arena);

/* The last object in the heap that starts at or before the address, or ARC_DBG_NONE. */
uint32_t arc_dbg_object_before(const arc_dbg_directory *self, uintptr_t address);

#endif
