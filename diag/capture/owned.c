#include "diag/capture/owned.h"

#include "arc/type/buffers.h"

#include <malloc.h>

/* No process has more, so a larger answer from a hook is a mistake. */
#define MOST_BYTES (UINT64_C(1) << 48)

static bool frees_its_own_buffers(const arc_dbg_type *type) {
    while (type && !type->image.free_buffer)
        type = type->base;
    return type != NULL;
}

typedef struct tally {
    arc_buffer_visitor visitor;
    bool from_malloc;
    size_t bytes;
} tally;

/* malloc knows a block's spare room. Of any other block, only the part in use is known. */
static void add_buffer(arc_buffer_visitor *visitor, arc_impl_slot *member, size_t used) {
    tally *self = (tally *)visitor;
    self->bytes += self->from_malloc ? malloc_usable_size(*member) : used;
}

static size_t buffer_bytes(const arc_header *object, const arc_dbg_type *type) {
    tally sum = {{add_buffer, NULL}, !frees_its_own_buffers(type), 0};
    arc_visit_buffers(object, &type->flat, &sum.visitor);
    return sum.bytes;
}

void arc_dbg_add_owned_memory(arc_dbg_snapshot *snapshot, uint32_t index, const arc_header *object,
                              arc_dbg_facts facts) {
    const arc_dbg_type *type = facts.type;
    uint64_t bytes = type->has_buffer ? buffer_bytes(object, type) : 0;
    if (type->extra_size && !facts.torn_down) {
        uint64_t extra = type->extra_size(object);
        bytes += extra < MOST_BYTES ? extra : MOST_BYTES;
    }
    if (bytes)
        ARC_DBG_ADD_ROW(snapshot, extras, {.bytes = bytes, .object = index});
}
