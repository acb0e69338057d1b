/* The library's part of arcrt.hpp. */
#include "arc/base/debug_seam.h"
#include "arc/base/fault.h"
#include "arc/death/stack.h"

#include <arcrt/inline/cxx.h>

__attribute__((used)) ARC_THREAD_LOCAL const void *arc_impl_birth_place;
__attribute__((used)) ARC_THREAD_LOCAL const arc_header *arc_impl_birth_header;
__attribute__((used)) ARC_THREAD_LOCAL unsigned arc_impl_missed_births;
const void *arc_impl_interface_names;
const bool arc_impl_checks_stores = ARC_DEBUG;

void arc_impl_publish_for_slot(const void *slot, const void *target) {
    ARC_ENTRY();
    const arc_header *object = target;
    uint32_t storage = arc_storage(object);
    if (object->type->flags & ARC_IMPL_TYPE_CLASS || storage == ARC_IMPL_STACK ||
        storage == ARC_IMPL_REGION || arc_info_is_dying(arc_info(object)))
        return;
    if (!arc_stack_has(slot))
        (arc_publish)(object);
}

void arc_impl_raise(arc_fault_kind kind, const arc_type *type, const char *before,
                    const char *after) {
    arc_raise(kind, type, "%s%s%s", before, type ? arc_type_name(type) : "", after);
}

void arc_impl_raise_about(arc_fault_kind kind, const void *object, const char *before,
                          const char *after) {
    ARC_ENTRY();
    arc_raise_about(kind, object, "%s%s%s", before, arc_name_of(object), after);
}

bool arc_impl_check_store(const void *slot, const void *target, bool strong) {
    ARC_ENTRY();
    ARC_DEBUG_CALL(assigned(slot, target, strong));
    return strong;
}

void arc_impl_check_edges(const void *object) {
    ARC_ENTRY();
    ARC_DEBUG_CALL(check_edges(object));
}
