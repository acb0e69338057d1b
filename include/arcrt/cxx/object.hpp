// The base of every counted class.
#ifndef ARCRT_CXX_OBJECT_HPP
#define ARCRT_CXX_OBJECT_HPP

#include <arcrt.h>
#include <arcrt/inline/cxx.h>

#define ARC_IMPL_ALWAYS __attribute__((always_inline)) inline
#define ARC_IMPL_VISIBLE __attribute__((visibility("default")))

// On x86-64 a scalar is reached through the segment register, which is right on whatever thread a
// fiber is, and the compiler can follow the value from arc::make into an inlined constructor.
#if defined(__x86_64__) && !defined(ARC_IMPL_DYNAMIC_TLS)
#define ARC_IMPL_BIRTH(name) name
#else
#define ARC_IMPL_BIRTH(name) (*static_cast<decltype(name) *>(ARC_IMPL_THREAD_ADDRESS(name)))
#endif

namespace arc {

// Derive from this publicly, once, and not virtually. Only an instance that arc::make has made is
// counted. Any other, such as a local or a member, is an ordinary value with no references to it.
// Copying or assigning an instance leaves its count and its weak references alone.
class ARC_IMPL_VISIBLE object {
  public:
    object() noexcept {
        if (ARC_IMPL_LIKELY(ARC_IMPL_BIRTH(arc_impl_birth_place) == this)) {
            // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): it is set with the place
            arc_impl_own = *ARC_IMPL_BIRTH(arc_impl_birth_header);
            ARC_IMPL_BIRTH(arc_impl_birth_place) = nullptr;
        } else {
            arc_impl_own = arc_header{};
        }
    }

    object(const object & /*other*/) noexcept : object() {}

    // NOLINTNEXTLINE(cert-oop54-cpp): nothing is assigned
    object &operator=(const object & /*other*/) noexcept {
        return *this;
    }

    // The runtime reads the header after the destructor, so stores to it must not be dropped.
    ~object() {
        __asm__ __volatile__("" : : "m"(arc_impl_own));
    }

    // The object's header, or for a displaced class a copy of it (see impl/place.hpp). Its type is
    // null if the instance is not counted.
    arc_header arc_impl_own; // NOLINT(clang-analyzer-optin.cplusplus.UninitializedObject)
};

} // namespace arc

#endif
