/* The kinds of the program's code that a death runs. arc/death/hooks.h calls them. */
#ifndef ARC_BASE_HOOK_H
#define ARC_BASE_HOOK_H

#include "arc/base/registry_seam.h"

typedef enum arc_hook {
    ARC_HOOK_FINALIZE,
    ARC_HOOK_CLEAR,
    ARC_HOOK_RECLAIM,
    ARC_HOOK_FREE_BUFFER, /* the argument is the buffer */
    ARC_HOOK_ATTACHMENT   /* the argument is an arc_due; there is no level or object */
} arc_hook;

ARC_INLINE void arc_invoke(arc_hook hook, const arc_type *level, arc_header *object,
                           void *argument) {
    if (hook == ARC_HOOK_FINALIZE)
        level->finalize(object);
    else if (hook == ARC_HOOK_CLEAR)
        level->clear(object);
    else if (hook == ARC_HOOK_RECLAIM)
        level->reclaim(object);
    else if (hook == ARC_HOOK_FREE_BUFFER)
        level->free_buffer(object, argument);
    else
        ((arc_due *)argument)->fire(argument);
}

#endif
