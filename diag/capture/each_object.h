/* Finding every object in the heap and in regions, in a frozen copy of a Release process. See
 * diag/capture/each_block.h. It does not find objects in the program's own storage, nor any while a
 * sanitizer or Valgrind has them come from malloc. */
#ifndef DIAG_CAPTURE_EACH_OBJECT_H
#define DIAG_CAPTURE_EACH_OBJECT_H

#include "arc/base/core.h"

typedef struct arc_census arc_census;

struct arc_census {
    /* The object may be dying or dead, with its storage still held. If a thread was making it, its
     * header and fields may be partly stale. Its `type` may point nowhere: the descriptor
     * may have been unloaded, and a large reuse token has a size there. */
    void (*object)(arc_census *census, arc_header *object, size_t capacity);
    /* Memory of the runtime's own that may hold references: deferred deaths, a weak map's pairs,
     * scratch memory, and the pages of a region that is ending. */
    void (*record)(arc_census *census, void *memory, size_t size);
};

/* Goes in order of address. False if a thread was changing the heap in a way that hid part of it.
 */
bool arc_take_census(arc_census *census);

#endif
