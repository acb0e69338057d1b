// The strong reference.
#ifndef ARCRT_CXX_REF_HPP
#define ARCRT_CXX_REF_HPP

#include <arcrt/cxx/impl/convert.hpp>
#include <arcrt/cxx/impl/count.hpp>

#include <cstddef>
#include <iosfwd>
#include <memory>
#include <utility>

namespace arc {
namespace impl {

struct adopting {};

// Static, so that a file built without exceptions cannot lend its copy to one built with them.
[[noreturn]] static inline void refuse_expired() {
#ifdef __cpp_exceptions
    throw std::bad_weak_ptr();
#else
    arc_impl_raise(ARC_FAULT_DEAD_UNOWNED, nullptr,
                   "an arc::ref was made to an object that has died", "");
#endif
}

} // namespace impl

template <class T>
class ARC_IMPL_VISIBLE weak;

// Owns one count of an object, or is null. It is one pointer, and that pointer is what C calls the
// object. T is one of these, perhaps const:
//
//   a class derived from arc::object
//   an interface of such a class: a base that has a virtual function
//   a C struct that has an ARC_TYPE
//   void
//
// T may be incomplete or void, except where a T * or a T & is needed.
template <class T>
class ARC_IMPL_VISIBLE ref {
  public:
    using element_type = T;
    using weak_type = weak<T>;

    constexpr ref() noexcept = default;
    constexpr ref(std::nullptr_t) noexcept {}

    // A new reference to a counted instance, such as `this`, also in its constructor. In its
    // destructor this throws std::bad_weak_ptr. An instance that arc::make did not make is a fault.
    template <class U, impl::if_converts<U, T> = 0, impl::if_converts<U, const object> = 0>
    explicit ref(U *instance) {
        void *header = impl::header_of(instance);
        if (header && !ARC_IMPL_LIKELY(!impl::is_unowned(header)))
            impl::refuse_expired();
        word = impl::convert<T, U>(header);
        stored(impl::hold<T>(word));
    }

    ARC_IMPL_ALWAYS ref(const ref &other) noexcept : word(other.word) {
        stored(impl::hold<T>(word));
    }

    ARC_IMPL_ALWAYS ref(ref &&other) noexcept : word(other.detach()) {
        stored();
    }

    template <class U, impl::if_converts<U, T> = 0>
    ARC_IMPL_ALWAYS ref(const ref<U> &other) noexcept : word(impl::convert<T, U>(other.handle())) {
        stored(impl::hold<T>(word));
    }

    template <class U, impl::if_converts<U, T> = 0>
    ARC_IMPL_ALWAYS ref(ref<U> &&other) noexcept : word(impl::convert<T, U>(other.detach())) {
        stored();
    }

    // Throws std::bad_weak_ptr if the object has died.
    template <class U, impl::if_converts<U, T> = 0>
    explicit ref(const weak<U> &observer) : ref(observer.lock()) {
        if (!word)
            impl::refuse_expired();
    }

    ARC_IMPL_ALWAYS ref(impl::adopting, void *header, bool may_be_debug = true) noexcept
        : word(header) {
        stored(may_be_debug);
    }

    ARC_IMPL_ALWAYS ~ref() {
        reset();
    }

    // The old object is released last.
    // NOLINTNEXTLINE(bugprone-unhandled-self-assignment,cert-oop54-cpp): it retains first
    ARC_IMPL_ALWAYS ref &operator=(const ref &other) noexcept {
        void *header = other.word;
        replace(header, impl::hold<T>(header));
        return *this;
    }

    ARC_IMPL_ALWAYS ref &operator=(ref &&other) noexcept {
        replace(other.detach(), true);
        return *this;
    }

    ARC_IMPL_ALWAYS ref &operator=(std::nullptr_t) noexcept {
        reset();
        return *this;
    }

    ARC_IMPL_ALWAYS void reset() noexcept {
        if (word)
            impl::drop<T>(detach());
    }

    ARC_IMPL_ALWAYS void swap(ref &other) noexcept {
        std::swap(word, other.word);
        stored();
        other.stored();
    }

    [[nodiscard]] ARC_IMPL_ALWAYS T *get() const noexcept {
        return word ? impl::locate<T>(word) : nullptr;
    }

    ARC_IMPL_ALWAYS std::add_lvalue_reference_t<T> operator*() const noexcept {
        return *impl::locate<T>(word);
    }

    ARC_IMPL_ALWAYS T *operator->() const noexcept {
        return impl::locate<T>(word);
    }

