// Not API: Debug's check for a private object in a container of a shared one.
//
// An element cannot know whose container it is in, so the library only remembers its address. The
// expression's `->` knows the object. Other threads may be changing the object's other containers,
// so only one that points at the element is walked.
#ifndef ARCRT_CXX_IMPL_CONTAINERS_HPP
#define ARCRT_CXX_IMPL_CONTAINERS_HPP

#include <arcrt/cxx/impl/table.hpp>

namespace arc::impl {

struct slot_finder {
    const void *slot;
    const void *target = nullptr;

    template <class T>
    void strong(ref<T> &value) {
        target = &value == slot ? value.handle() : target;
    }
    template <class T>
    void observer(const weak<T> &value) {
        target = &value == slot ? arc_impl_private_target(&value.handle().bits) : target;
    }
    template <class Container>
    void walked(Container &) {}
};

// How far from a container's own pointers its newest element can be: a node's links and value.
template <class M, class = void>
inline constexpr size_t reach_of = 8 * sizeof(void *);
template <class M>
inline constexpr size_t
    reach_of<M, std::void_t<typename M::value_type>> = 4 * sizeof(void *) +
                                                       sizeof(typename M::value_type);

template <class T>
__attribute__((cold, noinline)) void refuse_private_elements(const void *header,
                                                             const T *instance) noexcept {
    each_indirect<T>([&](auto which) {
        using M = typename decltype(which)::type;
        const char *start = reinterpret_cast<const char *>(instance) + which.offset;
        slot_finder finder{arc_impl_loose_slot(header, start, sizeof(M), reach_of<M>)};
        if (finder.slot)
            impl::walk_member(instance, which, finder);
        if (!finder.target || arc_is_shared(finder.target))
            return;
        char rest[512];
        (void)snprintf(rest, sizeof rest,
                       " was put in %s.%s of a shared object: arc::publish it first",
                       class_of(header).name, which.name);
        arc_impl_raise(ARC_FAULT_PRIVATE_EDGE, arc_impl_type_of(finder.target), "a private ", rest);
    });
}

template <class T>
ARC_IMPL_ALWAYS void check_containers([[maybe_unused]] const void *header,
                                      [[maybe_unused]] const T *instance) noexcept {
    if constexpr (is_counted<T>)
        if constexpr (tally_of<T>::indirect)
            if (!ARC_IMPL_LIKELY(!arc_impl_checks_stores))
                refuse_private_elements(header, instance);
}

} // namespace arc::impl

#endif
