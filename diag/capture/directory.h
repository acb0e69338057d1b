/* The *directory* numbers the objects of a capture, and finds an object by an address. A process
 * that is short of memory must still be captured, so it takes only 8 bytes an object. */
#ifndef ARC_DBG_CAPTURE_DIRECTORY_H
#define ARC_DBG_CAPTURE_DIRECTORY_H

#include "diag/snapshot/snapshot.h"

/* What is kept of one object. The rest of its row is read again when the row is wanted. */
typedef struct arc_dbg_listing {
    uint32_t first_edge;
    uint16_t offset; /* from the start of its run */
    uint16_t flags;
} arc_dbg_listing;

/* Objects of one size, with consecutive numbers, that lie close together. */
typedef struct arc_dbg_object_run {
    uintptr_t start;
    size_t size;
    uint32_t first;
    uint32_t end;
} arc_dbg_object_run;

typedef struct arc_dbg_directory {
    ARC_DBG_VECTOR(arc_dbg_listing) objects;
    ARC_DBG_VECTOR(arc_dbg_object_run) runs;
    /* The first this many objects and runs are in the runtime's own storage, in order of address.
     * The rest are in the program's. */
    size_t in_heap;
    size_t runs_in_heap;
    size_t recent; /* the run that the last search found, where the next one looks first */
} arc_dbg_directory;

/* False for want of memory, or of 32-bit numbers. */
bool arc_dbg_directory_add(arc_dbg_directory *self, arc_dbg_arena *arena, uintptr_t address,
                           size_t size, bool in_heap);

arc_header *arc_dbg_address_of(arc_dbg_directory *self, uint32_t index);
size_t arc_dbg_size_of(arc_dbg_directory *self, uint32_t index);

/* The object in the heap that has the address among its bytes, or ARC_DBG_NONE. */
uint32_t arc_dbg_object_around(arc_dbg_directory *self, uintptr_t address);

/* The object in the heap that a word refers to if it is a boxed value, or ARC_DBG_NONE.
 *
 * A boxed value has a tag above an address of 47 or 48 bits. No list of the program's layouts
 * exists, so any tag counts, but only the exact address of an object does. */
static inline uint32_t arc_dbg_boxed_object(arc_dbg_directory *self, uint64_t word) {
    for (unsigned bits = 47; word % ARC_IMPL_GRAIN == 0 && word >> bits && bits <= 48; bits++) {
        uintptr_t address = (uintptr_t)(word & ((UINT64_C(1) << bits) - 1));
        uint32_t index = address ? arc_dbg_object_around(self, address) : ARC_DBG_NONE;
        if (index != ARC_DBG_NONE && (uintptr_t)arc_dbg_address_of(self, index) == address)
            return index;
    }
    return ARC_DBG_NONE;
}

#endif
