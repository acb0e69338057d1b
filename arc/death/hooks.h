/* Calling hooks, and emptying an object whose storage is not the death walk's to return. */
#ifndef ARC_HOOKS_H
#define ARC_HOOKS_H

#include "arc/base/debug_seam.h"

/* Calls a hook that `level` has. */
void arc_call_hook(arc_hook hook, const arc_type *level, arc_header *object);

/* Calls the finalize or the clear hook of each level that has one. */
ARC_INLINE void arc_call_hooks(arc_hook hook, arc_header *object) {
    for (const arc_type *level = object->type; level; level = level->base)
        if (hook == ARC_HOOK_FINALIZE ? level->finalize : level->clear)
            arc_call_hook(hook, level, object);
}

/* Faults unless a dying object's only count is the runtime's own. */
void arc_require_unreferenced(const arc_header *object);

/* Releases the table's fields and calls each clear hook. A dying object's buffers are freed. */
void arc_empty(arc_header *object);

/* A whole death but for reclaim and the release of the type's owner. */
void arc_dismantle(arc_header *object);

#endif
