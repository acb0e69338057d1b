// Casts between references. As in C++20, each moves from an rvalue, which then costs no count.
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
#ifdef __cpp_rtti
    } else if constexpr (std::is_polymorphic_v<U> && (is_counted<T> || std::is_polymorphic_v<T>)) {
        T *part = dynamic_cast<T *>(from.get());
        if constexpr (!is_counted<T>)
            if (part)
                learn_interface<Class>(from.handle(), part);
        return part != nullptr;
#endif
    } else {
        static_assert(is_counted<T> && has_class<Class>,
                      "a dynamic cast to a type with no ARC_CLASS needs virtual functions and "
                      "RTTI; for a C struct, use arc_is_a");
        return from && is_in_family(from.handle(), &family_of<Class>);
    }
}

} // namespace impl

// Null if the object is not a T, and `from` is then left as it was. Where dynamic_cast cannot be
// used, for want of RTTI or of a virtual function in U, this goes by T's ARC_CLASS.
template <class T, class U>
ref<T> dynamic_pointer_cast(const ref<U> &from) noexcept {
    void *header = impl::admits<T>(from) ? from.handle() : nullptr;
    return {impl::adopting(), header, impl::hold<T>(header)};
}

template <class T, class U>
ref<T> dynamic_pointer_cast(ref<U> &&from) noexcept {
    return {impl::adopting(), impl::admits<T>(from) ? from.detach() : nullptr};
}

} // namespace arc

#endif
