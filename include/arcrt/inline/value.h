/* Not API: the expansions of the macros in arcrt/value.h. */
#ifndef ARCRT_INLINE_VALUE_H
#define ARCRT_INLINE_VALUE_H

#include <arcrt/inline/member.h>

#define ARC_IMPL_LAYOUT(T, ...)                                                                    \
    const arc_type T##_arc_layout                                                                  \
        __attribute__((unused)) = {.name = #T, .size = sizeof(T), ARC_FIELDS(__VA_ARGS__)};        \
    ARC_IMPL_ASSERT(__alignof__(T) >= __alignof__(void *), #T " must be aligned as a pointer is")

/* In C++ a class that is derived from U has U's type too, but may be larger. */
#define ARC_IMPL_CHECK_VALUE(member, U)                                                            \
    ARC_IMPL_CHECK(ARC_IMPL_HAS_TYPE(member, U) && ARC_IMPL_SIZE(member) == sizeof(U),             \
                   "the value must be a " #U)

#define ARC_IMPL_EMBEDDED(T, f, U)                                                                 \
    {                                                                                              \
        (#f), ARC_FIELD_EMBEDDED, 0,                                                               \
            offsetof(T, f) + ARC_IMPL_CHECK_VALUE(ARC_IMPL_MEMBER(T, f), U), 0, &U##_arc_layout    \
    }

#define ARC_IMPL_VALUES(T, items, length, U, place)                                                \
    {                                                                                              \
        (#items), ARC_FIELD_EMBEDDED_##place, ARC_IMPL_SIZE(ARC_IMPL_MEMBER(T, length)),           \
            offsetof(T, items) + ARC_IMPL_CHECK_##place(ARC_IMPL_MEMBER(T, items)) +               \
                ARC_IMPL_CHECK_VALUE(ARC_IMPL_MEMBER(T, items)[0], U),                             \
            offsetof(T, length) + ARC_IMPL_CHECK_LENGTH(ARC_IMPL_MEMBER(T, length)),               \
            &U##_arc_layout                                                                        \
    }

/* Whether a bound survives being stored in the tag. A wide tag's bounds are kept as int32_t. */
#define ARC_IMPL_BOUND_FITS(tag, bound)                                                            \
    ((int64_t)(ARC_IMPL_TYPEOF(tag))(bound) == (int64_t)(bound) &&                                 \
     (ARC_IMPL_SIZE(tag) < 8 || (int32_t)(bound) == (int64_t)(bound)))

#define ARC_IMPL_CHECK_TAG(tag, first, last)                                                       \
    (ARC_IMPL_CHECK(!ARC_IMPL_HAS_TYPE(tag, float) && !ARC_IMPL_HAS_TYPE(tag, double) &&           \
                        ARC_IMPL_SIZE(tag) <= 8 && ARC_IMPL_SIZE(ARC_IMPL_AS_INTEGER(tag)) <= 8,   \
                    "the tag must be an integer of at most 8 bytes") +                             \
     ARC_IMPL_CHECK((int64_t)(last) - (int64_t)(first) >= 0 && ARC_IMPL_BOUND_FITS(tag, first) &&  \
                        ARC_IMPL_BOUND_FITS(tag, last),                                            \
                    "the bounds must be in order, and fit the tag and 32 bits"))

/* Whether two offsets lie in different words. */
#define ARC_IMPL_WORDS_APART(a, b) ((a) / sizeof(void *) - (b) / sizeof(void *) != 0)

#define ARC_IMPL_WHEN(T, f, tag, first, last)                                                      \
    {                                                                                              \
        (#f), ARC_FIELD_STRONG_WHEN,                                                               \
            ARC_TAG_AT(offsetof(T, tag), ARC_IMPL_SIZE(ARC_IMPL_MEMBER(T, tag))),                  \
            offsetof(T, f) + ARC_IMPL_CHECK_SLOT(ARC_IMPL_MEMBER(T, f)) +                          \
                ARC_IMPL_CHECK(                                                                    \
                    ARC_IMPL_WORDS_APART(offsetof(T, tag), offsetof(T, f)) &&                      \
                        ARC_IMPL_WORDS_APART(offsetof(T, tag) +                                    \
                                                 ARC_IMPL_SIZE(ARC_IMPL_MEMBER(T, tag)) - 1,       \
                                             offsetof(T, f)) &&                                    \
                        offsetof(T, tag) >> 24 == 0 &&                                             \
                        offsetof(T, tag) % sizeof(void *) %                                        \
                                ARC_IMPL_SIZE(ARC_IMPL_MEMBER(T, tag)) ==                          \
                            0,                                                                     \
                    "the tag must be aligned, outside the field, and in the first 16 MiB"),        \
            ARC_TAG_RANGE(first, last) + ARC_IMPL_CHECK_TAG(ARC_IMPL_MEMBER(T, tag), first, last), \
            NULL                                                                                   \
    }

/* A range that starts below zero is of signed tags. */
#define ARC_IMPL_BOXED_BOUNDS_FIT(bits, first, last)                                               \
    ((int64_t)(first) >> 63 ? (uint64_t) ~(int64_t)(first) >> (63 - (bits)) == 0 &&                \
                                  (int64_t)(last) - ((int64_t)1 << (63 - (bits))) < 0              \
                            : (uint64_t)(last) >> (64 - (bits)) == 0)

#define ARC_IMPL_BOXED(name, offset, word, bits, first, last)                                      \
    {                                                                                              \
        name, ARC_FIELD_STRONG_BOXED, bits,                                                        \
            (offset) +                                                                             \
                ARC_IMPL_CHECK(ARC_IMPL_SIZE(word) == 8 &&                                         \
                                   __alignof__(__typeof__(word)) >= __alignof__(void *) &&         \
                                   !ARC_IMPL_HAS_TYPE(word, arc_weak) &&                           \
                                   !ARC_IMPL_HAS_TYPE(word, arc_unowned),                          \
                               "a boxed field must be a 64-bit word") +                            \
                ARC_IMPL_CHECK((bits) >= 32 && (bits) < 64 &&                                      \
                                   (int64_t)(last) - (int64_t)(first) >= 0 &&                      \
                                   ARC_IMPL_BOXED_BOUNDS_FIT(bits, first, last),                   \
                               "the bounds must be in order, and fit above 32 to 63 bits"),        \
            ARC_TAG_RANGE(first, last), NULL                                                       \
    }

/* `pointer`, which must point to a T. C would only warn of another type. */
#define ARC_IMPL_POINTER(T, pointer)                                                               \
    ((void)ARC_IMPL_WITH_POINTEE(pointer, ARC_IMPL_CHECK_VALUE(*(arc_impl_pointee *)0, T)),        \
     (pointer))

/* Keeps the caller out of a tail call, so that Debug's stacks name it. */
#define ARC_IMPL_FRAMED(call)                                                                      \
    __extension__({                                                                                \
        call;                                                                                      \
        ARC_IMPL_KEEP_FRAME();                                                                     \
    })

#endif
