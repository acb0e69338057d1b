/* What a capture needs to know of the live set. Debug answers from its records (debug_set.c), and
 * Release by walking its heap (release_set.c). */
#ifndef ARC_DBG_CAPTURE_SET_H
#define ARC_DBG_CAPTURE_SET_H

#include "diag/capture/capture.h"
#include "diag/os/roots.h"

/* Adds each object to the directory. False for want of memory. */
bool arc_dbg_list_objects(arc_dbg_captured *self);

/* The object that starts at an address, or ARC_DBG_NONE. Any word may be passed. Release learns of
 * an object in the program's own storage only here, and then adds it. */
uint32_t arc_dbg_index_of(arc_dbg_captured *self, const void *address);

typedef struct arc_dbg_facts {
    const arc_dbg_type *type; /* NULL if the descriptor is gone, and there is no copy of it */
    uint64_t serial;
    bool torn_down; /* its hooks may not expect the state that it is in */
} arc_dbg_facts;

arc_dbg_facts arc_dbg_facts_of(arc_dbg_captured *self, uint32_t index);

/* The object's row in the table of sites. */
uint32_t arc_dbg_site_of(arc_dbg_captured *self, uint32_t index);

/* Adds the object's members that its table lacks, as far as the profile can tell. */
void arc_dbg_add_unlisted(arc_dbg_captured *self, uint32_t index);

/* Whether a shared object's info shows that a collector has known it. That of an observed object
 * does not, so arc_dbg_find_collectable flags those, and Debug remembers those of a dead collector.
 */
bool arc_dbg_was_candidate(uint32_t info);

/* The runtime's own memory. A scan reads nothing in the *areas* but objects and *records*, which
 * are blocks that the runtime uses as it would malloc's. */
typedef struct arc_dbg_own_memory {
    ARC_DBG_VECTOR(arc_os_bounds) areas;
    ARC_DBG_VECTOR(arc_os_extent) records; /* in order of address */
} arc_dbg_own_memory;

/* False for want of memory. */
bool arc_dbg_list_own_memory(arc_dbg_captured *self, arc_dbg_own_memory *memory);

/* Adds what else the profile has recorded: modules, and histories if details are wanted. */
void arc_dbg_add_recorded(arc_dbg_captured *self);

/* ---- For those two files ---- */

/* Adds an object. Unless it is gone, it also gets the flags that its header shows. Those in the
 * heap come first, in order of address. */
void arc_dbg_add_object(arc_dbg_captured *self, arc_header *object, size_t size, unsigned flags,
                        bool in_heap);

#endif
