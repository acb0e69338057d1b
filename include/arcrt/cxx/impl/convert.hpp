// Not API: from a reference's handle to a C++ pointer, and from one type of reference to another.
#ifndef ARCRT_CXX_IMPL_CONVERT_HPP
#define ARCRT_CXX_IMPL_CONVERT_HPP

#include <arcrt/cxx/impl/interfaces.hpp>

namespace arc::impl {

template <class From, class To>
using if_converts = std::enable_if_t<std::is_convertible_v<From *, To *>, int>;

// The T of the object with this header, which is not null.
template <class T>
ARC_IMPL_ALWAYS T *locate(void *header) noexcept {
    constexpr known_as kind = ARC_IMPL_KNOWN_AS(T);
    static_assert(!std::is_void_v<T>,
                  "a ref<void> does not know the address that it was made from: "
                  "use arc::static_pointer_cast, or handle() for a C object");
    static_assert(kind != known_as::unknown || std::is_void_v<T>,
                  "get(), *, -> and std::hash of an arc::ref need the definition of its class");
    if constexpr (kind == known_as::interface)
        return interface_part<std::remove_cv_t<T>>(header);
    else if constexpr (kind == known_as::shared_class || kind == known_as::local_class)
        return counted_part<T>(header);
    else
        return static_cast<T *>(header);
}

// A reference to a From becomes one to a To. With one type, neither need be complete.
template <class To, class From>
ARC_IMPL_ALWAYS void *convert(void *header) noexcept {
    if constexpr (std::is_void_v<From>) {
        static_assert(ARC_IMPL_KNOWN_AS(To) != known_as::interface,
                      "make a reference to the class first, and convert that to the interface");
    } else if constexpr (!std::is_void_v<To> &&
                         !std::is_same_v<std::remove_cv_t<To>, std::remove_cv_t<From>>) {
        if constexpr (ARC_IMPL_KNOWN_AS(To) == known_as::interface) {
            if (header)
                learn_interface<std::remove_cv_t<To>>(header,
                                                      static_cast<To *>(locate<From>(header)));
        } else {
            static_assert(is_counted<To> || !(is_counted<From> || std::is_polymorphic_v<From>),
                          "an arc::ref to a base needs that base to derive from arc::object, or "
                          "to have a virtual function");
        }
    }
    return header;
}

} // namespace arc::impl

#endif
