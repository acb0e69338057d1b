// The weak reference.
#ifndef ARCRT_CXX_WEAK_HPP
#define ARCRT_CXX_WEAK_HPP

#include <arcrt/cxx/ref.hpp>

namespace arc {

// Observes an object without keeping it, or its memory, alive. It is one arc_weak, and has nothing
// to do when it is destroyed.
template <class T>
class ARC_IMPL_VISIBLE weak {
  public:
    using element_type = T;

    constexpr weak() noexcept = default;
    constexpr weak(std::nullptr_t) noexcept {}

    template <class U, impl::if_converts<U, T> = 0>
    ARC_IMPL_ALWAYS weak(const ref<U> &target) noexcept
        : observer(arc_impl_weak_make(impl::convert<T, U>(target.handle()))) {
        stored();
    }

    // As for a ref. The result is empty in a destructor, and if arc::make did not make the
    // instance.
    template <class U, impl::if_converts<U, T> = 0, impl::if_converts<U, const object> = 0>
    explicit weak(U *instance) noexcept {
        if (const object *base = instance; base && base->arc_impl_own.type)
            observer = arc_impl_weak_make(impl::convert<T, U>(impl::header_of(base)));
        stored();
    }

    // From C, whose word it is that the target is a T. T cannot be an interface.
    explicit weak(arc_weak from) noexcept : observer(from) {
        (void)impl::convert<T, void>(nullptr);
        stored();
    }

    ARC_IMPL_ALWAYS weak(const weak &other) noexcept : observer(other.observer) {
        stored();
    }

    template <class U, impl::if_converts<U, T> = 0>
    weak(const weak<U> &other) noexcept : observer(other.handle()) {
        if constexpr (!std::is_void_v<T> && !std::is_same_v<const T, const U>)
            if constexpr (!impl::is_counted<T>)
                (void)impl::convert<T, U>(other.lock().handle());
        stored();
    }

    // A move leaves its source empty, as that of a weak_ptr does.
    ARC_IMPL_ALWAYS weak(weak &&other) noexcept : observer(std::exchange(other.observer, {})) {
        stored();
    }

    template <class U, impl::if_converts<U, T> = 0>
    weak(weak<U> &&other) noexcept : weak(std::as_const(other)) {
        other.reset();
    }

    ARC_IMPL_ALWAYS weak &operator=(weak &&other) noexcept {
        observer = std::exchange(other.observer, {});
        stored();
        return *this;
    }

    // NOLINTNEXTLINE(bugprone-unhandled-self-assignment,cert-oop54-cpp): it copies a word
    ARC_IMPL_ALWAYS weak &operator=(const weak &other) noexcept {
        observer = other.observer;
        stored();
        return *this;
    }

    // A strong reference, or null once the target's count has reached zero.
    [[nodiscard]] ARC_IMPL_ALWAYS ref<T> lock() const noexcept {
        return {impl::adopting(), arc_impl_weak_load(&observer)};
    }

    [[nodiscard]] bool expired() const noexcept {
        return arc_weak_expired(&observer);
    }

    [[nodiscard]] long use_count() const noexcept {
        long count = lock().use_count();
        return count > 0 ? count - 1 : count;
    }

    void reset() noexcept {
        observer = {};
    }

    void swap(weak &other) noexcept {
        std::swap(*this, other);
    }

    [[nodiscard]] const arc_weak &handle() const noexcept {
        return observer;
    }

  private:
    ARC_IMPL_ALWAYS void stored() const noexcept {
        if (impl::is_watched(this))
            impl::check_store(this, arc_impl_private_target(&observer.bits), false);
    }

    arc_weak observer = {};
};

template <class T>
weak(ref<T>) -> weak<T>;
template <class T>
explicit weak(T *) -> weak<T>;

// Equal if made from one object. Neither that, the order nor the hash changes when the target dies.
template <class T, class U>
bool operator==(const weak<T> &a, const weak<U> &b) noexcept {
    return arc_weak_equal(a.handle(), b.handle());
}

template <class T, class U>
bool operator!=(const weak<T> &a, const weak<U> &b) noexcept {
    return !(a == b);
}

template <class T, class U>
bool operator<(const weak<T> &a, const weak<U> &b) noexcept {
    return a.handle().bits < b.handle().bits;
}

} // namespace arc

template <class T>
struct std::hash<arc::weak<T>> {
    size_t operator()(const arc::weak<T> &observer) const noexcept {
        return arc_weak_hash(observer.handle());
    }
};

#endif
