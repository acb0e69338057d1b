#include "arc/object/count.h"

#include "arc/base/fault.h"
#include "arc/os/lock.h"

#include <arcrt/inline/cxx.h>

bool arc_has_unheld_observers;

/* A lock that is held has the epoch in it. */
ARC_COLD uint64_t arc_impl_pending_observer(void) {
    arc_spin epoch = 0;
    arc_spin_lock(&epoch);
    return ARC_IMPL_OBSERVER_PENDING | (uint64_t)epoch << 3;
}

bool arc_impl_expect_unheld_observers(void) {
    if (!__atomic_load_n(&arc_has_unheld_observers, __ATOMIC_RELAXED))
        __atomic_store_n(&arc_has_unheld_observers, true, __ATOMIC_SEQ_CST);
    return true;
}

/* Only threads that were between their test and their update can move a stuck count. */
ARC_INLINE bool is_well_inside_the_band(uint32_t number) {
    const uint32_t most_threads = 1U << 24;
    return number - (ARC_IMPL_STUCK - most_threads) < 2 * most_threads;
}

ARC_COLD void arc_stick(arc_header *object) {
    bool already = arc_number(object) >= ARC_IMPL_BAND;
    uint32_t mode = arc_impl_count(object) & ~ARC_IMPL_NUMBER;
    __atomic_store_n(&object->count, mode | ARC_IMPL_STUCK, __ATOMIC_RELAXED);
    if (arc_storage(object) == ARC_IMPL_LARGE && !already)
        arc_tools_keep(object);
}

void arc_hold(arc_header *object, arc_holder holder) {
    ARC_DEBUG_CALL(counting(object, +1, holder));
    uint32_t count = arc_impl_count(object);
    uint32_t number = count & ARC_IMPL_NUMBER;
    ARC_ASSERT(!ARC_DEBUG || count & ARC_IMPL_CHECKED || arc_storage(object) == ARC_IMPL_STATIC);
    if (number >= ARC_IMPL_BAND) {
        ARC_ASSERT(is_well_inside_the_band(number) || arc_info_is_dying(arc_info(object)));
        return;
    }
    if (number >= ARC_IMPL_LIMIT)
        arc_stick(object);
    else if (count & ARC_IMPL_SHARED)
        __atomic_fetch_add(&object->count, 1, __ATOMIC_RELAXED);
    else
        __atomic_store_n(&object->count, count + 1, __ATOMIC_RELAXED);
}

bool arc_drop_checked(arc_header *object, arc_holder holder) {
    ARC_DEBUG_CALL(counting(object, -1, holder));
    uint32_t count = arc_impl_count(object);
    uint32_t number = count & ARC_IMPL_NUMBER;
    if (number >= ARC_IMPL_BAND) {
        ARC_ASSERT(is_well_inside_the_band(number) || arc_info_is_dying(arc_info(object)));
        return false;
    }
    if (number == 0)
        arc_raise(ARC_FAULT_OVER_RELEASE, NULL,
                  "too many releases: the count at %p is already zero", (void *)object);
    if (!(count & ARC_IMPL_SHARED)) {
        if (number > 1)
            __atomic_store_n(&object->count, count - 1, __ATOMIC_RELAXED);
        return number == 1;
    }
    arc_tools_release(&object->count);
    /* Release, so that this thread's writes precede the death; acquire, in case it dies here. */
    if ((__atomic_fetch_sub(&object->count, 1, __ATOMIC_ACQ_REL) & ARC_IMPL_NUMBER) != 1)
        return false;
    arc_tools_acquire(&object->count);
    arc_restore_count(object);
    return true;
}

void *(arc_retain)(const void *object) {
    ARC_ENTRY();
    arc_header *header = arc_impl_header(object);
    if (ARC_UNLIKELY(!header))
        return NULL;
    /* Relaxed: the caller's own reference keeps the object alive. */
    if (!ARC_DEBUG && ARC_LIKELY(arc_impl_in_range(arc_impl_count(header), ARC_IMPL_SHARED + 1)))
        __atomic_fetch_add(&header->count, 1, __ATOMIC_RELAXED);
    else
        arc_hold(header, ARC_BY_CALLER);
    return header;
}

/* The count of an object that is shared and observed stays at zero from its last release until it
 * is marked as dying. So a reference that was taken after that is given back. */
void *(arc_try_retain)(const void *object) {
    ARC_ENTRY();
    arc_header *header = arc_impl_header(object);
    if (!header || arc_info_is_dying(arc_info(header)))
        return NULL;
    if (!arc_shared(header)) {
        arc_hold(header, ARC_BY_CALLER);
        return header;
    }
    if (!arc_hold_unless_zero(header))
        return NULL;
    (void)__atomic_load_n(&header->count, __ATOMIC_ACQUIRE);
    if (arc_info_is_dying(arc_info(header))) {
        if (arc_number(header) < ARC_IMPL_BAND)
            __atomic_fetch_sub(&header->count, 1, __ATOMIC_RELAXED);
        return NULL;
    }
    ARC_DEBUG_CALL(counting(header, +1, ARC_BY_CALLER));
    return header;
}

void *(arc_retain_tagged)(const void *word) {
    ARC_ENTRY();
    return arc_impl_retain_tagged(word);
}

void *(arc_take)(void *slot) {
    return arc_impl_take(slot);
}

void *(arc_make_immortal)(const void *object) {
    ARC_ENTRY();
    arc_header *header = arc_publish(arc_impl_header(object));
    if (!arc_impl_is_object(header) || arc_number(header) >= ARC_IMPL_BAND)
        return header;
    if (arc_info_is_dying(arc_info(header)))
        arc_raise_about(ARC_FAULT_RESURRECTION, header,
                        "resurrection: a dying %s was made immortal", arc_name_of(header));
    arc_stick(header);
    return header;
}

size_t arc_count(const void *object) {
    ARC_ENTRY();
    if (!object)
        return 0;
    ARC_DEBUG_CALL(touch(object, "arc_count"));
    uint32_t number = arc_number(object);
    return number >= ARC_IMPL_BAND ? SIZE_MAX : number - (arc_storage(object) == ARC_IMPL_REGION);
}

bool(arc_is_unique)(const void *object) {
    ARC_ENTRY();
    const arc_header *header = object;
    if (!header)
        return false;
    ARC_DEBUG_CALL(touch(header, "arc_is_unique"));
    /* Acquire: the caller goes on to write what other owners read. "Observed" is read after the
     * count, for the reason given at arc_is_last_shared. */
    uint32_t number = __atomic_load_n(&header->count, __ATOMIC_ACQUIRE) & ARC_IMPL_NUMBER;
    uint32_t info = arc_info(header);
    if (number != 1U + ((info & ARC_IMPL_STORAGE) == ARC_IMPL_REGION) ||
        (info & (ARC_IMPL_OBSERVED | ARC_IMPL_DYING)))
        return false;
    arc_tools_acquire(&header->count);
    return true;
}

bool arc_is_shared(const void *object) {
    return object && arc_shared(object);
}

const arc_type *(arc_type_of)(const void *object) {
    return arc_impl_type_of(object);
}

bool arc_is_a(const void *object, const arc_type *type) {
    for (const arc_type *level = arc_type_of(object); level; level = level->base)
        if (level == type)
            return true;
    return object && type && type->flags & ARC_IMPL_TYPE_FAMILY &&
           (*(arc_impl_family_test *const *)(type + 1))(object, type);
}
