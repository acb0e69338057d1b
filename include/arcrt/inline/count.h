/* Not API: inline retain, release and store. Only private counts and immortal objects are handled
 * here: with more, gcc would stop inlining the program's own small functions around these. */
#ifndef ARCRT_INLINE_COUNT_H
#define ARCRT_INLINE_COUNT_H

#include <arcrt/inline/layout.h>

#if defined(__GLIBC__) && __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#define ARC_IMPL_SINGLE_THREADED __libc_single_threaded
#else
#define ARC_IMPL_SINGLE_THREADED 0
#endif

/* True only if the C library says that the process has never started a second thread. */
ARC_IMPL_INLINE bool arc_impl_is_single_threaded(void) {
    return ARC_IMPL_SINGLE_THREADED;
}

/* Ends an object whose private count is 1 or whose shared count has just reached 0. */
ARC_API void arc_impl_destroy(const void *object);

/* Whether `count` is from `least` up to the limit, with exactly the mode bits that `least` has. */
ARC_IMPL_INLINE bool arc_impl_in_range(uint32_t count, uint32_t least) {
    return count - least < ARC_IMPL_LIMIT - (least & ARC_IMPL_NUMBER);
}

/* Immortal or stuck, and shared without CHECKED: there is nothing to do. */
ARC_IMPL_INLINE bool arc_impl_is_immortal(uint32_t count) {
    return count - (ARC_IMPL_SHARED | ARC_IMPL_BAND) <= ARC_IMPL_NUMBER - ARC_IMPL_BAND;
}

/* Private, and not CHECKED: inline code may do as it likes with this object. */
ARC_IMPL_INLINE bool arc_impl_is_plain(const void *object) {
    return arc_impl_count(object) < ARC_IMPL_CHECKED;
}

ARC_IMPL_INLINE void *arc_impl_retain(const void *object) {
    arc_header *header = arc_impl_header(object);
    if (!header)
        return NULL;
    uint32_t count = arc_impl_count(header);
    if (ARC_IMPL_LIKELY(arc_impl_in_range(count, 1))) {
        header->count = count + 1;
    } else if (!ARC_IMPL_LIKELY(arc_impl_is_immortal(count))) {
        (arc_retain)(header);
        ARC_IMPL_KEEP_FRAME();
    }
    return header;
}

ARC_IMPL_INLINE void arc_impl_release(const void *object) {
    arc_header *header = arc_impl_header(object);
    if (!header)
        return;
    uint32_t count = arc_impl_count(header);
    if (ARC_IMPL_LIKELY(arc_impl_in_range(count, 2))) {
        header->count = count - 1;
    } else if (!arc_impl_is_immortal(count)) {
        (arc_release)(header);
        ARC_IMPL_KEEP_FRAME();
    }
}

/* Finishes a change of +1 or -1 that was made to a count which turned out to have been `before`:
 * outside the inline range, or the last reference. */
ARC_API void arc_impl_recount(const void *object, uint32_t before, int change);

ARC_IMPL_INLINE void *arc_impl_retain_shared(const void *object) {
    arc_header *header = arc_impl_header(object);
    if (!ARC_IMPL_LIKELY(header && arc_impl_self()->unchecked))
        return arc_impl_framed((arc_retain_shared)(header));
    uint32_t before = __atomic_fetch_add(&header->count, 1, __ATOMIC_RELAXED);
    if (!ARC_IMPL_LIKELY(arc_impl_in_range(before, ARC_IMPL_SHARED + 1)))
        arc_impl_recount(header, before, +1);
    return header;
}

ARC_IMPL_INLINE void arc_impl_release_shared(const void *object) {
    arc_header *header = arc_impl_header(object);
    if (!ARC_IMPL_LIKELY(header && arc_impl_self()->unchecked)) {
        (arc_release_shared)(header);
        ARC_IMPL_KEEP_FRAME();
        return;
    }
    uint32_t before = __atomic_fetch_sub(&header->count, 1, __ATOMIC_ACQ_REL);
    if (!ARC_IMPL_LIKELY(arc_impl_in_range(before, ARC_IMPL_SHARED + 2)))
        arc_impl_recount(header, before, -1);
}

