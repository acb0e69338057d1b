// Casts between references. Each takes its argument by value, so that a move costs no count.
#ifndef ARCRT_CXX_CASTS_HPP
#define ARCRT_CXX_CASTS_HPP

#include <arcrt/cxx/impl/descriptor.hpp>

namespace arc {

template <class T, class U>
ref<T> static_pointer_cast(ref<U> from) noexcept {
    static_assert(sizeof(static_cast<T *>(std::declval<U *>())) != 0); // NOLINT(bugprone-sizeof-*)
    return {impl::adopting(), impl::convert<T, U>(from.detach())};
}

template <class T, class U>
ref<T> const_pointer_cast(ref<U> from) noexcept {
    static_assert(std::is_same_v<std::remove_cv_t<T>, std::remove_cv_t<U>>,
                  "const_pointer_cast changes only const");
    return {impl::adopting(), from.detach()};
}

namespace impl {

// Whether the object is a T. If so, it may be held by a ref<T>.
template <class T, class U>
bool admits(const ref<U> &from) noexcept {
    using Class = std::remove_cv_t<T>;
    static_assert(std::is_const_v<T> || !std::is_const_v<U>, "the cast would drop const");
    if constexpr (std::is_convertible_v<U *, T *>) {
        return convert<T, U>(from.handle()) != nullptr;
    } else if constexpr (is_counted<T> && has_class<Class>) {
        return from && is_in_family(from.handle(), family_of<Class>);
    } else {
#ifdef __cpp_rtti
        constexpr bool can_ask =
            std::is_polymorphic_v<U> && (is_counted<T> || std::is_polymorphic_v<T>);
        if constexpr (can_ask) {
            T *part = dynamic_cast<T *>(from.get());
            if (part && !is_counted<T>)
                learn_interface(from.handle(), name_of<T>, identity_of<T>, part);
            return part != nullptr;
        }
#else
        constexpr bool can_ask = sizeof(T) == 0;
#endif
        static_assert(can_ask, "a dynamic cast to a type with no ARC_CLASS needs virtual functions "
                               "and RTTI; for a C struct, use arc_is_a");
        return false;
    }
}

} // namespace impl

// Null if the object is not a T, and `from` is then left as it was. Where T has an ARC_CLASS, this
// needs neither RTTI nor a virtual function, and U may be void.
template <class T, class U>
ref<T> dynamic_pointer_cast(const ref<U> &from) noexcept {
    return {impl::adopting(), impl::admits<T>(from) ? arc_impl_retain(from.handle()) : nullptr};
}

template <class T, class U>
ref<T> dynamic_pointer_cast(ref<U> &&from) noexcept {
    return {impl::adopting(), impl::admits<T>(from) ? from.detach() : nullptr};
}

} // namespace arc

#endif
