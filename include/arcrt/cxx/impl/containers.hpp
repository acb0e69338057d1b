// Not API: Debug's check for a private object in a container of a shared one.
//
// An element cannot know whose container it is in, so the library only remembers its address. The
// expression's `->` knows the object. Other threads may be changing the object's containers, and
// the expression may hold no lock. So a container is walked only to confirm a fault: when its own
// pointers, as libstdc++ lays them out, already show that the element is in it.
#ifndef ARCRT_CXX_IMPL_CONTAINERS_HPP
#define ARCRT_CXX_IMPL_CONTAINERS_HPP

#include <arcrt/cxx/impl/kinds.hpp>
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

// The thread's loose slot, if it is in the M at `start`.
template <class M>
const void *loose_slot_in(const void *header, const char *start) noexcept {
    constexpr size_t word = sizeof(void *);
    if constexpr (has_struct<M> || !(has<M, of_adaptor> || has<M, of_container>)) {
        return nullptr;
    } else if constexpr (!has<M, of_container>) {
        return loose_slot_in<typename M::container_type>(header, start);
    } else if constexpr (has<M, of_vector>) {
        constexpr size_t skipped = sizeof(M) == 4 * word ? word : 0; // an allocator with state
        return sizeof(M) < 2 * word ? nullptr
                                    : arc_impl_loose_slot(header, start + skipped, 2 * word, 0);
    } else if constexpr (has<M, of_deque>) {
        // It ends with two iterators, whose middle words are the ends of its first and last blocks.
        if (sizeof(M) < 8 * word)
            return nullptr;
        const char *end = start + sizeof(M);
        const void *slot = arc_impl_loose_slot(header, end - 7 * word, 2 * word, 0);
        return slot ? slot : arc_impl_loose_slot(header, end - 3 * word, 2 * word, 0);
    } else {
        return arc_impl_loose_slot(header, start, sizeof(M), node_size<M>);
    }
}

template <class T>
__attribute__((cold, noinline)) void refuse_private_elements(const void *header,
                                                             const T *instance) noexcept {
    const void *target = nullptr;
    const char *name = nullptr;
    each_indirect<T>([&](auto which) {
        using M = typename decltype(which)::type;
        const char *start = reinterpret_cast<const char *>(instance) + which.offset;
        slot_finder finder{loose_slot_in<std::remove_cv_t<M>>(header, start)};
        if (finder.slot)
            impl::walk_member(instance, which, finder);
        if (finder.target) {
            target = finder.target;
            name = which.name;
        }
    });
    if (!target || arc_is_shared(target))
        return;
    char rest[512];
    (void)snprintf(rest, sizeof rest, " was put in %s.%s of a shared object: arc::publish it first",
                   class_of(header).name, name);
    arc_impl_raise_about(ARC_FAULT_PRIVATE_EDGE, target, "a private ", rest);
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