ARC_IMPL_INLINE void *arc_impl_try_retain(const void *object) {
    arc_header *header = arc_impl_header(object);
    if (!ARC_IMPL_LIKELY(header && arc_impl_in_range(arc_impl_count(header), 1) &&
                         !(header->info & ARC_IMPL_DYING)))
        return arc_impl_framed((arc_try_retain)(header));
    header->count++;
    return header;
}

ARC_IMPL_INLINE void *arc_impl_retain_tagged(const void *word) {
    return arc_impl_is_object(word) ? arc_impl_retain(word) : (void *)(uintptr_t)word;
}

ARC_IMPL_INLINE void arc_impl_release_tagged(const void *word) {
    if (arc_impl_is_object(word))
        arc_impl_release(word);
}

ARC_IMPL_INLINE void arc_impl_release_variable(const void *variable) {
    arc_impl_release_tagged(*(const arc_impl_slot *)variable);
}

ARC_IMPL_INLINE void *arc_impl_take(void *slot) {
    void *value = *(arc_impl_slot *)slot;
    *(arc_impl_slot *)slot = NULL;
    return value;
}

/* The new value is in place before the old one's finalizer can look. */
ARC_IMPL_INLINE void arc_impl_replace(void *slot, const void *value) {
    void *old = *(arc_impl_slot *)slot;
    *(arc_impl_slot *)slot = (void *)(uintptr_t)value;
    arc_impl_release_tagged(old);
}

ARC_IMPL_INLINE void arc_impl_store(const void *owner, void *slot, const void *value, bool retain) {
    if (ARC_IMPL_LIKELY(owner && arc_impl_is_plain(owner))) {
        arc_impl_replace(slot, retain ? arc_impl_retain_tagged(value) : value);
    } else {
        (retain ? arc_store_at : arc_store_at_move)(owner, slot, value);
        ARC_IMPL_KEEP_FRAME();
    }
}

/* The value is checked against the slot's type, and evaluated before the slot's address, so that
 * evaluating it may grow the buffer that the slot is in. */
#define ARC_IMPL_STORE(owner, slot, value, retain)                                                 \
    __extension__({                                                                                \
        ARC_IMPL_CHECK_HANDLE(value);                                                              \
        __typeof__(*(slot)) arc_impl_value = (value);                                              \
        ARC_IMPL_ASSERT(ARC_IMPL_SIZE(arc_impl_value) == sizeof(void *), "a slot is one word");    \
        arc_impl_store(owner, slot, (const void *)arc_impl_value, retain);                         \
    })

#define ARC_IMPL_STORE_PRIVATE(slot, value, retain)                                                \
    __extension__({                                                                                \
        ARC_IMPL_CHECK_HANDLE(value);                                                              \
        __typeof__(*(slot)) arc_impl_value = (value);                                              \
        ARC_IMPL_ASSERT(ARC_IMPL_SIZE(arc_impl_value) == sizeof(void *), "a slot is one word");    \
        arc_impl_replace(slot, retain ? arc_impl_retain_tagged((const void *)arc_impl_value)       \
                                      : (const void *)arc_impl_value);                             \
    })

#define ARC_IMPL_STORE_FIELD(owner, field, value, retain)                                          \
    __extension__({                                                                                \
        ARC_IMPL_VAR arc_impl_owner = (owner);                                                     \
        ARC_IMPL_STORE(arc_impl_owner, &arc_impl_owner->field, value, retain);                     \
    })

ARC_IMPL_INLINE const arc_type *arc_impl_type_of(const void *object) {
    return object ? arc_impl_header(object)->type : NULL;
}

ARC_IMPL_INLINE bool arc_impl_is_unique(const void *object) {
    uint32_t count = object ? arc_impl_count(arc_impl_header(object)) : 0;
    if (count == 1 && arc_impl_header(object)->info < ARC_IMPL_DYING)
        return true;
    if (arc_impl_in_range(count, 2) && arc_impl_header(object)->info < ARC_IMPL_REGION)
        return false;
    return (arc_is_unique)(object);
}

#endif
