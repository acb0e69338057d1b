// The weak reference.
#ifndef ARCRT_CXX_WEAK_HPP
#define ARCRT_CXX_WEAK_HPP

#include <arcrt/cxx/ref.hpp>

namespace arc {
namespace impl {

// Expired, and equal to no other.
ARC_IMPL_OWN __attribute__((noinline, cold)) inline arc_weak new_expired_observer() noexcept {
    static constexpr arc_type type = [] {
        arc_type described;
        described.name = "identity of a dying C++ object";
        described.size = sizeof(arc_header);
        return described;
    }();
    void *stand_in = (arc_alloc)(&type, type.size);
    arc_weak observer = (arc_weak_make)(stand_in);
    (arc_release)(stand_in);
    return observer;
}

// A module that has weak(this) anywhere says so as it is loaded.
template <class> // NOLINTNEXTLINE(cert-err58-cpp): C does not throw
ARC_IMPL_OWN inline const bool has_unheld_observers = arc_impl_expect_unheld_observers();

// The runtime forgets an object's weak references before its destructor runs, and weak(this) must
// still equal them there. So an object that has a destructor keeps the first in its observer word.
// Without `is_held`, another thread may be dropping the last reference meanwhile.
ARC_IMPL_ALWAYS arc_weak observe(void *header, bool is_held) noexcept {
    arc_impl_observer *word = header ? arc_impl_observer_of(header) : nullptr;
    if (!word)
        return arc_impl_weak_make(header);
    // Acquire and release: whoever reads the word sees the registry's entry.
    uint64_t found = __atomic_load_n(word, __ATOMIC_ACQUIRE);
    if (!(found & ARC_IMPL_WEAK_ENTRY) && !arc_impl_is_single_threaded() &&
        arc_impl_count(header) & ARC_IMPL_SHARED) {
        if (!is_held)
            arc_impl_expect_unheld_observers(); // in case this is an earlier static initializer
        found = arc_impl_claim_observer(word, arc_impl_pending_observer());
    }
    if (found & ARC_IMPL_WEAK_ENTRY)
        return {found};
    arc_weak observer = found == ARC_IMPL_OBSERVER_SEALED ? arc_weak{} : arc_impl_weak_make(header);
    if (!ARC_IMPL_LIKELY(observer.bits))
        observer = new_expired_observer();
    // Two threads may each have made an expired one, and the first counts.
    if (found == ARC_IMPL_OBSERVER_SEALED)
        return __atomic_compare_exchange_n(word, &found, observer.bits, false, __ATOMIC_RELEASE,
                                           __ATOMIC_ACQUIRE)
                   ? observer
                   : arc_weak{found};
    __atomic_store_n(word, observer.bits, __ATOMIC_RELEASE);
    return observer;
}

} // namespace impl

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
        : observer(impl::observe(impl::convert<T, U>(target.handle()), true)) {
        stored();
    }

    // As for a ref. In a destructor the result has expired, but equals the object's other weak
    // references. It is empty if arc::make did not make the instance.
    template <class U, impl::if_converts<U, T> = 0, impl::if_converts<U, const object> = 0>
    explicit weak(U *instance) noexcept {
        (void)&impl::has_unheld_observers<U>;
        if (const object *base = instance; base && base->arc_impl_own.type)
            observer = impl::observe(impl::convert<T, U>(impl::header_of(base)), false);
        stored();
    }

    // From C, whose word it is that the target is a T. T cannot be an interface.
    explicit weak(arc_weak from) noexcept : observer(from) {
        (void)impl::observe(impl::convert<T, void>(lock().handle()), true);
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
        return static_cast<long>(arc_impl_weak_count(&observer));
    }

    template <class U>
    [[nodiscard]] bool owner_before(const weak<U> &other) const noexcept {
        return observer.bits < other.handle().bits;
    }

    template <class U>
    [[nodiscard]] bool owner_before(const ref<U> &other) const noexcept {
        return owner_before(weak<U>(other));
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
        impl::stored<T>(this, false, true,
                        [bits = observer.bits] { return arc_impl_private_target(&bits); });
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
    return a.owner_before(b);
}

template <class T>
void swap(weak<T> &a, weak<T> &b) noexcept {
    a.swap(b);
}

// As std::owner_less, for any mix of refs and weaks.
template <class = void>
struct owner_less {
    using is_transparent = void;

    template <class A, class B>
    bool operator()(const A &a, const B &b) const noexcept {
        return a.owner_before(b);
    }
};

} // namespace arc

template <class T>
struct std::hash<arc::weak<T>> {
    size_t operator()(const arc::weak<T> &observer) const noexcept {
        return arc_weak_hash(observer.handle());
    }
};

#endif
