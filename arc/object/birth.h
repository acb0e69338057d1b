/* The steps of making an object, which every tier shares. */
#ifndef ARC_OBJECT_BIRTH_H
#define ARC_OBJECT_BIRTH_H

#include "arc/base/debug_seam.h"
#include "arc/object/storage.h"
#include "arc/type/edges.h"

/* The summary of a type that is about to get an instance. It publishes the owner of a shared type,
 * and so may fault: it comes before any storage is taken. */
arc_summary arc_prepare(const arc_type *type, size_t size);

/* Writes the header into zeroed storage, and retains the type's owner. Returns NULL, having changed
 * nothing else, if Debug has no memory for its record. */
void *arc_bear(arc_block block, size_t size, const arc_type *type, arc_summary summary,
               arc_tier tier);

/* Faults if instances of the type are born shared. `where` is "on the stack" or the like. */
void arc_require_private_type(const arc_type *type, const char *where);

_Noreturn void arc_raise_no_memory(const arc_type *type, size_t size);

#endif
