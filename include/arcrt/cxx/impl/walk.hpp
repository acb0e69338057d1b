// Not API: finding the references in a member of any type.
//
// walker<M> says whether an M can hold `strong` references, or `any`, or is `plain` and certainly
// has none. Its `walk` shows them to a visitor:
//
//     strong(ref &), observer(const weak &)   for each reference
//     walked(container &)                     after the elements of one that holds strong ones
#ifndef ARCRT_CXX_IMPL_WALK_HPP
#define ARCRT_CXX_IMPL_WALK_HPP

#include <arcrt/cxx/atomic.hpp>
#include <arcrt/cxx/impl/listing.hpp>

#include <array>
#include <optional>
#include <variant>

namespace arc::impl {

// A pointer to a class may own it, and an incomplete type may be anything.
template <class M, class = void>
inline constexpr bool is_plain_data = false;
template <class M>
inline constexpr bool is_plain_data<M, std::enable_if_t<sizeof(M) != 0>> =
    std::is_pointer_v<M> ? std::is_arithmetic_v<std::remove_pointer_t<M>>
                         : std::is_trivially_copyable_v<M>;

template <class M, class = void>
struct walker {
    static constexpr bool strong = false, any = false, plain = is_plain_data<M>;
};

template <class... Parts>
struct made_of {
    static constexpr bool strong = (walker<std::remove_cv_t<Parts>>::strong || ...);
    static constexpr bool any = (walker<std::remove_cv_t<Parts>>::any || ...);
    static constexpr bool plain = (walker<std::remove_cv_t<Parts>>::plain && ...);
};

// Keys and const members are emptied too, when their object is torn down.
template <class M, class Visitor>
void walk(M &value, Visitor &visitor) {
    using Plain = std::remove_cv_t<M>;
    if constexpr (walker<Plain>::any)
        walker<Plain>::walk(const_cast<Plain &>(value), visitor);
}

template <class M>
constexpr bool require_understood() {
    static_assert(made_of<M>::any || made_of<M>::plain,
                  "arcrt finds no arc::ref or arc::weak in this listed member: describe a struct "
                  "of yours with ARC_STRUCT, and hold an incomplete one (a pimpl) by an arc::ref");
    return true;
}

template <class... Members>
constexpr bool require_valid_list() {
    static_assert((require_understood<typename Members::type>() && ...));
    static_assert(are_distinct<Members...>(),
                  "a member is listed twice: a derived class lists only its own");
    return true;
}

template <class... Members, class Visitor>
void walk_members([[maybe_unused]] const void *holder, const std::tuple<Members...> * /*which*/,
                  [[maybe_unused]] Visitor &visitor) {
    static_assert(require_valid_list<Members...>());
    (impl::walk(Members::in(holder), visitor), ...);
}

template <class T>
struct walker<ref<T>> {
    static constexpr bool strong = true, any = true, plain = false;
    template <class Visitor>
    static void walk(ref<T> &value, Visitor &visitor) {
        visitor.strong(value);
    }
};

template <class T>
struct walker<weak<T>> {
    static constexpr bool strong = false, any = true, plain = false;
    template <class Visitor>
    static void walk(weak<T> &value, Visitor &visitor) {
        visitor.observer(value);
    }
};

template <class Reference>
struct atomic_walker : made_of<Reference> {
    template <class Visitor>
    static void walk(atomic_reference<Reference> &slot, Visitor &visitor) {
        impl::walk(slot.arc_impl_value, visitor);
    }
};

template <class T>
struct walker<std::atomic<ref<T>>> : atomic_walker<ref<T>> {};
template <class T>
struct walker<std::atomic<weak<T>>> : atomic_walker<weak<T>> {};

// A struct may hold itself through a container, so its members are not asked.
template <class M>
struct walker<M, std::enable_if_t<has_struct<M>>> {
    static constexpr bool strong = true, any = true, plain = false;
    template <class Visitor>
    static void walk(M &value, Visitor &visitor) {
        impl::walk_members(std::addressof(value), static_cast<struct_members<M> *>(nullptr),
                           visitor);
    }
};

template <class Element>
struct range_walker : made_of<Element> {
    template <class Range, class Visitor>
    static void walk(Range &range, Visitor &visitor) {
        for (auto &element : range)
            impl::walk(element, visitor);
    }
};

template <class Element, size_t size>
struct walker<Element[size]> : range_walker<Element> {};
template <class Element, size_t size>
struct walker<std::array<Element, size>> : range_walker<Element> {};

// A container is whatever has an allocator, and so owns its elements, as a view does not.
template <class M>
struct walker<M, std::enable_if_t<!has_struct<M> && !std::is_same_v<typename M::value_type, M>,
                                  std::void_t<typename M::allocator_type, typename M::iterator>>>
    : made_of<typename M::value_type> {
    template <class Visitor>
    static void walk(M &container, Visitor &visitor) {
        range_walker<typename M::value_type>::walk(container, visitor);
        if constexpr (made_of<typename M::value_type>::strong)
            visitor.walked(container);
    }
};

// A stack or a queue has its container in the protected member `c`.
template <class M>
struct walker<M, std::enable_if_t<!has_struct<M>, std::void_t<typename M::container_type,
                                                              decltype(std::declval<M &>().pop())>>>
    : made_of<typename M::container_type> {
    struct opened : M {
        using M::c;
    };
    template <class Visitor>
    static void walk(M &adaptor, Visitor &visitor) {
        impl::walk(adaptor.*&opened::c, visitor);
    }
};

template <class Element>
struct nullable_walker : made_of<Element> {
    template <class Holder, class Visitor>
    static void walk(Holder &holder, Visitor &visitor) {
        if (holder)
            impl::walk(*holder, visitor);
    }
};

template <class Element>
struct walker<std::optional<Element>> : nullable_walker<Element> {};
template <class Element>
struct walker<std::unique_ptr<Element>> : nullable_walker<Element> {};

template <class... Parts>
struct tuple_walker : made_of<Parts...> {
    template <class Tuple, class Visitor>
    static void walk(Tuple &tuple, Visitor &visitor) {
        // A part that is a C++ reference owns nothing.
        std::apply(
            [&](auto &...part) {
                ((made_of<Parts>::any ? impl::walk(part, visitor) : void()), ...);
            },
            tuple);
    }
};

template <class First, class Second>
struct walker<std::pair<First, Second>> : tuple_walker<First, Second> {};
template <class... Parts>
struct walker<std::tuple<Parts...>> : tuple_walker<Parts...> {};

template <class... Cases>
struct walker<std::variant<Cases...>> : made_of<Cases...> {
    template <class Visitor>
    static void walk(std::variant<Cases...> &variant, Visitor &visitor) {
        walk_cases(variant, visitor, std::index_sequence_for<Cases...>());
    }

    template <class Visitor, size_t... index>
    static void walk_cases(std::variant<Cases...> &variant, Visitor &visitor,
                           std::index_sequence<index...> /*all*/) {
        ((variant.index() == index ? impl::walk(*std::get_if<index>(&variant), visitor) : void()),
         ...);
    }
};

} // namespace arc::impl

#endif
