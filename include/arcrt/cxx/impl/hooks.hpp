// Not API: the layout of a class's objects, and their hooks.
//
// The finalize hook runs the whole destructor, which releases the members in C++'s order, and then
// zeroes the fields so that the later steps of death find nothing. After the instance come:
//
//   the *observer*   the word of inline/cxx.h and weak.hpp, unless the destructor is
//   trivial.
//                    A displaced class has it in the unused half of its arc::object.
//   the *flag*       a byte that is set while the members exist, if other hooks read them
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

    template <class T, class First, class... Rest>
    static constexpr bool would_initialize_a_base() {
        return std::is_constructible_v<T, First, Rest...> && !std::is_convertible_v<First, object>;
    }

  public:
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#pragma GCC diagnostic ignored "-Wmissing-braces"
    template <class T, class... Arguments>
    static ARC_IMPL_ALWAYS void arc_impl_construct(void *place, Arguments &&...arguments) {
        if constexpr (takes_members<T, Arguments...>) {
            static_assert(!would_initialize_a_base<T, Arguments...>(),
                          "make_shared would give the first argument to this aggregate's base, and "
                          "arc::make to its first member: give the class a constructor");
            ::new (place) T{{}, std::forward<Arguments>(arguments)...};
        } else {
            ::new (place) T(std::forward<Arguments>(arguments)...);
        }
    }
#pragma GCC diagnostic pop

    template <class T>
    static ARC_IMPL_ALWAYS void arc_impl_destroy(T *instance) noexcept {
        instance->T::~T();
    }
};

namespace impl {

// The compiler takes the memory of an instance for dead before its constructor and after its
// destructor. This makes it keep the stores that have been made to a part of it.
template <size_t size>
ARC_IMPL_ALWAYS void keep_stores(const void *start) noexcept {
    __asm__ __volatile__("" : : "m"(*static_cast<const char(*)[size]>(start)));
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

// All that ARC_CLASS says is in the template's arguments. So files that see different lists get
// different types, and the linker never mixes one's sizes with another's hooks.
template <class T, bool has_indirect, class... Members>
struct layout {
    using type = T;
    ARC_IMPL_OWN static constexpr std::tuple<Members...> members = gather_members<T>();
    ARC_IMPL_OWN static constexpr auto table = make_table(members, start_of<T>);

    static constexpr bool indirect = has_indirect;
    static constexpr bool owns = (may_own<typename Members::type> || ...);
    static constexpr bool flagged = indirect || owns;
    static constexpr bool finalizes = flagged || !std::is_trivially_destructible_v<T>;

    static constexpr size_t own_at = start_of<T> + base_offset<T>;
    static constexpr bool observer_follows = finalizes && start_of<T> == 0;
    static constexpr size_t observer_at = observer_follows ? sizeof(T)
                                          : finalizes      ? own_at + offsetof(arc_header, count)
                                                           : 0;
    static constexpr size_t flag_at = start_of<T> + sizeof(T) + observer_follows * sizeof(arc_weak);
    static constexpr size_t size = flag_at + flagged;

    static ARC_IMPL_ALWAYS T *instance(const void *header) noexcept {
        return reinterpret_cast<T *>(reinterpret_cast<uintptr_t>(header) + start_of<T>);
    }

    static ARC_IMPL_ALWAYS bool &flag(const void *header) noexcept {
        return *reinterpret_cast<bool *>(reinterpret_cast<uintptr_t>(header) + flag_at);
    }

    static ARC_IMPL_ALWAYS void zero_fields([[maybe_unused]] void *header) noexcept {
        (zero_field<Members>(static_cast<char *>(header) + start_of<T>), ...);
        if constexpr (table.count != 0)
            keep_stores<size>(header);
    }

    // In an ordinary death nothing may read the members before the destructor does, which may
    // first have to stop a thread that uses them.
    static void finalize(void *header) noexcept {
        if (sizeof...(Members) != 0 &&
            !ARC_IMPL_LIKELY(!(arc_impl_header(header)->info & ARC_IMPL_COLLECTED) &&
                             !(indirect && arc_impl_checks_stores)))
            before_unusual_death(header);
        if constexpr (flagged)
            flag(header) = false;
        access::arc_impl_destroy(instance(header));
        zero_fields(header);
    }

    static void traverse(const void *header, arc_visitor *visitor) noexcept {
        if (flag(header))
            (walk_indirect<Members>(header, reporter{visitor, std::get<Members>(members).name}),
             ...);
    }

    // It has work to do only in arc_teardown.
    static void clear(void *header) noexcept {
        if (!ARC_IMPL_LIKELY(!flag(header)))
            empty_containers(header);
    }

    static size_t extra_size(const void *header) noexcept {
        return flag(header) ? impl::owned_by_members(instance(header), &members) : 0;
    }

  private:
    template <class Member>
    static ARC_IMPL_ALWAYS void zero_field([[maybe_unused]] char *start) noexcept {
        if constexpr (slots_in<typename Member::type> != 0)
            __builtin_memset(start + Member::offset, 0, sizeof(typename Member::type));
    }

    template <class Member, class Visitor>
    static void walk_indirect([[maybe_unused]] const void *header,
                              [[maybe_unused]] Visitor &&visitor) {
        if constexpr (is_indirect<typename Member::type>)
            impl::walk(Member::in(instance(header)), visitor);
    }

    static __attribute__((noinline)) void empty_containers(void *header) noexcept {
        emptier all;
        (walk_indirect<Members>(header, all), ...);
        for (void *child : all.taken)
            arc_impl_release(child);
    }

    static __attribute__((noinline, cold)) void before_unusual_death(void *header) noexcept {
        if (!is_collected(header))
            return arc_impl_check_edges(header);
        if constexpr (flagged)
            flag(header) = false;
        collected_dropper dropper;
        impl::walk_members(instance(header), &members, dropper);
    }
};

template <class T, class... Members>
layout<T, (is_indirect<typename Members::type> || ...), Members...> lay_out(std::tuple<Members...>);

template <class T>
using layout_of = decltype(impl::lay_out<T>(gather_members<T>()));

} // namespace impl
} // namespace arc

#endif
