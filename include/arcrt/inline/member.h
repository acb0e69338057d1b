/* Not API: compile-time checks that a macro was given the kind of member that it is for. A member
 * is passed as an expression, which is never evaluated. Each ARC_IMPL_CHECK macro is a constant
 * zero. */
#ifndef ARCRT_INLINE_MEMBER_H
#define ARCRT_INLINE_MEMBER_H

#include <arcrt/inline/language.h>

#define ARC_IMPL_MEMBER(T, name) (((T *)0)->name)
#define ARC_IMPL_SIZE(member) sizeof(__typeof__(member))

#ifdef __cplusplus
extern "C++" {
template <bool suits>
struct arc_impl_check {
    static_assert(suits, "an arcrt macro was given the wrong kind of member");
};
}
#define ARC_IMPL_CHECK(suits, message) (0 * sizeof(arc_impl_check<(suits)>))
#define ARC_IMPL_HAS_TYPE(member, type)                                                            \
    (__is_same(const volatile __typeof__(member), const volatile type) ||                          \
     __is_base_of(type, __typeof__(member)))
/* Of something that can be indexed. A std::array counts too. */
#define ARC_IMPL_IS_ARRAY(member) __is_aggregate(__typeof__(member))
#define ARC_IMPL_AS_INTEGER(member) static_cast<size_t>(member)
#else
#define ARC_IMPL_CHECK(suits, message)                                                             \
    (0 * __extension__ sizeof(struct {                                                             \
         ARC_IMPL_MEMBER_ASSERT(suits, message);                                                   \
         char arc_impl_unused;                                                                     \
     }))
#define ARC_IMPL_HAS_TYPE(member, type) __builtin_types_compatible_p(__typeof__(member), type)
#define ARC_IMPL_IS_ARRAY(member) ARC_IMPL_HAS_TYPE(member, __typeof__((member)[0])[])
#define ARC_IMPL_AS_INTEGER(member) ((member) | 0)
#endif

/* The value of `check`, in which arc_impl_pointee is the type that `pointer` points to. A check
 * must not contain an expression of the program's: inside a struct, clang takes a compound literal
 * to be at file scope, and refuses one that is not constant. */
#define ARC_IMPL_WITH_POINTEE(pointer, check)                                                      \
    __extension__({                                                                                \
        typedef __typeof__(*(pointer)) arc_impl_pointee;                                           \
        check;                                                                                     \
    })

#define ARC_IMPL_CHECK_TYPE(member, type)                                                          \
    ARC_IMPL_CHECK(ARC_IMPL_HAS_TYPE(member, type), "the member must be an " #type)

#define ARC_IMPL_CHECK_ARRAY(member)                                                               \
    ARC_IMPL_CHECK(ARC_IMPL_IS_ARRAY(member), "the member must be an array, and not a pointer")

#define ARC_IMPL_CHECK_BUFFER(member)                                                              \
    ARC_IMPL_CHECK(!ARC_IMPL_IS_ARRAY(member) && ARC_IMPL_SIZE(member) == sizeof(void *),          \
                   "the member must be a pointer, and not an array")

/* A program may declare a strong slot as any word that can hold an address: a pointer, an integer,
 * or a union or an array of one. An array of smaller things shows by its alignment. */
#define ARC_IMPL_CHECK_SLOT(slot)                                                                  \
    ARC_IMPL_CHECK(ARC_IMPL_SIZE(slot) == sizeof(void *) &&                                        \
                       __alignof__(__typeof__(slot)) >= __alignof__(void *) &&                     \
                       !ARC_IMPL_HAS_TYPE(slot, float) && !ARC_IMPL_HAS_TYPE(slot, double) &&      \
                       !ARC_IMPL_HAS_TYPE(slot, arc_weak) &&                                       \
                       !ARC_IMPL_HAS_TYPE(slot, arc_unowned),                                      \
                   "a strong slot must be a pointer, or an integer of that size")

#define ARC_IMPL_CHECK_LENGTH(member)                                                              \
    ARC_IMPL_CHECK(!ARC_IMPL_HAS_TYPE(member, float) && !ARC_IMPL_HAS_TYPE(member, double) &&      \
                       ARC_IMPL_SIZE(member) <= 8 &&                                               \
                       ARC_IMPL_SIZE(ARC_IMPL_AS_INTEGER(member)) <= 8,                            \
                   "the length must be an integer of at most 8 bytes")

/* The offset of a member that must be an array. */
#define ARC_IMPL_ARRAY_OFFSET(T, name)                                                             \
    (offsetof(T, name) + ARC_IMPL_CHECK_ARRAY(ARC_IMPL_MEMBER(T, name)))

#endif
