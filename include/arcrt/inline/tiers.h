/* Not API: the inline paths of stack objects, regions and reuse, for types without hooks. */
#ifndef ARCRT_INLINE_TIERS_H
#define ARCRT_INLINE_TIERS_H

#include <arcrt/defer.h>

/* The start of every arc_region. Debug keeps the two equal. */
typedef struct arc_impl_bump {
    uintptr_t cursor;
    uintptr_t limit;
} arc_impl_bump;

/* Ends a private, unobserved object with count 1 in `storage` whose mask says it all, and leaves
 * the memory to the caller. Returns false, having done nothing, for any other. */
ARC_IMPL_INLINE bool arc_impl_dismantle(arc_header *object, uint32_t storage) {
    if (arc_impl_count(object) != 1)
        return false;
    uint32_t info = object->info;
    if ((info & ~(ARC_IMPL_MASK | ARC_IMPL_OBSERVES | ARC_IMPL_LIST)) != storage)
        return false;
    object->info = info | ARC_IMPL_DYING;
    for (uint32_t mask = info & ARC_IMPL_MASK; mask; mask &= mask - 1) {
        arc_impl_slot *slot = arc_impl_masked_slot(object, mask);
        if (arc_impl_is_object(*slot))
            arc_impl_release(arc_impl_take(slot));
    }
    return true;
}

ARC_IMPL_INLINE void *arc_impl_local_begin(void *memory, const arc_type *type, size_t size) {
    uintptr_t shape = arc_impl_shape(type);
    if (shape < ARC_IMPL_NO_SHAPE && ARC_IMPL_LIKELY(arc_impl_self()->unchecked))
        return arc_impl_format(__builtin_memset(memory, 0, size), sizeof(arc_header), type, 1,
                               ARC_IMPL_STACK | (uint32_t)shape);
    return arc_local_begin(memory, type);
}

ARC_IMPL_INLINE void arc_impl_local_end(void *const *guard) {
    if (!ARC_IMPL_LIKELY(arc_impl_dismantle(arc_impl_header(*guard), ARC_IMPL_STACK)))
        arc_local_end(*guard);
}

ARC_IMPL_INLINE void *arc_impl_region_alloc(arc_region *region, const arc_type *type, size_t size) {
    arc_impl_bump *bump = (arc_impl_bump *)(void *)region;
    uintptr_t shape = arc_impl_shape(type);
    if (shape < ARC_IMPL_TABLE && ARC_IMPL_LIKELY(bump)) {
        uintptr_t start = bump->cursor;
        size = arc_impl_round(size);
        if (ARC_IMPL_LIKELY((uint64_t)start + size <= bump->limit)) {
            bump->cursor = start + size;
            return arc_impl_format((void *)start, size, type, 2, ARC_IMPL_REGION | (uint32_t)shape);
        }
    }
    return arc_region_alloc(region, type);
}

/* A token's storage keeps its header's storage class. The old type may be gone by the time the
 * token is used, so its size takes the type pointer's place. */
ARC_IMPL_INLINE arc_reuse arc_impl_token(arc_header *dead, size_t size) {
    arc_reuse token = {dead};
    __builtin_memcpy(dead, &size, sizeof size);
    return token;
}

ARC_IMPL_INLINE bool arc_impl_token_fits(arc_reuse token, size_t size) {
    size_t room = 0;
    if (token.storage)
        __builtin_memcpy(&room, token.storage, sizeof room);
    return size <= room && room <= arc_impl_round(size);
}

ARC_IMPL_INLINE arc_reuse arc_impl_release_for_reuse(const void *object) {
    arc_header *header = arc_impl_header(object);
    if (ARC_IMPL_LIKELY(header && !arc_impl_self()->waiting &&
                        arc_impl_dismantle(header, ARC_IMPL_SMALL))) {
        /* If the stack ran short just now, its children are waiting, and may read it. */
        if (!ARC_IMPL_LIKELY(!arc_impl_self()->waiting))
            arc_defer_drain(SIZE_MAX);
        return arc_impl_token(header, header->type->size);
    }
    return (arc_release_for_reuse)(object);
}

ARC_IMPL_INLINE void *arc_impl_alloc_reusing(const arc_type *type, size_t size, arc_reuse token) {
    uintptr_t shape = arc_impl_shape(type);
    if (!token.storage)
        return arc_impl_new(type, arc_impl_stamp(type), size, arc_alloc);
    if (shape < ARC_IMPL_NO_SHAPE && ARC_IMPL_LIKELY(size == type->size) &&
        ARC_IMPL_LIKELY(arc_impl_token_fits(token, size) &&
                        arc_impl_header(token.storage)->info < ARC_IMPL_LARGE))
        return arc_impl_format(token.storage, arc_impl_round(size), type, 1,
                               (uint32_t)shape | arc_impl_list_bits(size));
    return arc_alloc_reusing(type, size, token);
}

#define ARC_IMPL_RESIZE(resize, p, member, n)                                                      \
    ARC_IMPL_AS(                                                                                   \
        p, resize(p, ARC_IMPL_WITH_POINTEE(p, ARC_IMPL_ARRAY_OFFSET(arc_impl_pointee, member)),    \
                  sizeof(__typeof__((p)->member[0])), n))

#endif
