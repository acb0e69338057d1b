/* Not API: what the headers need in order to mean the same in C99 and later, and in C++17. */
#ifndef ARCRT_INLINE_LANGUAGE_H
#define ARCRT_INLINE_LANGUAGE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define ARC_API extern "C" __attribute__((visibility("default")))
#define ARC_IMPL_ASSERT static_assert
#define ARC_IMPL_VAR auto
/* Members with a default may be left out of an initializer without a -Wextra warning. */
#define ARC_IMPL_ZERO = {}
#define ARC_IMPL_TYPEOF(value) decltype(arc_impl_decayed(value, value))
extern "C++" {
/* NULL is a long in C++. The second argument tells it from longs that are not a literal zero. */
template <class T, bool = __is_same(T, decltype(NULL)) || __is_same(T, decltype(nullptr))>
struct arc_impl_null {};
template <class T>
struct arc_impl_null<T, true> {
    using pointer = void *;
};
template <class T>
T arc_impl_decayed(T value, ...);
template <class T>
typename arc_impl_null<T>::pointer arc_impl_decayed(T value, decltype(nullptr) null);
}
#else
#define ARC_API extern __attribute__((visibility("default")))
#if __STDC_VERSION__ >= 201112L
#define ARC_IMPL_ASSERT _Static_assert
#define ARC_IMPL_MEMBER_ASSERT _Static_assert
#else
/* C99 has no assertion, and glibc hides the compiler's. So a false one is a bit-field of negative
 * width. */
#define ARC_IMPL_MEMBER_ASSERT(holds, message) int arc_impl_assertion_failed : (holds) ? 1 : -1
#define ARC_IMPL_ASSERT(holds, message)                                                            \
    __extension__ _Static_assert(sizeof(struct { ARC_IMPL_MEMBER_ASSERT(holds, message); }),       \
                                 message)
#endif
#define ARC_IMPL_VAR __auto_type
#define ARC_IMPL_ZERO
#define ARC_IMPL_TYPEOF(value) __typeof__(((void)0, (value)))
#endif

/* A non-static inline function in C may not call a static one. So there these have external
 * linkage, but are never compiled on their own: nothing may take their address, as instrumentation
 * would. */
#ifdef __cplusplus
#define ARC_IMPL_INLINE static inline __attribute__((always_inline, unused))
#else
#define ARC_IMPL_INLINE                                                                            \
    extern inline __attribute__((gnu_inline, always_inline, no_instrument_function))
#endif
#define ARC_IMPL_LIKELY(condition) __builtin_expect(!!(condition), 1)

/* The result of `call`, with the type of `like`, which is not evaluated. It may go unused. */
#ifdef __clang__
#define ARC_IMPL_AS(like, call)                                                                    \
    __extension__({                                                                                \
        _Pragma("clang diagnostic push")                                                           \
            _Pragma("clang diagnostic ignored \"-Wunused-value\"")(ARC_IMPL_TYPEOF(like))(call);   \
        _Pragma("clang diagnostic pop")                                                            \
    })
#else
#define ARC_IMPL_AS(like, call) __extension__({ (ARC_IMPL_TYPEOF(like))(call); })
#endif

/* For a macro that casts an object's type away. arcrt.hpp redefines it, to refuse the address of a
 * C++ instance. The argument is not evaluated. */
#define ARC_IMPL_CHECK_HANDLE(...) ((void)0)

/* Follows a call that Debug takes a stack in. A tail call would drop the user's frame from it. */
#define ARC_IMPL_KEEP_FRAME() __asm__ __volatile__("")

ARC_IMPL_INLINE void *arc_impl_framed(void *result) {
    ARC_IMPL_KEEP_FRAME();
    return result;
}

/* A strong slot, whatever pointer type it was declared with. */
typedef void *__attribute__((may_alias)) arc_impl_slot;

#endif
