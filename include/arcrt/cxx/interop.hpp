// Passing objects to and from C. C knows an object by its *handle*, which ref::handle lends and
// ref::detach gives away. For a C struct, the handle is the struct's address.
#ifndef ARCRT_CXX_INTEROP_HPP
#define ARCRT_CXX_INTEROP_HPP

#include <arcrt/cxx/impl/descriptor.hpp>

namespace arc {
namespace impl {

// Whether P points to a counted instance, or to an interface of one. It may be incomplete.
template <class P, class = void>
inline constexpr bool points_to_instance = false;
template <class T>
inline constexpr bool
    points_to_instance<T *, std::enable_if_t<std::is_class_v<T> && sizeof(T) != 0>> =
        is_counted<T> || std::is_polymorphic_v<T>;

template <class... Arguments>
using if_any_instance = std::enable_if_t<(points_to_instance<Arguments> || ...), int>;

template <class P>
void require_handle(const P & /*object*/) noexcept {
    static_assert(!points_to_instance<P>,
                  "C takes the handle of a ref, not the address of an instance");
}

// Whether U is a base of the class T that does not derive from arc::object.
template <class T, class U>
inline constexpr bool is_side_base =
    std::is_class_v<U> &&std::is_convertible_v<T *, const U *>
        &&std::is_convertible_v<T *, const object *> && !std::is_convertible_v<U *, const object *>;

} // namespace impl

namespace qualified {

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

// Nor is a pointer to another of its bases: cast that to the class first.
template <class T, class U, std::enable_if_t<impl::is_side_base<T, U>, int> = 0>
ref<T> adopt(U *cast_to_the_class_first) = delete;
template <class T, class U, std::enable_if_t<impl::is_side_base<T, U>, int> = 0>
ref<T> retain(U *cast_to_the_class_first) = delete;

} // namespace qualified

// What arc_type_of gives for an object that was made as a T. It is not for arc_alloc.
template <class T>
constexpr const arc_type *type_of() noexcept {
    static_assert(impl::require_class<T>());
    return &impl::exact_of<impl::layout_of<T>>.value;
}

// For arc_is_a and a field's target: T, and if it has an ARC_CLASS, the classes derived from it.
template <class T>
constexpr const arc_type *family_of() noexcept {
    static_assert(impl::require_class<T>());
    return &impl::family_of<T>;
}

} // namespace arc

// The C calls take any pointer, so these keep `arc_retain(ann.get())` from compiling.
#undef ARC_IMPL_CHECK_HANDLE
#define ARC_IMPL_CHECK_HANDLE(...) (false ? ::arc::impl::require_handle(__VA_ARGS__) : void())

#define ARC_IMPL_WANTS_HANDLES(function)                                                           \
    template <class... Arguments, arc::impl::if_any_instance<Arguments...> = 0>                    \
    void(function)(Arguments... pass_the_handle_of_a_ref_instead) = delete
ARC_IMPL_WANTS_HANDLES(arc_impl_retain);
ARC_IMPL_WANTS_HANDLES(arc_impl_release);
ARC_IMPL_WANTS_HANDLES(arc_impl_retain_shared);
ARC_IMPL_WANTS_HANDLES(arc_impl_release_shared);
ARC_IMPL_WANTS_HANDLES(arc_impl_type_of);
ARC_IMPL_WANTS_HANDLES(arc_impl_is_unique);
ARC_IMPL_WANTS_HANDLES(arc_impl_store);
ARC_IMPL_WANTS_HANDLES(arc_impl_weak_make);
ARC_IMPL_WANTS_HANDLES(arc_impl_weak_store);
ARC_IMPL_WANTS_HANDLES(arc_impl_unowned_store);
ARC_IMPL_WANTS_HANDLES(arc_unowned_make);
ARC_IMPL_WANTS_HANDLES(arc_unowned_store_at);
ARC_IMPL_WANTS_HANDLES(arc_count);
ARC_IMPL_WANTS_HANDLES(arc_is_a);
ARC_IMPL_WANTS_HANDLES(arc_is_shared);
ARC_IMPL_WANTS_HANDLES(arc_teardown);
ARC_IMPL_WANTS_HANDLES(arc_make_immortal);
ARC_IMPL_WANTS_HANDLES(arc_adopt);
ARC_IMPL_WANTS_HANDLES(arc_atomic_store);
ARC_IMPL_WANTS_HANDLES(arc_atomic_exchange);
ARC_IMPL_WANTS_HANDLES(arc_atomic_compare_exchange);
ARC_IMPL_WANTS_HANDLES(arc_collector_add);
ARC_IMPL_WANTS_HANDLES(arc_weak_map_set);
ARC_IMPL_WANTS_HANDLES(arc_weak_map_get);
ARC_IMPL_WANTS_HANDLES(arc_weak_map_remove);
#undef ARC_IMPL_WANTS_HANDLES

// The last argument of these is the caller's own, and may be anything.
template <class T, class... Rest, arc::impl::if_any_instance<T> = 0>
void(arc_each_edge)(T pass_the_handle_of_a_ref_instead, Rest...) = delete;
template <class T, class... Rest, arc::impl::if_any_instance<T> = 0>
void(arc_on_death)(T pass_the_handle_of_a_ref_instead, Rest...) = delete;

#endif
