/* Finding every object in the heap and in regions, in the frozen memory of a Release process. See
 * diag/capture/each_block.h. It does not find objects in the program's own storage, nor any while a
 * sanitizer or Valgrind has them come from malloc. */
#ifndef DIAG_CAPTURE_EACH_OBJECT_H
#define DIAG_CAPTURE_EACH_OBJECT_H

#include "arc/base/core.h"

typedef struct arc_object_visitor arc_object_visitor;

struct arc_object_visitor {
    /* The object may be dying or dead, with its storage still held. If a thread was making it, its
     * header and fields may be partly stale. Its `type` may point nowhere: the descriptor
     * may have been unloaded, and a large reuse token has a size there. */
    void (*object)(arc_object_visitor *visitor, arc_header *object, size_t capacity);
    /* Memory of the runtime's own that may hold references: deferred deaths, a weak map's pairs,
     * scratch memory, and the pages of a region that is ending. Also each arc_buffer_alloc. */
    void (*record)(arc_object_visitor *visitor, void *memory, size_t size);
};

/* Goes in order of address. False if a thread was changing the heap in a way that hid part of it.
 */
bool arc_each_object(arc_object_visitor *visitor);

#endif
