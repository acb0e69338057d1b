/* The memory of Debug's copies of descriptors, and the index of them by the original's address.
 *
 * A copy that is not constant is freed once nothing refers to it: see diag/track/sweep.h. Until a
 * new object's record does, a hazard pointer of its thread's protects the copy. So a thread may use
 * the last copy that it has found or published, and that copy's bases. */
#ifndef ARC_DBG_TRACK_COPIES_H
#define ARC_DBG_TRACK_COPIES_H

#include "diag/track/lasting.h"
#include "diag/track/types.h"

typedef struct arc_dbg_copy {
    arc_dbg_type type;   /* first, so that a pointer to it leads here */
    uint64_t key;        /* for the memo: no other copy has ever had it, and it is no address */
    arc_dbg_link *sites; /* the tree of its sites, unless it is constant */

    /* For copies.c. */
    arc_dbg_link link;
    struct arc_dbg_copy *latest; /* atomic: for the address, if this copy is the index's entry */
    struct arc_dbg_copy *next;   /* in the list of all */
    struct arc_dbg_piece *pieces;
    bool superseded; /* atomic */
    bool marked;
} arc_dbg_copy;

ARC_INLINE arc_dbg_copy *arc_dbg_copy_of(const arc_dbg_type *type) {
    return (arc_dbg_copy *)(uintptr_t)type;
}

/* The latest copy of what has been at this address, or NULL. The thread must have its state. */
const arc_dbg_type *arc_dbg_find_copy(const arc_type *original);

/* A zeroed copy, and zeroed memory that lasts as long as a copy. NULL for want of memory. */
arc_dbg_type *arc_dbg_new_copy(void);
void *arc_dbg_copy_allocate(arc_dbg_type *type, size_t size);

/* A new copy is given to one of these. */
void arc_dbg_publish_copy(arc_dbg_type *type);
void arc_dbg_free_copy(arc_dbg_type *type);

size_t arc_dbg_copy_count(void);

/* Under arc_dbg_lock. The second frees each copy that the first has not been given since the last
 * time, after it has called `forget` for it. `type` may be NULL. */
void arc_dbg_mark_copy(const arc_dbg_type *type);
void arc_dbg_free_unmarked_copies(void (*forget)(const arc_dbg_type *type));

#endif
