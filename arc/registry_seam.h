/* The seam to the weak registry, which weak/ implements. */
#ifndef ARC_REGISTRY_SEAM_H
#define ARC_REGISTRY_SEAM_H

#include "arc/core.h"

/* Expires every observer of an OBSERVED object, and returns the info that the object had before it
 * was observed, which the caller stores. */
uint32_t arc_registry_invalidate(uint32_t info);

/* Records that an OBSERVED object, which other threads cannot reach yet, is shared or private. */
void arc_registry_publish(uint32_t info, bool shared);

/* Hands the calling thread's free entries to other threads. */
void arc_registry_thread_ends(void);

#endif
