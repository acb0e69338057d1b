// Passing objects to and from C. C knows an object by its *handle*, which ref::handle lends and
// ref::detach gives away. For a C struct, the handle is the struct's address.
#ifndef ARCRT_CXX_INTEROP_HPP
#define ARCRT_CXX_INTEROP_HPP

#include <arcrt/cxx/impl/descriptor.hpp>

namespace arc {

// A reference from a handle, which may be null. `adopt` takes over the caller's count, and `retain`
// adds one. It is the caller's word that the object is a T; to ask, make a ref<void> and cast that.
template <class T>
ref<T> adopt(const void *handle) noexcept {
    return {impl::adopting(), impl::convert<T, void>(const_cast<void *>(handle))};
}

template <class T>
ref<T> retain(const void *handle) noexcept {
    return arc::adopt<T>(arc_impl_retain(handle));
}

// The same from a typed pointer: to a C struct, or to an instance of a class.
template <class T>
ref<T> adopt(T *pointer) noexcept {
    if constexpr (std::is_convertible_v<T *, const object *>)
        return {impl::adopting(), impl::header_of(pointer)};
    else
        return {impl::adopting(),
                impl::convert<T, void>(const_cast<std::remove_cv_t<T> *>(pointer))};
}

template <class T>
ref<T> retain(T *pointer) noexcept {
    ref<T> result = arc::adopt<T>(pointer);
    arc_impl_retain(result.handle());
    return result;
}

// A pointer to an instance is no handle.
template <class T, class U, std::enable_if_t<!std::is_same_v<T, U>, int> = 0,
          impl::if_converts<U, const object> = 0>
ref<T> adopt(U *pointer) noexcept {
    return arc::adopt<U>(pointer);
}

template <class T, class U, std::enable_if_t<!std::is_same_v<T, U>, int> = 0,
          impl::if_converts<U, const object> = 0>
ref<T> retain(U *pointer) noexcept {
    return arc::retain<U>(pointer);
}

// What arc_type_of gives for an object that was made as a T. It is not for arc_alloc.
template <class T>
constexpr const arc_type *type_of() noexcept {
    static_assert(impl::require_class<T>());
    return &impl::exact_of<T>.value;
}

// For arc_is_a and a field's target: T, and the classes derived from it.
template <class T>
constexpr const arc_type *family_of() noexcept {
    static_assert(impl::require_class<T>());
    return &impl::family_of<T>;
}

} // namespace arc

// The C calls take any pointer, so these keep `arc_retain(ann.get())` from compiling.
#define ARC_IMPL_WANTS_HANDLE(function)                                                            \
    template <class T, class... Rest, arc::impl::if_converts<T, const arc::object> = 0>            \
    void(function)(T * pass_the_handle_of_a_ref_instead, Rest...) = delete
ARC_IMPL_WANTS_HANDLE(arc_impl_retain);
ARC_IMPL_WANTS_HANDLE(arc_impl_release);
ARC_IMPL_WANTS_HANDLE(arc_impl_retain_shared);
ARC_IMPL_WANTS_HANDLE(arc_impl_release_shared);
ARC_IMPL_WANTS_HANDLE(arc_impl_type_of);
ARC_IMPL_WANTS_HANDLE(arc_impl_is_unique);
ARC_IMPL_WANTS_HANDLE(arc_impl_weak_make);
ARC_IMPL_WANTS_HANDLE(arc_count);
ARC_IMPL_WANTS_HANDLE(arc_is_a);
ARC_IMPL_WANTS_HANDLE(arc_is_shared);
ARC_IMPL_WANTS_HANDLE(arc_teardown);
ARC_IMPL_WANTS_HANDLE(arc_make_immortal);
ARC_IMPL_WANTS_HANDLE(arc_adopt);
ARC_IMPL_WANTS_HANDLE(arc_each_edge);
#undef ARC_IMPL_WANTS_HANDLE

template <class T, arc::impl::if_converts<T, const arc::object> = 0>
void arc_collector_add(arc_collector *, T *pass_the_handle_of_a_ref_instead) = delete;

#endif
