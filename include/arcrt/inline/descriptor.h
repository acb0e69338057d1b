/* Not API: the expansions of the descriptor macros in arcrt/type.h. */
#ifndef ARCRT_INLINE_DESCRIPTOR_H
#define ARCRT_INLINE_DESCRIPTOR_H

#include <arcrt/inline/member.h>

/* A descriptor's *cell* is a word with the type's stamp (see alloc.h), or zero while that is not
 * known. It lets inline code in other files allocate. ARC_TYPE puts the descriptor's own address in
 * arc_impl_home, and the cell's in arc_impl_cell. arc_type_prepare puts that address plus one
 * there, and arc_impl_cell is the cell. So a copy of a descriptor has no cell. */

/* Inside a function a cell could not be static. The compiler can see a local descriptor, so it
 * needs none. */
#ifdef __clang__
#define ARC_IMPL_AT_FILE_SCOPE                                                                     \
    _Pragma("clang diagnostic push")                                                               \
        _Pragma("clang diagnostic ignored \"-Wpredefined-identifier-outside-function\"")(          \
            sizeof(__FUNCTION__) == 1) _Pragma("clang diagnostic pop")
#elif defined(__cplusplus)
#define ARC_IMPL_AT_FILE_SCOPE (__builtin_strcmp(__FUNCTION__, "top level") == 0)
#else
#define ARC_IMPL_AT_FILE_SCOPE (sizeof(__extension__ __FUNCTION__) == 1)
#endif

#ifdef __cplusplus
extern "C++" {
namespace {
template <const arc_type *type>
struct arc_impl_cell_of {
    static uintptr_t cell;
};
template <const arc_type *type>
uintptr_t arc_impl_cell_of<type>::cell;
} // namespace
namespace arc_impl_empty {}
}
/* A class cannot declare an alias of a namespace. */
#define ARC_IMPL_REFUSE_MEMBER namespace arc_impl_an_ARC_TYPE_cannot_be_a_member = arc_impl_empty;
#define ARC_IMPL_CELL(type)                                                                        \
    .arc_impl_home = ARC_IMPL_AT_FILE_SCOPE ? &type : nullptr,                                     \
    .arc_impl_cell = ARC_IMPL_AT_FILE_SCOPE                                                        \
                         ? &arc_impl_cell_of<(ARC_IMPL_AT_FILE_SCOPE ? &type : nullptr)>::cell     \
                         : nullptr
#else
#define ARC_IMPL_REFUSE_MEMBER
#define ARC_IMPL_CELL(type)                                                                        \
    .arc_impl_home = __builtin_choose_expr(ARC_IMPL_AT_FILE_SCOPE, &type, NULL),                   \
    .arc_impl_cell = __builtin_choose_expr(ARC_IMPL_AT_FILE_SCOPE, &(uintptr_t){0}, NULL)
#endif

/* The attribute changes nothing. It is a mark that ARC_IMPL_STAMP looks for. */
#if __GNUC__ >= 9 && !defined(__clang__) && !defined(__cplusplus)
#define ARC_IMPL_MARKS_DECLARATIONS
#define ARC_IMPL_DECLARED __attribute__((__nocommon__))
#else
#define ARC_IMPL_DECLARED
#endif

#define ARC_IMPL_DESCRIPTOR(T, ...)                                                                \
    const arc_type T##_arc_type __attribute__((unused)) = {                                        \
        .name = #T, .size = sizeof(T), __VA_ARGS__ ARC_IMPL_CELL(T##_arc_type)};                   \
    ARC_IMPL_REFUSE_MEMBER                                                                         \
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
