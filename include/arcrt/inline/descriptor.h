/* Not API: the expansions of the descriptor macros in arcrt/type.h. */
#ifndef ARCRT_INLINE_DESCRIPTOR_H
#define ARCRT_INLINE_DESCRIPTOR_H

#include <arcrt/inline/member.h>

#define ARC_IMPL_DESCRIPTOR(T, ...)                                                                \
    const arc_type T##_arc_type                                                                    \
        __attribute__((unused)) = {.name = #T, .size = sizeof(T), __VA_ARGS__};                    \
    ARC_IMPL_ASSERT(__alignof__(T) <= 16, #T " needs more than the 16-byte alignment of objects")

#define ARC_IMPL_TYPE(T, ...)                                                                      \
    ARC_IMPL_DESCRIPTOR(T, __VA_ARGS__);                                                           \
    ARC_IMPL_ASSERT(offsetof(T, arc) == 0 &&                                                       \
                        ARC_IMPL_SIZE(ARC_IMPL_MEMBER(T, arc)) >= sizeof(arc_header),              \
                    #T " must start with the member `arc_header arc`")

#define ARC_IMPL_SUBTYPE(T, Base, ...)                                                             \
    ARC_IMPL_DESCRIPTOR(T, .base = &Base##_arc_type, __VA_ARGS__);                                 \
    ARC_IMPL_ASSERT(sizeof(T) >= sizeof(Base), #T " must start with a " #Base)

/* The operator ! refuses a struct, such as an arc_atomic. */
#define ARC_IMPL_STRONG(T, f, target)                                                              \
    {                                                                                              \
        (#f), ARC_FIELD_STRONG, 0,                                                                 \
            offsetof(T, f) + ARC_IMPL_CHECK_SLOT(ARC_IMPL_MEMBER(T, f)) +                          \
                0 * ARC_IMPL_SIZE(!ARC_IMPL_MEMBER(T, f)),                                         \
            0, target                                                                              \
    }

#define ARC_IMPL_WRAPPED(T, f, kind, type)                                                         \
    { (#f), kind, 0, offsetof(T, f) + ARC_IMPL_CHECK_TYPE(ARC_IMPL_MEMBER(T, f), type), 0, NULL }

/* `place` is ARRAY or BUFFER. It is pasted at once, since a program may have macros of those names.
 */
#define ARC_IMPL_RUN(T, items, length, place)                                                      \
    {                                                                                              \
        (#items), ARC_FIELD_STRONG_##place, ARC_IMPL_SIZE(ARC_IMPL_MEMBER(T, length)),             \
            offsetof(T, items) + ARC_IMPL_CHECK_##place(ARC_IMPL_MEMBER(T, items)) +               \
                ARC_IMPL_CHECK_SLOT(ARC_IMPL_MEMBER(T, items)[0]),                                 \
            offsetof(T, length) + ARC_IMPL_CHECK_LENGTH(ARC_IMPL_MEMBER(T, length)), NULL          \
    }

#endif
