// The strong reference.
#ifndef ARCRT_CXX_REF_HPP
#define ARCRT_CXX_REF_HPP

#include <arcrt/cxx/impl/place.hpp>
#include <arcrt/cxx/impl/probe.hpp>

#include <cstddef>
#include <iosfwd>
#include <memory>
#include <utility>

#ifdef __cpp_impl_three_way_comparison
#include <compare>
#endif

namespace arc {
namespace impl {

struct adopting {};

template <class From, class To>
using if_converts = std::enable_if_t<std::is_convertible_v<From *, To *>, int>;

// In impl/containers.hpp.
template <class T>
void check_containers(const void *header, const T *instance) noexcept;

// Whether Debug should hear of a store into `slot`. A variable is no member of an object, and may
// stay in a register. gcc knows the size and the alignment of one, but only the size of a block
// from operator new. clang may know both of either.
ARC_IMPL_ALWAYS bool is_watched([[maybe_unused]] const void *slot) noexcept {
#ifndef __clang__
    if (__builtin_object_size(slot, 0) <= PTRDIFF_MAX &&
        __builtin_constant_p(reinterpret_cast<uintptr_t>(slot) & 1))
        return false;
#endif
    return !ARC_IMPL_LIKELY(!arc_impl_checks_stores);
}

ARC_IMPL_ALWAYS void check_store(const void *slot, const void *target, bool strong) noexcept {
    __asm__ __volatile__("" : : "r"(arc_impl_check_store(slot, target, strong)));
}

// What operator-> returns. It lasts to the end of the expression, when Debug looks whether that has
// put a private object in a container of a shared one.
template <class T>
struct arrow {
    void *header;
    T *instance;

    ARC_IMPL_ALWAYS T *operator->() const noexcept {
        return instance;
    }

    ARC_IMPL_ALWAYS ~arrow() {
        check_containers<std::remove_cv_t<T>>(header, instance);
    }
};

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
// T may be incomplete, except where a T * or a T & is needed.
template <class T>
class ARC_IMPL_VISIBLE ref {
  public:
    using element_type = T;
    using weak_type = weak<T>;

    constexpr ref() noexcept = default;
    constexpr ref(std::nullptr_t) noexcept {}

    // A new reference to a counted instance, such as `this`, also in its constructor. An instance
    // that arc::make did not make is a fault.
    template <class U, impl::if_converts<U, T> = 0, impl::if_converts<U, const object> = 0>
    explicit ref(U *instance) noexcept
        : word(arc_impl_retain(impl::convert<T, U>(impl::header_of(instance)))) {
        stored();
    }

    ARC_IMPL_ALWAYS ref(const ref &other) noexcept : word(arc_impl_retain(other.word)) {
        stored();
    }

    ARC_IMPL_ALWAYS ref(ref &&other) noexcept : word(other.detach()) {
        stored();
    }

    template <class U, impl::if_converts<U, T> = 0>
    ARC_IMPL_ALWAYS ref(const ref<U> &other) noexcept
        : word(arc_impl_retain(impl::convert<T, U>(other.handle()))) {
        stored();
    }

    template <class U, impl::if_converts<U, T> = 0>
    ARC_IMPL_ALWAYS ref(ref<U> &&other) noexcept : word(impl::convert<T, U>(other.detach())) {
        stored();
    }

    ARC_IMPL_ALWAYS ref(impl::adopting, void *header) noexcept : word(header) {}

    ARC_IMPL_ALWAYS ~ref() {
        if (!impl::is_probed(this))
            reset();
    }

    // The old object is released last. Debug faults if this is a member of a shared object and the
    // new one is private: see sharing.hpp.
    // NOLINTNEXTLINE(bugprone-unhandled-self-assignment,cert-oop54-cpp): it retains first
    ARC_IMPL_ALWAYS ref &operator=(const ref &other) noexcept {
        replace(arc_impl_retain(other.word));
        return *this;
    }

    ARC_IMPL_ALWAYS ref &operator=(ref &&other) noexcept {
        replace(other.detach());
        return *this;
    }

    ARC_IMPL_ALWAYS ref &operator=(std::nullptr_t) noexcept {
        reset();
        return *this;
    }

    ARC_IMPL_ALWAYS void reset() noexcept {
        arc_impl_release(detach());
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

    ARC_IMPL_ALWAYS impl::arrow<T> operator->() const noexcept {
        return {word, impl::locate<T>(word)};
    }

    ARC_IMPL_ALWAYS explicit operator bool() const noexcept {
        return word != nullptr;
    }

    // 0 for null, and -1 for an immortal object.
    [[nodiscard]] long use_count() const noexcept {
        return static_cast<long>(arc_count(word));
    }

    // Whether nothing else can reach the object: its count is 1, and it never had a weak reference.
    [[nodiscard]] ARC_IMPL_ALWAYS bool unique() const noexcept {
        return arc_impl_is_unique(word);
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
    ARC_IMPL_ALWAYS void stored() const noexcept {
        if (impl::is_watched(this))
            impl::check_store(this, word, true);
    }

    ARC_IMPL_ALWAYS void replace(void *header) noexcept {
        void *old = word;
        word = header;
        stored();
        arc_impl_release(old);
    }

    void *word = nullptr;
};

template <class T>
explicit ref(T *) -> ref<T>;

// References compare and hash by the identity of their objects, whatever their static types.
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
#endif

template <class T>
void swap(ref<T> &a, ref<T> &b) noexcept {
    a.swap(b);
}

template <class Char, class Traits, class T>
std::basic_ostream<Char, Traits> &operator<<(std::basic_ostream<Char, Traits> &out,
                                             const ref<T> &reference) {
    return out << static_cast<const void *>(reference.get());
}

} // namespace arc

template <class T>
struct std::hash<arc::ref<T>> {
    size_t operator()(const arc::ref<T> &reference) const noexcept {
        return std::hash<void *>()(reference.handle());
    }
};

#endif
