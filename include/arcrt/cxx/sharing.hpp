// Sharing an arc::local_object between threads. For an arc::object, these calls publish nothing.
//
// As in C, a local object is private until it is published, and no shared object may refer to a
// private one. A reference does not know whose member it is, so plain assignment cannot publish.
// Debug faults where one leaves a private object behind a shared one.
#ifndef ARCRT_CXX_SHARING_HPP
#define ARCRT_CXX_SHARING_HPP

#include <arcrt/cxx/weak.hpp>

namespace arc::qualified {

// Makes the object, and all that its listed members reach, shared. Returns its argument:
//     shared->children.push_back(arc::publish(child));
template <class T>
ref<T> publish(ref<T> value) noexcept {
    (arc_publish)(value.handle());
    return value;
}

template <class T>
bool is_shared(const ref<T> &value) noexcept {
    return arc_is_shared(value.handle());
}

// For code that serves private and shared objects alike: publishes `value` if `owner` is shared,
// and returns it. `owner` is a ref, or a pointer such as `this`.
template <class Owner, class T>
ref<T> publish_for(const ref<Owner> &owner, ref<T> value) noexcept {
    if (arc_is_shared(owner.handle()))
        (arc_publish)(value.handle());
    return value;
}

template <class T>
ref<T> publish_for(const object *owner, ref<T> value) noexcept {
    if (owner->arc_impl_own.type && arc_is_shared(impl::header_of(owner)))
        (arc_publish)(value.handle());
    return value;
}

// The same, and assigns the value to `member`, a ref or a weak of the owner's:
//     arc::store(ann, ann->partner, bob);
template <class Owner, class Member, class T>
void store(const Owner &owner, Member &member, ref<T> value) noexcept {
    member = arc::publish_for(owner, std::move(value));
}

} // namespace arc::qualified

#endif
