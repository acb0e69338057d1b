// The bases of counted classes.
#ifndef ARCRT_CXX_OBJECT_HPP
#define ARCRT_CXX_OBJECT_HPP

#include <arcrt.h>
#include <arcrt/inline/cxx.h>

#include <type_traits>

#ifdef __cpp_impl_three_way_comparison
#include <compare>
#endif

#define ARC_IMPL_ALWAYS __attribute__((always_inline)) inline
#define ARC_IMPL_VISIBLE __attribute__((visibility("default")))

// Each executable and shared library has its own copy of these headers' variables. Otherwise g++
// has the loader share one among all plugins, whose classes may differ, and keep its owner loaded.
#define ARC_IMPL_OWN __attribute__((visibility("hidden")))

// On x86-64 a scalar is reached through the segment register, which is right on whatever thread a
// fiber is, and the compiler can follow the value from arc::make into an inlined constructor.
#if defined(__x86_64__) && !defined(ARC_IMPL_DYNAMIC_TLS)
#define ARC_IMPL_BIRTH(name) name
#else
#define ARC_IMPL_BIRTH(name) (*static_cast<decltype(name) *>(ARC_IMPL_THREAD_ADDRESS(name)))
#endif

namespace arc {

// The functions with everyday names, such as arc::publish and arc::make. Argument-dependent lookup
// does not see them here, so they cannot take a call that was meant for the program's own.
namespace qualified {}
using namespace qualified;

// Derive from this publicly, once, and not virtually. Any thread may count an instance at any time.
//
// Only an instance that arc::make has made is counted. Any other, such as a local or a member, is
// an ordinary value with no references to it. Copying or assigning an instance leaves its count and
// its weak references alone.
class ARC_IMPL_VISIBLE object {
  public:
    constexpr object() noexcept : arc_impl_own{} {
        if (!__builtin_is_constant_evaluated())
            arc_impl_take_header();
    }

    constexpr object(const object & /*other*/) noexcept : object() {}

    // NOLINTNEXTLINE(cert-oop54-cpp): nothing is assigned
    object &operator=(const object & /*other*/) noexcept {
        return *this;
    }

    // The object's header, unless its class is displaced (see impl/place.hpp). Either way it has
    // the type, which is null if the instance is not counted.
    arc_header arc_impl_own;

    ARC_IMPL_ALWAYS void arc_impl_take_header() noexcept {
        if (ARC_IMPL_LIKELY(ARC_IMPL_BIRTH(arc_impl_birth_place) == this)) {
            const arc_header *header = ARC_IMPL_BIRTH(arc_impl_birth_header);
            ARC_IMPL_BIRTH(arc_impl_birth_place) = nullptr;
            arc_impl_own = *header; // NOLINT(clang-analyzer-core.*): it is set with the place
        }
    }
};

// The base of a class whose instances are private to one thread until they are published, as C
// objects are: see sharing.hpp. Their counts stay plain in a process that has threads.
class ARC_IMPL_VISIBLE local_object : public object {};

// Specialize this as true, beside a C struct, to give it the rule of a local_object. Otherwise a
// reference that is not a local variable publishes the C object that it takes.
template <class T>
inline constexpr bool is_local_struct = false;

#ifdef __cpp_impl_three_way_comparison
// For a class's defaulted comparisons, which compare its bases too. Only the two bases themselves
// match, so a class that has no comparison does not inherit one.
template <class Base>
requires(std::is_same_v<Base, object> || std::is_same_v<Base, local_object>) constexpr bool
operator==(const Base & /*a*/, const Base & /*b*/) noexcept {
    return true;
}

template <class Base>
requires(std::is_same_v<Base, object> ||
         std::is_same_v<Base, local_object>) constexpr std::strong_ordering
operator<=>(const Base & /*a*/, const Base & /*b*/) noexcept {
    return std::strong_ordering::equal;
}
#endif

} // namespace arc

#endif
