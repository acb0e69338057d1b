/* Reuse tokens: the storage of a dead object, kept for the next. */
#include "arc/base/fault.h"
#include "arc/death/death.h"
#include "arc/death/empty.h"
#include "arc/death/release.h"
#include "arc/death/stack.h"
#include "arc/object/birth.h"

arc_reuse(arc_release_for_reuse)(const void *pointer) {
    ARC_ENTRY();
    arc_header *object = arc_impl_header(pointer);
    if (!object || !arc_drop_checked(object, ARC_BY_CALLER))
        return (arc_reuse){NULL};
    const arc_type *type = object->type;
    if (arc_death_would_wait() || arc_storage(object) > ARC_IMPL_LARGE ||
        arc_info_is_dying(object->info) || arc_reclaiming_level(type)) {
        arc_impl_destroy(object);
        return (arc_reuse){NULL};
    }
    arc_dismantle(object);
    /* If the stack ran short just now, its children are waiting, and may read it. */
    if (arc_nest_with_work())
        arc_defer_drain(SIZE_MAX);
    arc_require_unreferenced(object);
    ARC_DEBUG_CALL(gone(object));
    /* The storage of a long flexible array would be wasted on a small object, so nothing fits. */
    bool small = arc_storage(object) == ARC_IMPL_SMALL;
    size_t capacity = arc_storage_capacity(object);
    bool fits = capacity <= (small ? arc_class_size(arc_class_of(type->size)) : 2 * type->size);
    /* Inline code zeroes only as far as the type's size, rounded up to 16. */
    if (fits && small)
        memset((char *)object + type->size, 0, capacity - type->size);
    arc_reuse token = arc_impl_token(object, fits ? type->size : 0);
    arc_release_held(arc_type_owner(type));
    return token;
}

void arc_reuse_discard(arc_reuse token) {
    ARC_ENTRY();
    if (token.storage)
        arc_storage_free(token.storage, arc_storage(token.storage));
}

void *(arc_alloc_reusing)(const arc_type *type, size_t size, arc_reuse token) {
    ARC_ENTRY();
    arc_summary summary = arc_prepare(type, size);
    if (token.storage && arc_impl_token_fits(token, size)) {
        arc_block block = {token.storage, arc_storage(token.storage)};
        size_t capacity = arc_storage_capacity(token.storage);
        memset((arc_header *)block.memory + 1, 0, capacity - sizeof(arc_header));
        if (!arc_bear(block, size, type, summary, ARC_TIER_REUSED)) {
            arc_impl_token(block.memory, size);
            arc_raise_no_memory(type, size);
        }
        return block.memory;
    }
    void *object = (arc_alloc)(type, size);
    arc_reuse_discard(token);
    return object;
}
