#include "arc/death/empty.h"

#include "arc/death/steps.h"

/* Returns the info that the machine ends with. */
ARC_INLINE uint32_t release_each_slot(arc_header *object) {
    arc_position at = {object, 0};
    uint32_t info = object->info;
    for (arc_header *child = NULL; arc_step_fields(&at, &info, &child, NULL) == ARC_CHILD_DIES;
         info = arc_pass_slot(&at, info))
        arc_impl_destroy(child);
    return info;
}

void arc_release_slots(arc_header *object) {
    release_each_slot(object);
}

void arc_empty(arc_header *object) {
    uint32_t info = release_each_slot(object);
    if (info & ARC_HAS_BUFFERS)
        arc_free_buffers(object);
    if (info & ARC_IMPL_HOOKS)
        arc_call_levels(ARC_HOOK_CLEAR, object);
}

void arc_dismantle(arc_header *object) {
    uint32_t info = arc_death_begin(object);
    if (ARC_UNLIKELY(info & ARC_ATTACHMENTS_DUE))
        arc_fire_all_due();
    if (info & ARC_IMPL_HOOKS)
        arc_call_levels(ARC_HOOK_FINALIZE, object);
    arc_empty(object);
}
