/* The library's part of arcrt.hpp. */
#include "arc/base/debug_seam.h"
#include "arc/base/fault.h"

#include <arcrt/inline/cxx.h>

__attribute__((used)) ARC_THREAD_LOCAL const void *arc_impl_birth_place;
__attribute__((used)) ARC_THREAD_LOCAL const arc_header *arc_impl_birth_header;
const bool arc_impl_checks_stores = ARC_DEBUG;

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

const void *arc_impl_loose_slot(const void *owner, const void *member, size_t size, size_t reach) {
    return ARC_DEBUG ? arc_debug_loose_slot(owner, member, size, reach) : NULL;
}
