// Not API: the hooks of a class.
//
// The finalize hook runs the whole destructor, which releases the members in C++'s order, and then
// zeroes the instance so that the later steps of death find nothing. A class whose other hooks
// read its members has a byte after the instance, which is set while those members exist.
#ifndef ARCRT_CXX_IMPL_HOOKS_HPP
#define ARCRT_CXX_IMPL_HOOKS_HPP

#include <arcrt/cxx/impl/extra.hpp>

#include <new>
#include <vector>

namespace arc {

// A class with private constructors or a private destructor says `friend arc::access;`.
class access {
    // Asking whether T(arguments...) compiles would not do: in C++20 that initializes an
    // aggregate's first base from the first argument.
    template <class T, class... Arguments>
    static constexpr bool takes_members = std::is_aggregate_v<T> && sizeof...(Arguments) != 0 &&
                                          !(sizeof...(Arguments) == 1 &&
                                            (std::is_convertible_v<Arguments, const T &> && ...));

  public:
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#pragma GCC diagnostic ignored "-Wmissing-braces"
    template <class T, class... Arguments>
    static ARC_IMPL_ALWAYS void arc_impl_construct(void *place, Arguments &&...arguments) {
        if constexpr (takes_members<T, Arguments...>)
            ::new (place) T{{}, std::forward<Arguments>(arguments)...};
        else
            ::new (place) T(std::forward<Arguments>(arguments)...);
    }
#pragma GCC diagnostic pop

    template <class T>
    static ARC_IMPL_ALWAYS void arc_impl_destroy(T *instance) noexcept {
        instance->T::~T();
    }
};

namespace impl {

template <class T>
inline constexpr size_t size_of = start_of<T> + sizeof(T) + tally_of<T>::flagged;

template <class T>
ARC_IMPL_ALWAYS T *instance_at(const void *header) noexcept {
    return reinterpret_cast<T *>(reinterpret_cast<uintptr_t>(header) + start_of<T>);
}

template <class T>
ARC_IMPL_ALWAYS bool *exists_flag(const void *header) noexcept {
    return reinterpret_cast<bool *>(instance_at<T>(header) + 1);
}

// The compiler takes the memory of an instance for dead before its constructor and after its
// destructor. This makes it keep the stores.
template <size_t size>
ARC_IMPL_ALWAYS void zero_body(void *header) noexcept {
    if constexpr (size > sizeof(arc_header)) {
        using body = char[size - sizeof(arc_header)];
        auto *bytes = reinterpret_cast<body *>(static_cast<arc_header *>(header) + 1);
        __builtin_memset(bytes, 0, sizeof(body));
        __asm__ __volatile__("" : : "m"(*bytes));
    }
}

template <class T>
static __attribute__((flatten)) void probe() {
    constexpr uintptr_t address = probe_address(table_of<T>.shape() & ARC_IMPL_MASK);
    access::arc_impl_destroy(reinterpret_cast<T *>(address + start_of<T>));
}

template <class T>
inline constexpr bool may_be_silent =
    can_probe && !tally_of<T>::indirect && size_of<T> < probe_page &&
    !(table_of<T>.shape() & ARC_IMPL_TABLE);

// Whether the destructor need not be called: see probe.hpp.
template <class T>
ARC_IMPL_ALWAYS bool is_silent() noexcept {
    if constexpr (may_be_silent<T>)
        return returns_at_once(probe<T>);
    else
        return false;
}

struct strong_visitor {
    template <class T>
    void observer(const weak<T> &) {}
    template <class Container>
    void walked(Container &) {}
};

inline bool is_collected(const void *header) noexcept {
    constexpr uint32_t collected = ARC_IMPL_DYING | ARC_IMPL_COLLECTED;
    uint32_t info = __atomic_load_n(&arc_impl_header(header)->info, __ATOMIC_RELAXED);
    return (info & (collected | ARC_IMPL_OBSERVED)) == collected;
}

// When a cycle is collected, some destructor has to come after that of an object which it holds.
struct collected_dropper : strong_visitor {
    template <class T>
    void strong(ref<T> &value) {
        if (value && is_collected(value.handle()))
            value.reset();
    }
};

// In an ordinary death nothing may read the members before the destructor does, which may first
// have to stop a thread that uses them.
template <class T>
void destruct(void *header) noexcept {
    T *instance = instance_at<T>(header);
    if constexpr (tally_of<T>::flagged)
        *exists_flag<T>(header) = false;
    [[maybe_unused]] collected_dropper dropper;
    if (!ARC_IMPL_LIKELY(!is_collected(header)))
        std::apply([&](auto... each) { (impl::walk_member(instance, each, dropper), ...); },
                   members_of<T>);
    access::arc_impl_destroy(instance);
    if constexpr (tally_of<T>::slots != 0 || tally_of<T>::indirect)
        zero_body<size_of<T>>(header);
}

template <class T>
void finalize(void *header) noexcept {
    if (!is_silent<T>())
        destruct<T>(header);
}

struct reporter {
    arc_visitor *visitor;
    const char *name;

    template <class T>
    void strong(ref<T> &value) {
        (arc_visit)(visitor, value.handle(), name);
    }
    template <class T>
    void observer(const weak<T> &value) {
        arc_visit_weak(visitor, &value.handle(), name);
    }
    template <class Container>
    void walked(Container &) {}
};

template <class T>
void traverse(const void *header, arc_visitor *visitor) noexcept {
    if (!*exists_flag<T>(header))
        return;
    each_indirect<T>([&](auto which) {
        reporter each{visitor, which.name};
        impl::walk_member(instance_at<T>(header), which, each);
    });
}

template <class T>
size_t extra_size(const void *header) noexcept {
    return *exists_flag<T>(header) ? impl::owned_by_members(instance_at<T>(header), members_of<T>)
                                   : 0;
}

// Nothing is released until every member is empty, since a destructor may change the containers.
struct emptier : strong_visitor {
    std::vector<void *> taken;

    template <class T>
    void strong(ref<T> &value) {
        if (value)
            taken.push_back(value.detach());
    }
    template <class Container>
    void walked(Container &container) {
        container.clear();
    }
};

// It has work to do only in arc_teardown.
template <class T>
void clear(void *header) noexcept {
    if (!*exists_flag<T>(header))
        return;
    emptier all;
    each_indirect<T>([&](auto which) { impl::walk_member(instance_at<T>(header), which, all); });
    for (void *child : all.taken)
        arc_impl_release(child);
}

} // namespace impl
} // namespace arc

#endif
