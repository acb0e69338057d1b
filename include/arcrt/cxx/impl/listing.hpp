// Not API: what ARC_CLASS and ARC_STRUCT expand to, and how their lists are found.
//
// Each defines a function that returns the list. Argument-dependent lookup finds it as a friend, in
// the class's namespace, or by the tags below in the global one.
#ifndef ARCRT_CXX_IMPL_LISTING_HPP
#define ARCRT_CXX_IMPL_LISTING_HPP

#include <arcrt/cxx/impl/place.hpp>

#include <tuple>

// The second argument of a search: for the list of T, or of the nearest base of T that has one.
template <class T>
struct arc_impl_only {};
template <class T>
struct arc_impl_above {};

namespace arc::impl {

template <class T>
struct search_for {
    using type = search_for; // keeps T from being deduced here
    constexpr search_for(arc_impl_only<T>) {}
    template <class U, class = std::enable_if_t<!std::is_same_v<T, U>>>
    constexpr search_for(arc_impl_above<U>) {}
};

template <class M, size_t at>
struct member {
    using type = M;
    static constexpr size_t offset = at;
    const char *name;

    static M &in(const void *holder) noexcept {
        return *reinterpret_cast<M *>(reinterpret_cast<uintptr_t>(holder) + at);
    }
};

template <class T, class... Members>
struct listing {
    using type = T;
    const char *name;
    std::tuple<Members...> members;
};

template <class T, class... Members>
constexpr listing<T, Members...> list(const char *name, Members... members) {
    return {name, {members...}};
}

template <class T, class Search>
using found_class =
    typename decltype(arc_impl_class(static_cast<const T *>(nullptr), Search()))::type;

template <class T, class = void>
inline constexpr bool has_class = false;
template <class T>
inline constexpr bool has_class<T, std::void_t<found_class<T, arc_impl_only<T>>>> = true;

template <class T, class = void>
inline constexpr bool has_struct = false;
template <class T>
inline constexpr bool has_struct<T, std::void_t<decltype(arc_impl_struct(
                                        static_cast<const T *>(nullptr), arc_impl_only<T>()))>> =
    true;

// The nearest base of T that has an ARC_CLASS, or arc::object.
template <class T, class = void>
struct listed_base {
    using type = object;
};
template <class T>
struct listed_base<T, std::void_t<found_class<T, arc_impl_above<T>>>> {
    using type = found_class<T, arc_impl_above<T>>;
};

// These functions run only at compile time. A variable in their place would be merged by the linker
// with that of a file which saw another list.
template <class T>
constexpr auto class_listing() {
    return arc_impl_class(static_cast<const T *>(nullptr), arc_impl_only<T>());
}

template <class T>
using struct_members =
    decltype(arc_impl_struct(static_cast<const T *>(nullptr), arc_impl_only<T>()).members);

// The listed members of Level and its bases, with their offsets in a T.
template <class T, class Level = T>
constexpr auto gather_members() {
    if constexpr (std::is_same_v<Level, object>) {
        return std::tuple<>();
    } else if constexpr (!has_class<Level>) {
        return gather_members<T, typename listed_base<Level>::type>();
    } else {
        return std::apply(
            [](auto... own) {
                return std::tuple_cat(
                    gather_members<T, typename listed_base<Level>::type>(),
                    std::make_tuple(
                        member<typename decltype(own)::type,
                               decltype(own)::offset + base_offset<T> - base_offset<Level>>{
                            own.name}...));
            },
            class_listing<Level>().members);
    }
}

template <class... Members>
constexpr bool are_distinct() {
    const size_t offsets[] = {Members::offset..., SIZE_MAX};
    for (size_t i = 0; i < sizeof...(Members); i++)
        for (size_t j = i + 1; j <= sizeof...(Members); j++)
            if (offsets[i] == offsets[j])
                return false;
    return true;
}

} // namespace arc::impl

#define ARC_IMPL_PADDING , , , , , , , , , , , , , , , , , , , , , , , , , , , , , , , , , ,
#define ARC_IMPL_CLASS(...) ARC_IMPL_LISTING(arc_impl_class, __VA_ARGS__)
#define ARC_IMPL_STRUCT(...) ARC_IMPL_LISTING(arc_impl_struct, __VA_ARGS__)

// An entry for the member `m`, or nothing if `m` is empty.
#define ARC_IMPL_LISTED(m) ARC_IMPL_PICK(ARC_IMPL_BLANK_##m, ARC_IMPL_ENTRY, )(m)
#define ARC_IMPL_BLANK_ , ARC_IMPL_NO_ENTRY
#define ARC_IMPL_PICK(...) ARC_IMPL_PICK_SECOND(__VA_ARGS__)
#define ARC_IMPL_PICK_SECOND(first, second, ...) second
#define ARC_IMPL_NO_ENTRY(m)
#define ARC_IMPL_ENTRY(m)                                                                          \
    , ::arc::impl::member<decltype(arc_impl_listed::m), offsetof(arc_impl_listed, m)> {            \
        (#m)                                                                                       \
    }
#define ARC_IMPL_FOUR(a, b, c, d)                                                                  \
    ARC_IMPL_LISTED(a) ARC_IMPL_LISTED(b) ARC_IMPL_LISTED(c) ARC_IMPL_LISTED(d)

// clang-format off
#define ARC_IMPL_LISTING(function, T, m1, m2, m3, m4, m5, m6, m7, m8, m9, m10, m11, m12, m13, m14,    \
                      m15, m16, m17, m18, m19, m20, m21, m22, m23, m24, m25, m26, m27, m28, m29,   \
                      m30, m31, m32, m33, ...)                                                     \
    __attribute__((unused)) constexpr auto                                                         \
    function(const T *, typename ::arc::impl::search_for<T>::type) {                               \
        using arc_impl_listed = T;                                                                 \
        _Pragma("GCC diagnostic push")                                                             \
        _Pragma("GCC diagnostic ignored \"-Winvalid-offsetof\"")                                   \
        return ::arc::impl::list<arc_impl_listed>(#T                                               \
            ARC_IMPL_FOUR(m1, m2, m3, m4) ARC_IMPL_FOUR(m5, m6, m7, m8)                            \
            ARC_IMPL_FOUR(m9, m10, m11, m12) ARC_IMPL_FOUR(m13, m14, m15, m16)                     \
            ARC_IMPL_FOUR(m17, m18, m19, m20) ARC_IMPL_FOUR(m21, m22, m23, m24)                    \
            ARC_IMPL_FOUR(m25, m26, m27, m28) ARC_IMPL_FOUR(m29, m30, m31, m32));                  \
        _Pragma("GCC diagnostic pop")                                                              \
    }                                                                                              \
    static_assert(sizeof(#m33) == 1, "more than 32 members: group some in an ARC_STRUCT")
// clang-format on

#endif
