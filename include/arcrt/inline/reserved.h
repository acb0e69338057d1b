/* Not API: in 1.0 a descriptor ends with `uintptr_t reserved[4]`, which a program may initialize,
 * read or zero. Those words are now four members, and these macros go around them. */
#ifndef ARCRT_INLINE_RESERVED_H
#define ARCRT_INLINE_RESERVED_H

#include <arcrt/inline/language.h>

#ifdef __cplusplus
/* g++ -Wextra would warn of each initializer that leaves out a union. So here `reserved` takes no
 * room, accepts four values, and converts to the address of what follows it. Its array of bytes
 * also keeps gcc's LTO from comparing the descriptor with the C one. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wpedantic"
#ifdef __clang__
#pragma clang diagnostic ignored "-Wzero-length-array"
#endif
extern "C++" {
struct arc_impl_reserved {
    typedef uintptr_t __attribute__((may_alias)) word;
    constexpr arc_impl_reserved(word = 0, word = 0, word = 0, word = 0) noexcept : start{} {}
    operator word *() const noexcept {
        return reinterpret_cast<word *>(reinterpret_cast<uintptr_t>(this));
    }
    /* g++ does not look into this array, and so lets a descriptor be a member of a struct. */
    struct nothing {
        unsigned char bytes[0];
    } start[1];
};
}
#pragma GCC diagnostic pop
#define ARC_IMPL_RESERVED_BEGIN __extension__ arc_impl_reserved reserved = {};
#define ARC_IMPL_RESERVED_END
#else
/* clang-format off */
#define ARC_IMPL_RESERVED_BEGIN __extension__ union { uintptr_t reserved[4]; struct {
#define ARC_IMPL_RESERVED_END }; };
/* clang-format on */
#endif

#endif
