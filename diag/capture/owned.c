#include "diag/capture/owned.h"

#include "arc/heap/area_map.h"
#include "arc/heap/buffer.h"
#include "arc/type/buffers.h"

/* No process has more, so a larger answer from a hook is a mistake. */
#define MOST_BYTES (UINT64_C(1) << 48)

static bool frees_its_own_buffers(const arc_dbg_type *type) {
    while (type && !type->image.free_buffer)
        type = type->base;
    return type != NULL;
}

typedef struct tally {
    arc_buffer_visitor visitor;
    size_t (*usable_size)(void *block); /* or NULL, if malloc cannot be asked */
    size_t bytes;
} tally;

/* malloc knows a block's spare room. Of any other block, only the part in use is known. */
static void add_buffer(arc_buffer_visitor *visitor, arc_impl_slot *member, size_t used) {
    tally *self = (tally *)visitor;
#if !ARC_DEBUG /* where the runtime's own buffers come from malloc */
    const arc_buffer_prefix *prefix = (const arc_buffer_prefix *)*member - 1;
    if (arc_area_map_has(prefix) && (uintptr_t)prefix->mark == ARC_BUFFER_MARK) {
        self->bytes += (size_t)prefix->size;
        return;
    }
#endif
    if (self->usable_size) {
        arc_os_enter_program();
        used = self->usable_size(*member);
        arc_os_leave_program();
    }
    self->bytes += used;
}

void arc_dbg_add_owned_memory(arc_dbg_captured *self, uint32_t index, const arc_header *object,
                              arc_dbg_facts facts) {
    const arc_dbg_type *type = facts.type;
    bool no_hooks = self->options.no_hooks;
    tally buffers = {{add_buffer, NULL}, NULL, 0};
    if (type->has_buffer) {
        if (!no_hooks && !frees_its_own_buffers(type))
            buffers.usable_size = self->runtime->usable_size;
        arc_visit_buffers(object, &type->flat, &buffers.visitor);
    }
    uint64_t extra = 0;
    if (type->extra_size && no_hooks) {
        self->snapshot.summary.no_hooks = true;
    } else if (type->extra_size && !facts.torn_down) {
        arc_os_enter_program();
        extra = type->extra_size(object);
        arc_os_leave_program();
    }
    uint64_t bytes = buffers.bytes + (extra < MOST_BYTES ? extra : MOST_BYTES);
    if (bytes)
        ARC_DBG_ADD_ROW(&self->snapshot, extras, {.bytes = bytes, .object = index});
}
