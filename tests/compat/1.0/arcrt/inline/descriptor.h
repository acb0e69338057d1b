/* Not API: the expansions of the descriptor macros in arcrt/type.h. */
#ifndef ARCRT_INLINE_DESCRIPTOR_H
#define ARCRT_INLINE_DESCRIPTOR_H

#define ARC_IMPL_DESCRIPTOR(T, ...)                                                                \
    const arc_type T##_arc_type                                                                    \
        __attribute__((unused)) = {.name = #T, .size = sizeof(T), __VA_ARGS__};                    \
    ARC_IMPL_ASSERT(__alignof__(T) <= 16, #T " needs more than the 16-byte alignment of objects")

#define ARC_IMPL_TYPE(T, ...)                                                                      \
    ARC_IMPL_DESCRIPTOR(T, __VA_ARGS__);                                                           \
    ARC_IMPL_ASSERT(offsetof(T, arc) == 0, #T " must start with the member `arc_header arc`")

#define ARC_IMPL_SUBTYPE(T, Base, ...)                                                             \
    ARC_IMPL_DESCRIPTOR(T, .base = &Base##_arc_type, __VA_ARGS__);                                 \
    ARC_IMPL_ASSERT(sizeof(T) >= sizeof(Base), #T " must start with a " #Base)

/* Zero, or a compile error about a negative array size when `member` has another size. */
#define ARC_IMPL_SIZE_IS(T, member, bytes)                                                         \
    (0 * sizeof(char[sizeof(__typeof__(((T *)0)->member)) == (bytes) ? 1 : -1]))

/* A compile error if the member does not suit the entry: a pointer or an integer for a strong one,
 * and a struct with the given `part` for the others. */
#define ARC_IMPL_STRONG(T, f, target)                                                              \
    {                                                                                              \
#f, ARC_FIELD_STRONG, 0,                                                                   \
            offsetof(T, f) + ARC_IMPL_SIZE_IS(T, f, sizeof(void *)) +                              \
                0 * sizeof(__typeof__(!((T *)0)->f)),                                              \
            0, target                                                                              \
    }

#define ARC_IMPL_WRAPPED(T, f, kind, part)                                                         \
    { #f, kind, 0, offsetof(T, f) + ARC_IMPL_SIZE_IS(T, f.part, 8), 0, NULL }

#define ARC_IMPL_RUN(T, items, length, kind)                                                       \
    {                                                                                              \
        (#items), kind, sizeof(((T *)0)->length),                                                  \
            offsetof(T, items) + ARC_IMPL_SIZE_IS(T, items[0], sizeof(void *)),                    \
            offsetof(T, length), NULL                                                              \
    }

#endif
