// Not API: what a reference to a T does when it is copied, dropped or stored.
//
// T only chooses which case is inline. Any of these is right for any object, so it does not matter
// if T is incomplete in some files.
#ifndef ARCRT_CXX_IMPL_COUNT_HPP
#define ARCRT_CXX_IMPL_COUNT_HPP

#include <arcrt/cxx/impl/place.hpp>

namespace arc::impl {

#define ARC_IMPL_MAY_BE_PRIVATE(T)                                                                 \
    (ARC_IMPL_KNOWN_AS(T) != known_as::shared_class || std::is_same_v<const T, const arc::object>)
#define ARC_IMPL_IS_LOCAL(T)                                                                       \
    (ARC_IMPL_KNOWN_AS(T) == known_as::local_class || is_local_struct<std::remove_cv_t<T>>)
#define ARC_IMPL_EXPECT_IF_LOCAL(T, test) (ARC_IMPL_IS_LOCAL(T) ? ARC_IMPL_LIKELY(test) : (test))

// NOLINTBEGIN(bugprone-branch-clone): the order of the tests is what differs

// Adds a reference. Returns whether the library did that, as Debug always does.
template <class T>
ARC_IMPL_ALWAYS bool hold(void *object) noexcept {
    arc_header *header = arc_impl_header(object);
    if (!header)
        return false;
    uint32_t count = arc_impl_count(header);
    if (ARC_IMPL_MAY_BE_PRIVATE(T) && ARC_IMPL_EXPECT_IF_LOCAL(T, arc_impl_in_range(count, 1))) {
        header->count = count + 1;
    } else if (ARC_IMPL_IS_LOCAL(T) ||
               !ARC_IMPL_LIKELY(arc_impl_in_range(count, ARC_IMPL_SHARED + 1))) {
        if (ARC_IMPL_IS_LOCAL(T) && ARC_IMPL_LIKELY(arc_impl_is_immortal(count)))
            return false;
        (arc_retain)(header);
        ARC_IMPL_KEEP_FRAME();
        return true;
    } else if (arc_impl_is_single_threaded()) {
        header->count = count + 1;
    } else { // relaxed: the caller's own reference keeps the object alive
        __atomic_fetch_add(&header->count, 1, __ATOMIC_RELAXED);
    }
    return false;
}

template <class T>
ARC_IMPL_ALWAYS void drop(void *object) noexcept {
    constexpr bool is_instance =
        ARC_IMPL_KNOWN_AS(T) != known_as::other && ARC_IMPL_KNOWN_AS(T) != known_as::unknown;
    arc_header *header = arc_impl_header(object);
    if (!header)
        return;
    uint32_t count = arc_impl_count(header);
    if (ARC_IMPL_MAY_BE_PRIVATE(T) && ARC_IMPL_EXPECT_IF_LOCAL(T, arc_impl_in_range(count, 2))) {
        header->count = count - 1;
    } else if (ARC_IMPL_IS_LOCAL(T) || !arc_impl_in_range(count, ARC_IMPL_SHARED + 2)) {
        if (ARC_IMPL_IS_LOCAL(T) && arc_impl_is_immortal(count))
            return;
        is_instance ? arc_impl_release_instance(header) : (arc_release)(header);
        ARC_IMPL_KEEP_FRAME();
    } else if (arc_impl_is_single_threaded()) {
        header->count = count - 1;
    } else if (__atomic_fetch_sub(&header->count, 1, __ATOMIC_ACQ_REL) == ARC_IMPL_SHARED + 1) {
        // Release, so that this thread's writes precede the death; acquire, as it dies here.
        arc_impl_destroy(header);
    }
}

// NOLINTEND(bugprone-branch-clone)

// Whether the object is dying, and has no reference but the runtime's. A collector's garbage is
// dying too, but still has those of its cycle.
ARC_IMPL_ALWAYS bool is_unowned(const void *header) noexcept {
    uint32_t info = __atomic_load_n(&arc_impl_header(header)->info, __ATOMIC_RELAXED);
    return (info & (ARC_IMPL_DYING | ARC_IMPL_OBSERVED)) == ARC_IMPL_DYING &&
           (arc_impl_count(header) & ARC_IMPL_NUMBER) <= 1;
}

// Whether Debug should hear of a store into `slot`. A variable is no member of an object, and may
// stay in a register. gcc knows the size and the alignment of one, but only the size of a block
// from operator new. clang may know both of either.
ARC_IMPL_ALWAYS bool is_watched([[maybe_unused]] const void *slot) noexcept {
#ifndef __clang__
    if (__builtin_object_size(slot, 0) <= PTRDIFF_MAX &&
        __builtin_constant_p(reinterpret_cast<uintptr_t>(slot) & 1))
        return false;
#endif
    return !ARC_IMPL_LIKELY(!arc_impl_checks_stores);
}

// The reference at `slot` has been given a value. `target` returns that object, and may return null
// for a shared one. Without `may_be_debug`, the caller has found that this is Release.
template <class T, class Target>
ARC_IMPL_ALWAYS void stored(const void *slot, bool strong, bool may_be_debug,
                            Target target) noexcept {
    constexpr known_as kind = ARC_IMPL_KNOWN_AS(T);
    if constexpr ((kind == known_as::other || kind == known_as::unknown) && !ARC_IMPL_IS_LOCAL(T)) {
        const void *header = target();
        if (header && !(arc_impl_count(header) & ARC_IMPL_SHARED))
            arc_impl_publish_for_slot(slot, header);
    }
    if (may_be_debug && is_watched(slot))
        __asm__ __volatile__("" : : "r"(arc_impl_check_store(slot, target(), strong)));
}

#undef ARC_IMPL_MAY_BE_PRIVATE
#undef ARC_IMPL_IS_LOCAL
#undef ARC_IMPL_EXPECT_IF_LOCAL

} // namespace arc::impl

#endif
