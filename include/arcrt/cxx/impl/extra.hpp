// Not API: an estimate of the memory that a listed member owns, for the extra_size hook. Objects
// that it refers to are not included, since reports count those themselves.
#ifndef ARCRT_CXX_IMPL_EXTRA_HPP
#define ARCRT_CXX_IMPL_EXTRA_HPP

#include <arcrt/cxx/impl/table.hpp>

#include <climits>

namespace arc::impl {

template <class M>
size_t owned_bytes(const M &value) noexcept;

template <class... Members>
size_t owned_by_members([[maybe_unused]] const void *holder,
                        const std::tuple<Members...> * /*which*/) noexcept {
    return (impl::owned_bytes(Members::in(holder)) + ... + size_t{0});
}

template <class Element, class Range>
size_t owned_by_elements([[maybe_unused]] const Range &range) noexcept {
    size_t sum = 0;
    if constexpr (may_own<Element>)
        for (const auto &element : range)
            sum += impl::owned_bytes(element);
    return sum;
}

// The standard containers are told apart by what they offer.
template <class M, template <class> class Nested, class = void>
inline constexpr bool has = false;
template <class M, template <class> class Nested>
inline constexpr bool has<M, Nested, std::void_t<Nested<M>>> = true;

template <class M>
using of_container = typename M::allocator_type;
template <class M>
using of_tree = typename M::key_compare;
template <class M>
using of_vector = decltype(std::declval<M &>().capacity());
template <class M>
using of_deque = decltype(std::declval<M &>().shrink_to_fit());
template <class M>
using of_list = decltype(std::declval<M &>().pop_back());
template <class M>
using of_hash_table = typename M::hasher;
template <class M>
using of_contiguous = decltype(std::declval<const M &>().data());
template <class M>
using of_sized = decltype(std::declval<const M &>().size());

// The size of one node of a list, a tree or a hash table, at the least.
template <class M>
inline constexpr size_t node_size = (has<M, of_tree>   ? 4
                                     : has<M, of_list> ? 2
                                                       : 1) *
                                        sizeof(void *) +
                                    sizeof(typename M::value_type);

template <class M>
size_t storage_of(const M &container) noexcept {
    constexpr size_t each = sizeof(typename M::value_type); // NOLINT(bugprone-sizeof-expression)
    if constexpr (has<M, of_vector> && has<M, of_contiguous>) {
        // A short string is inside its own object.
        uintptr_t offset = reinterpret_cast<uintptr_t>(container.data()) -
                           reinterpret_cast<uintptr_t>(std::addressof(container));
        return offset < sizeof(M) ? 0 : container.capacity() * each;
    } else if constexpr (has<M, of_vector>) {
        return container.capacity() / CHAR_BIT; // vector<bool>
    } else if constexpr (has<M, of_deque>) {
        return container.size() * each;
    } else if constexpr (has<M, of_hash_table>) {
        return container.size() * node_size<M> + container.bucket_count() * sizeof(void *);
    } else if constexpr (has<M, of_sized>) {
        return container.size() * node_size<M>;
    } else {
        return static_cast<size_t>(std::distance(container.begin(), container.end())) *
               node_size<M>;
    }
}

// The holders of a fixed number of parts, and whatever is not understood.
template <class M>
struct measure {
    static size_t parts(const M & /*value*/) noexcept {
        return 0;
    }
};

template <class Element, size_t size>
struct measure<Element[size]> {
    static size_t parts(const Element (&array)[size]) noexcept {
        return owned_by_elements<Element>(array);
    }
};

template <class Element, size_t size>
struct measure<std::array<Element, size>> {
    static size_t parts(const std::array<Element, size> &array) noexcept {
        return owned_by_elements<Element>(array);
    }
};

template <class Element>
struct measure<std::optional<Element>> {
    static size_t parts(const std::optional<Element> &holder) noexcept {
        return holder ? impl::owned_bytes(*holder) : 0;
    }
};

// What it points to is left out unless it is understood, since it may be incomplete.
template <class Element>
struct measure<std::unique_ptr<Element>> {
    static size_t parts([[maybe_unused]] const std::unique_ptr<Element> &holder) noexcept {
        if constexpr (!std::is_array_v<Element> &&
                      (made_of<Element>::any || made_of<Element>::plain))
            return holder ? sizeof(Element) + impl::owned_bytes(*holder) : 0;
        else
            return 0;
    }
};

template <class First, class Second>
struct measure<std::pair<First, Second>> {
    static size_t parts(const std::pair<First, Second> &pair) noexcept {
        return (may_own<First> ? impl::owned_bytes(pair.first) : 0) +
               (may_own<Second> ? impl::owned_bytes(pair.second) : 0);
    }
};

template <class... Parts>
struct measure<std::tuple<Parts...>> {
    static size_t parts(const std::tuple<Parts...> &tuple) noexcept {
        return std::apply(
            [](const auto &...part) {
                return ((may_own<Parts> ? impl::owned_bytes(part) : 0) + ... + size_t{0});
            },
            tuple);
    }
};

template <class... Cases>
struct measure<std::variant<Cases...>> {
    template <size_t index = 0>
    static size_t parts([[maybe_unused]] const std::variant<Cases...> &variant) noexcept {
        if constexpr (index == sizeof...(Cases))
            return 0;
        else if (const auto *held = std::get_if<index>(&variant))
            return impl::owned_bytes(*held);
        else
            return parts<index + 1>(variant);
    }
};

template <class M>
using of_iterable =
    std::enable_if_t<!std::is_same_v<typename M::value_type, M>, typename M::iterator>;
template <class M>
using of_opened = typename walker<M>::opened;

template <class M>
size_t owned_bytes([[maybe_unused]] const M &value) noexcept {
    if constexpr (!may_own<M>)
        return 0;
    else if constexpr (has_struct<M>)
        return impl::owned_by_members(std::addressof(value),
                                      static_cast<struct_members<M> *>(nullptr));
    else if constexpr (has<M, of_container> && has<M, of_iterable>)
        return impl::storage_of(value) + owned_by_elements<typename M::value_type>(value);
    else if constexpr (has<M, of_opened>)
        return impl::owned_bytes(value.*&walker<M>::opened::c);
    else
        return measure<M>::parts(value);
}

} // namespace arc::impl

#endif
