/* The library's part of arcrt.hpp. */
#include "arc/base/fault.h"
#include "arc/death/death.h"
#include "arc/death/hooks.h"

#include <arcrt/inline/cxx.h>

/* A destructor counts as an open clear hook. Its frames may be several times as large as a hook's.
 */
enum {
    MAX_NESTED_DESTRUCTORS = ARC_MAX_NESTED_CLEARS / 4
};

__attribute__((used)) ARC_THREAD_LOCAL const void *arc_impl_birth_place;
__attribute__((used)) ARC_THREAD_LOCAL const arc_header *arc_impl_birth_header;
const bool arc_impl_checks_stores = ARC_DEBUG;

/* What the destructor releases waits until it has returned. So does what those destructors release,
 * since the scope stays open while it drains. */
static ARC_NOINLINE void destruct_in_scope(void *object, void (*destructor)(void *)) {
    arc_defer_scope scope = arc_defer_begin();
    destructor(object);
    arc_defer_end(scope);
}

void arc_impl_destruct(void *object, void (*destructor)(void *)) {
    arc_set_info(object, arc_info(object) | ARC_IMPL_DESTRUCTED);
    arc_context *context = arc_here();
    if (ARC_UNLIKELY(++context->open_clears > MAX_NESTED_DESTRUCTORS) && !context->scopes)
        destruct_in_scope(object, destructor);
    else
        destructor(object);
    /* Looked up again, in case the destructor has come back on another thread. */
    context = arc_here();
    context->open_clears -= context->open_clears > 0;
}

void arc_impl_raise(arc_fault_kind kind, const arc_type *type, const char *before,
                    const char *after) {
    arc_raise(kind, type, "%s%s%s", before, type ? arc_type_name(type) : "", after);
}

bool arc_impl_check_store(const void *slot, const void *target, bool strong) {
    ARC_ENTRY();
    ARC_DEBUG_CALL(assigned(slot, target, strong));
    return strong;
}

const void *arc_impl_loose_slot(const void *owner, const void *member, size_t size, size_t reach) {
    return ARC_DEBUG ? arc_debug_loose_slot(owner, member, size, reach) : NULL;
}
