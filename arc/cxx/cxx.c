/* The library's part of arcrt.hpp. */
#include "arc/base/fault.h"
#include "arc/death/catcher.h"
#include "arc/death/drain.h"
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

static ARC_NOINLINE arc_queue destruct_catching(void *object, void (*destructor)(void *)) {
    arc_context *context = arc_here();
    arc_catcher *catcher = arc_catcher_begin(__builtin_frame_address(0));
    destructor(object);
    return catcher ? arc_catcher_end(context, catcher) : (arc_queue){NULL, NULL};
}

/* What the destructor releases waits until it has returned. The outermost such call then runs those
 * deaths under a catcher, to whose queue the destructors among them add their own. A defer scope
 * would also hold up the releases of other fibers, whenever a destructor yields. */
static ARC_NOINLINE void destruct_deeply(void *object, void (*destructor)(void *)) {
    arc_queue caught = destruct_catching(object, destructor);
    if (!caught.first)
        return;
    arc_queue *queue = arc_catcher_queue_of_destructor();
    if (queue) {
        arc_queue_append(queue, caught);
        return;
    }
    arc_context *context = arc_here();
    arc_catcher *catcher = arc_catcher_begin(__builtin_frame_address(0));
    if (!catcher) {
        arc_drain(&caught, SIZE_MAX);
        return;
    }
    queue = arc_catcher_queue();
    arc_queue_append(queue, caught);
    arc_drain(queue, SIZE_MAX);
    arc_catcher_end(context, catcher);
}

void arc_impl_destruct(void *object, void (*destructor)(void *)) {
    arc_context *context = arc_here();
    if (ARC_UNLIKELY(++context->open_clears > MAX_NESTED_DESTRUCTORS) && !context->scopes)
        destruct_deeply(object, destructor);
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
