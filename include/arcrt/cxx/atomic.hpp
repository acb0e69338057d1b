// std::atomic of a ref and of a weak, with the members that C++20 gives those of shared_ptr.
#ifndef ARCRT_CXX_ATOMIC_HPP
#define ARCRT_CXX_ATOMIC_HPP

#include <arcrt/cxx/weak.hpp>

#include <atomic>
#include <mutex>

namespace arc::impl {

// Every operation takes a lock, which is as strong as any memory order. No destructor runs under
// the lock, so one may use the same variable. Whatever is stored is published.
template <class Reference>
class atomic_reference {
    using order = std::memory_order;
    static constexpr order strongest = std::memory_order_seq_cst;

  public:
    using value_type = Reference;
    static constexpr bool is_always_lock_free = false;

    constexpr atomic_reference() noexcept = default;
    constexpr atomic_reference(std::nullptr_t) noexcept {}
    atomic_reference(Reference desired) noexcept : arc_impl_value(published(std::move(desired))) {}
    atomic_reference(const atomic_reference &) = delete;
    void operator=(const atomic_reference &) = delete;

    [[nodiscard]] bool is_lock_free() const noexcept {
        return false;
    }

    Reference load(order = strongest) const noexcept { // NOLINT(modernize-use-nodiscard)
        const std::lock_guard<std::mutex> held(lock);
        return arc_impl_value;
    }

    operator Reference() const noexcept {
        return load();
    }

    Reference exchange(Reference desired, order = strongest) noexcept {
        Reference value = published(std::move(desired));
        const std::lock_guard<std::mutex> held(lock);
        arc_impl_value.swap(value);
        return value;
    }

    void store(Reference desired, order = strongest) noexcept {
        exchange(std::move(desired));
    }

    // NOLINTBEGIN(misc-unconventional-assign-operator): as in the standard
    void operator=(Reference desired) noexcept {
        store(std::move(desired));
    }

    void operator=(std::nullptr_t) noexcept {
        store(nullptr);
    }
    // NOLINTEND(misc-unconventional-assign-operator)

    bool compare_exchange_strong(Reference &expected, Reference desired, order = strongest,
                                 order = strongest) noexcept {
        Reference value = published(std::move(desired));
        Reference found;
        {
            const std::lock_guard<std::mutex> held(lock);
            if (arc_impl_value == expected) {
                arc_impl_value.swap(value);
                return true;
            }
            found = arc_impl_value;
        }
        expected = std::move(found);
        return false;
    }

    bool compare_exchange_weak(Reference &expected, Reference desired, order = strongest,
                               order = strongest) noexcept {
        return compare_exchange_strong(expected, std::move(desired));
    }

#ifdef __cpp_lib_atomic_wait
    void wait(const Reference &old, order = strongest) const noexcept {
        for (uint32_t seen = notifications; load() == old; seen = notifications)
            notifications.wait(seen);
    }

    void notify_all() noexcept {
        notifications++;
        notifications.notify_all();
    }

    void notify_one() noexcept {
        notify_all();
    }
#endif

    Reference arc_impl_value;

  private:
    template <class T>
    static ref<T> published(ref<T> value) noexcept {
        (arc_publish)(value.handle());
        return value;
    }

    template <class T>
    static weak<T> published(weak<T> value) noexcept {
        (arc_publish)(arc_impl_private_target(&value.handle().bits));
        return value;
    }

    mutable std::mutex lock;
    std::atomic<uint32_t> notifications{0}; // before C++20 too, for one layout
};

} // namespace arc::impl

template <class T>
struct std::atomic<arc::ref<T>> : arc::impl::atomic_reference<arc::ref<T>> {
    using arc::impl::atomic_reference<arc::ref<T>>::atomic_reference;
    using arc::impl::atomic_reference<arc::ref<T>>::operator=;
};

template <class T>
struct std::atomic<arc::weak<T>> : arc::impl::atomic_reference<arc::weak<T>> {
    using arc::impl::atomic_reference<arc::weak<T>>::atomic_reference;
    using arc::impl::atomic_reference<arc::weak<T>>::operator=;
};

#endif