    ARC_IMPL_ALWAYS explicit operator bool() const noexcept {
        return word != nullptr;
    }

    // 0 for null, and -1 for an immortal object.
    [[nodiscard]] long use_count() const noexcept {
        return static_cast<long>(arc_count(word));
    }

    // Whether use_count() is 1. Weak references may still reach the object.
    [[nodiscard]] ARC_IMPL_ALWAYS bool unique() const noexcept {
        // Acquire: the caller may go on to write what other owners have read.
        uint32_t count =
            word ? __atomic_load_n(&arc_impl_header(word)->count, __ATOMIC_ACQUIRE) : 0;
        if (ARC_IMPL_LIKELY((count & ~ARC_IMPL_SHARED) == 1))
            return true;
        // A region holds one count of its own.
        return (count == 2 || count & ARC_IMPL_CHECKED) && use_count() == 1;
    }

    // The order of weak references. It registers the objects as observed, which `<` does not.
    template <class U>
    [[nodiscard]] bool owner_before(const ref<U> &other) const noexcept {
        return weak<T>(*this).owner_before(other);
    }

    template <class U>
    [[nodiscard]] bool owner_before(const weak<U> &other) const noexcept {
        return weak<T>(*this).owner_before(other);
    }

    // The object as C knows it, borrowed. It is not always the address that get() returns.
    [[nodiscard]] ARC_IMPL_ALWAYS void *handle() const noexcept {
        return word;
    }

    // The same, with this reference's count. The reference becomes null.
    [[nodiscard]] ARC_IMPL_ALWAYS void *detach() noexcept {
        void *header = word;
        word = nullptr;
        return header;
    }

  private:
    ARC_IMPL_ALWAYS void stored(bool may_be_debug = true) const noexcept {
        impl::stored<T>(this, true, may_be_debug, [header = word] { return header; });
    }

    ARC_IMPL_ALWAYS void replace(void *header, bool may_be_debug) noexcept {
        void *old = word;
        word = header;
        stored(may_be_debug);
        impl::drop<T>(old);
    }

    void *word = nullptr;
};

template <class T>
explicit ref(T *) -> ref<T>;
template <class T>
explicit ref(weak<T>) -> ref<T>;

// References compare by the addresses of their objects, whatever their static types.
#define ARC_IMPL_COMPARE(op)                                                                       \
    template <class T, class U>                                                                    \
    bool operator op(const ref<T> &a, const ref<U> &b) noexcept {                                  \
        return reinterpret_cast<uintptr_t>(a.handle()) op reinterpret_cast<uintptr_t>(b.handle()); \
    }                                                                                              \
    template <class T>                                                                             \
    bool operator op(const ref<T> &a, std::nullptr_t) noexcept {                                   \
        return a op ref<T>();                                                                      \
    }                                                                                              \
    template <class T>                                                                             \
    bool operator op(std::nullptr_t, const ref<T> &b) noexcept {                                   \
        return ref<T>() op b;                                                                      \
    }
ARC_IMPL_COMPARE(==)
ARC_IMPL_COMPARE(!=)
ARC_IMPL_COMPARE(<)
ARC_IMPL_COMPARE(<=)
ARC_IMPL_COMPARE(>)
ARC_IMPL_COMPARE(>=)
#undef ARC_IMPL_COMPARE

#ifdef __cpp_impl_three_way_comparison
template <class T, class U>
std::strong_ordering operator<=>(const ref<T> &a, const ref<U> &b) noexcept {
    return std::compare_three_way()(a.handle(), b.handle());
}

template <class T>
std::strong_ordering operator<=>(const ref<T> &a, std::nullptr_t) noexcept {
    return a <=> ref<T>();
}
#endif

template <class T>
void swap(ref<T> &a, ref<T> &b) noexcept {
    a.swap(b);
}

template <class Char, class Traits, class T>
std::basic_ostream<Char, Traits> &operator<<(std::basic_ostream<Char, Traits> &out,
                                             const ref<T> &reference) {
    return out << reference.get();
}

} // namespace arc

// The hash of get(). A ref<void>, which has no get(), hashes its handle.
template <class T>
struct std::hash<arc::ref<T>> {
    size_t operator()(const arc::ref<T> &reference) const noexcept {
        if constexpr (std::is_void_v<T>)
            return std::hash<T *>()(reference.handle());
        else
            return std::hash<T *>()(reference.get());
    }
};

#endif
