// Making objects.
#ifndef ARCRT_CXX_MAKE_HPP
#define ARCRT_CXX_MAKE_HPP

#include <arcrt/cxx/impl/birth.hpp>

namespace arc::qualified {

// A new T with count 1. For an aggregate, the arguments are its members after the first base. With
// no memory it does as operator new does: it calls the new-handler, or throws std::bad_alloc.
// Without exceptions that is a fault.
//
// The constructor may make references to `this`. If it throws, the memory is freed and weak
// references expire; a strong one that is left then is a fault. So is publishing a local object in
// its own constructor.
template <class T, class... Arguments>
ARC_IMPL_ALWAYS ref<T> make(Arguments &&...arguments) {
    using Class = std::remove_cv_t<T>;
    if constexpr (impl::require_class<Class>()) {
        impl::detour detour;
        impl::birth<impl::layout_of<Class>> birth(detour);
        access::arc_impl_construct<Class>(birth.instance(), std::forward<Arguments>(arguments)...);
        return {impl::adopting(), birth.finish(), birth.took_detour()};
    } else {
        return nullptr;
    }
}

} // namespace arc::qualified

#endif
