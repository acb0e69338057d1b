#include "diag/capture/owned.h"

#include "arc/object/edges.h"

#include <malloc.h>

/* No process has more, so a larger answer from a hook is a mistake. */
#define MOST_BYTES ((size_t)1 << 48)

static bool frees_its_own_buffers(const arc_dbg_type *type) {
    while (type && !type->image.free_buffer)
        type = type->base;
    return type != NULL;
}

/* malloc knows a block's spare room. Of any other block, only the part in use is known. */
static size_t buffer_bytes(const arc_header *object, const arc_dbg_type *type) {
    size_t bytes = 0;
    ARC_EACH_SPAN (span, object, &type->flat)
        if (span.traits.place == ARC_IN_BUFFER && span.first)
            bytes += frees_its_own_buffers(type) ? span.count * sizeof *span.first
                                                 : malloc_usable_size((void *)span.first);
    return bytes;
}

void arc_dbg_add_owned_memory(arc_dbg_snapshot *snapshot, uint32_t index, const arc_header *object,
                              const arc_dbg_record *record) {
    const arc_dbg_type *type = arc_dbg_record_type(record);
    size_t bytes = type->has_buffer ? buffer_bytes(object, type) : 0;
    if (type->extra_size && !arc_dbg_has(record, ARC_DBG_TORN_DOWN)) {
        size_t extra = type->extra_size(object);
        bytes += extra < MOST_BYTES ? extra : MOST_BYTES;
    }
    if (bytes)
        ARC_DBG_ADD_ROW(snapshot, extras, {.bytes = bytes, .object = index});
}
