// Making objects.
#ifndef ARCRT_CXX_MAKE_HPP
#define ARCRT_CXX_MAKE_HPP

#include <arcrt/cxx/impl/birth.hpp>
#include <arcrt/cxx/impl/containers.hpp>

namespace arc {

// A new private T with count 1. For an aggregate, the arguments are its members after the first
// base. No memory for the object is a fault, as in C.
//
// The constructor may make references to `this`, but to publish it is a fault. If it throws, the
// memory is freed and weak references expire; a strong one that is left then is a fault.
template <class T, class... Arguments>
ARC_IMPL_ALWAYS ref<T> make(Arguments &&...arguments) {
    using Class = std::remove_cv_t<T>;
    if constexpr (impl::require_class<Class>()) {
        impl::detour detour;
        impl::birth<Class> birth(detour);
        access::arc_impl_construct<Class>(birth.instance(), std::forward<Arguments>(arguments)...);
        return {impl::adopting(), birth.finish()};
    } else {
        return nullptr;
    }
}

} // namespace arc

#endif
