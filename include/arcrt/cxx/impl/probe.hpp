// Not API: finding out whether a destructor does anything but release the listed references.
//
// The type system cannot say, because a reference's own destructor is not trivial. The optimizer
// can. The *probe* of a class is a function, never called, that destroys an instance at a made-up
// constant address. The address has the mask of the listed references in it, and the destructor of
// a reference that finds itself there does nothing. If the probe compiles to a bare return, then
// the runtime's release of those fields is all that the destructor would do. In every other case,
// as without optimization or on another processor, or with a loop over an array, the destructor is
// called.
#ifndef ARCRT_CXX_IMPL_PROBE_HPP
#define ARCRT_CXX_IMPL_PROBE_HPP

#include <arcrt/cxx/object.hpp>

namespace arc::impl {

inline constexpr uintptr_t probe_page = 4096;
inline constexpr uintptr_t probe_area = 0x40000000;

constexpr uintptr_t probe_address(uint32_t mask) {
    return probe_area + mask * probe_page;
}

// No real reference has an address that is a constant integer.
ARC_IMPL_ALWAYS bool is_probed(const void *slot) noexcept {
    uintptr_t place = reinterpret_cast<uintptr_t>(slot) - probe_area;
    if (!__builtin_constant_p(place))
        return false;
    uintptr_t word = (place % probe_page - sizeof(arc_header)) / sizeof(void *);
    uintptr_t mask = place / probe_page;
    return mask <= ARC_IMPL_MASK && word < ARC_IMPL_MASK_WORDS && (mask >> word & 1);
}

#if defined(__OPTIMIZE__) && (defined(__x86_64__) || defined(__i386__) || defined(__aarch64__))
inline constexpr bool can_probe = true;
#else
inline constexpr bool can_probe = false;
#endif

// Whether the function's first instruction, after a landing pad, is a return.
ARC_IMPL_ALWAYS bool returns_at_once(void (*function)()) noexcept {
    const auto *code = reinterpret_cast<const unsigned char *>(function);
    __asm__("" : "+r"(code));
#ifdef __aarch64__
    const auto *words = reinterpret_cast<const uint32_t *>(code);
    return words[words[0] == 0xD503245F] == 0xD65F03C0; // bti c, ret
#elif defined(__CET__)
    uint32_t first = 0;
    __builtin_memcpy(&first, code, sizeof first);
    return code[(first | 0x01000000) == 0xFB1E0FF3 ? 4 : 0] == 0xC3; // endbr, ret
#else
    return code[0] == 0xC3;
#endif
}

} // namespace arc::impl

#endif
