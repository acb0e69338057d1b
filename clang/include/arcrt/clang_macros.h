/* Not API: the expansions of the macros in arcrt/clang.h.
 *
 * A managed struct is an @interface with public members and no @implementation, so it needs no
 * class data. Under the fragile runtime its members have fixed offsets, which the C struct
 * T_arc_layout repeats for offsetof. (@defs would make that struct, but drops _Alignas.)
 *
 * A block that captures nothing is constant data, and clang may store it in a field without any
 * call. The field table cannot hold such a value, so a member that can (a block or an `id`) is
 * "open": its entry lies past field_count, where only the traverse and clear hooks read it. */
#ifndef ARCRT_CLANG_MACROS_H
#define ARCRT_CLANG_MACROS_H

#include <arcrt/block.h>

ARC_API void arc_clang_traverse(const void *self, const arc_field *open, size_t count,
                                arc_visitor *visitor);
ARC_API void arc_clang_clear(void *self, const arc_field *open, size_t count);

#ifdef __OBJC__
/* clang-format off */

__attribute__((objc_root_class))
@interface arc_clang_object { @public arc_header arc; }
@end

#define ARC_CLANG_STRUCT(T, ...)                                                                   \
    @interface T : arc_clang_object { @public __VA_ARGS__ }                                        \
    @end                                                                                           \
    struct T##_arc_layout { arc_header arc; __VA_ARGS__ };                                         \
    _Static_assert(sizeof(struct T##_arc_layout) == sizeof(T), #T " is not laid out as in C");     \
    _Static_assert(__alignof__(struct T##_arc_layout) <= 16,                                        \
                   #T " needs more than the 16-byte alignment of objects");                        \
    ARC_DECLARE(T)

/* A function, because a cast would leave the result of a call in the pool. */
ARC_IMPL_INLINE void *arc_clang_export_managed(id value) {
    return arc_clang_export((__bridge const void *)value);
}

/* ---- What kind of member it is ---- */

__attribute__((overloadable)) char arc_clang_kind(int, arc_clang_object *value);
__attribute__((overloadable)) short arc_clang_kind(int, id value);
__attribute__((overloadable)) int arc_clang_kind(int, ...);

#define ARC_CLANG_MEMBER(T, member) (((struct T##_arc_layout *)0)->member)
#define ARC_CLANG_KIND(T, member) sizeof(arc_clang_kind(0, ARC_CLANG_MEMBER(T, member)))

/* The member's type without its ownership; `id` for one that is not managed. */
#define ARC_CLANG_VALUE(T, member)                                                                 \
    __typeof__(((void)0, __builtin_choose_expr(ARC_CLANG_KIND(T, member) == sizeof(int), (id)0,    \
                                               ARC_CLANG_MEMBER(T, member))))
#define ARC_CLANG_IS(ownership, T, member)                                                         \
    (__extension__ _Generic(&ARC_CLANG_MEMBER(T, member),                                          \
                            ownership ARC_CLANG_VALUE(T, member) *: 1, default: 0))
#define ARC_CLANG_IS_OPEN(T, member)                                                               \
    (ARC_CLANG_IS(__strong, T, member) && ARC_CLANG_KIND(T, member) == sizeof(short))

/* ---- One pass over the entries: ARC_CLANG_<pass>_<entry's kind>(T, name, serial) for each ---- */

/* The serials are 1, 11, 111 and so on. They serve only to make names. The list ends in an empty
 * entry, since -pedantic wants an argument for each `...`. */
#define ARC_CLANG_EACH(pass, ...)                                                                  \
    __VA_OPT__(ARC_CLANG_SCAN256(ARC_CLANG_STEP(pass, 1, __VA_ARGS__)))
#define ARC_CLANG_STEP(pass, n, entry, ...)                                                        \
    ARC_CLANG_UNLESS_EMPTY(pass, n, entry)                                                         \
    __VA_OPT__(ARC_CLANG_AGAIN ARC_CLANG_PARENTHESES(pass, n##1, __VA_ARGS__))
#define ARC_CLANG_UNLESS_EMPTY(pass, n, ...)                                                       \
    __VA_OPT__(ARC_CLANG_APPLY(pass, ARC_CLANG_SCAN1 __VA_ARGS__, n))
#define ARC_CLANG_AGAIN() ARC_CLANG_STEP
#define ARC_CLANG_PARENTHESES ()
#define ARC_CLANG_APPLY(...) ARC_CLANG_CALL(__VA_ARGS__)
#define ARC_CLANG_CALL(pass, kind, ...) ARC_CLANG_##pass##_##kind(__VA_ARGS__)
#define ARC_CLANG_SCAN1(...) __VA_ARGS__
#define ARC_CLANG_SCAN(...) __VA_ARGS__
#define ARC_CLANG_SCAN4(...)                                                                       \
    ARC_CLANG_SCAN(ARC_CLANG_SCAN(ARC_CLANG_SCAN(ARC_CLANG_SCAN(__VA_ARGS__))))
#define ARC_CLANG_SCAN16(...)                                                                      \
    ARC_CLANG_SCAN4(ARC_CLANG_SCAN4(ARC_CLANG_SCAN4(ARC_CLANG_SCAN4(__VA_ARGS__))))
#define ARC_CLANG_SCAN64(...)                                                                      \
    ARC_CLANG_SCAN16(ARC_CLANG_SCAN16(ARC_CLANG_SCAN16(ARC_CLANG_SCAN16(__VA_ARGS__))))
#define ARC_CLANG_SCAN256(...)                                                                     \
    ARC_CLANG_SCAN64(ARC_CLANG_SCAN64(ARC_CLANG_SCAN64(ARC_CLANG_SCAN64(__VA_ARGS__))))

/* Checks, and hooks that take `void *`. The pool ends what a finalizer has autoreleased, which may
 * be its own object. */
#define ARC_CLANG_DECLARE_FIELD(T, member, n)                                                      \
    enum { T##_arc_is_open_##n = ARC_CLANG_IS_OPEN(T, member) };                                   \
    _Static_assert(ARC_CLANG_IS(__strong, T, member) || ARC_CLANG_IS(__weak, T, member),           \
                   #T "." #member " is not one strong or __weak managed pointer");
#define ARC_CLANG_DECLARE_FINALIZER(T, function, n)                                                \
    static void T##_arc_finalize(void *arc_clang_self) {                                           \
        @autoreleasepool { function((__bridge T *)arc_clang_self); }                               \
    }
#define ARC_CLANG_DECLARE_DESCRIBER(T, function, n)                                                \
    static void T##_arc_describe(const void *arc_clang_self, char *arc_clang_buffer,               \
                                 size_t arc_clang_size) {                                          \
        function((__bridge T *)arc_clang_self, arc_clang_buffer, arc_clang_size);                  \
    }

/* Enumerators count up by themselves: each pair numbers a member, and steps back if the member
 * belongs to the other group. */
#define ARC_CLANG_TABLE_FIELD(T, member, n)                                                        \
    T##_arc_table_##n, T##_arc_table_last_##n = T##_arc_table_##n - T##_arc_is_open_##n,
#define ARC_CLANG_OPEN_FIELD(T, member, n)                                                         \
    T##_arc_open_##n, T##_arc_open_last_##n = T##_arc_open_##n - !T##_arc_is_open_##n,

#define ARC_CLANG_ENTRY_FIELD(T, member, n)                                                        \
    [T##_arc_is_open_##n ? T##_arc_table_count + T##_arc_open_##n : T##_arc_table_##n] = {         \
        .name = #member,                                                                           \
        .kind = ARC_CLANG_IS(__weak, T, member) ? ARC_FIELD_WEAK : ARC_FIELD_STRONG,               \
        .offset = offsetof(struct T##_arc_layout, member)},

/* A member that is listed twice is a duplicate case. */
#define ARC_CLANG_CASE_FIELD(T, member, n) case offsetof(struct T##_arc_layout, member):

#define ARC_CLANG_HOOK_FINALIZER(T, function, n) .finalize = T##_arc_finalize,
#define ARC_CLANG_HOOK_DESCRIBER(T, function, n) .describe = T##_arc_describe,

#define ARC_CLANG_HOOK_FIELD(...)
#define ARC_CLANG_TABLE_FINALIZER(...)
#define ARC_CLANG_TABLE_DESCRIBER(...)
#define ARC_CLANG_OPEN_FINALIZER(...)
#define ARC_CLANG_OPEN_DESCRIBER(...)
#define ARC_CLANG_ENTRY_FINALIZER(...)
#define ARC_CLANG_ENTRY_DESCRIBER(...)
#define ARC_CLANG_CASE_FINALIZER(...)
#define ARC_CLANG_CASE_DESCRIBER(...)

#define ARC_CLANG_STRUCT_TYPE(T, ...)                                                              \
    ARC_CLANG_EACH(DECLARE, __VA_ARGS__)                                                           \
    enum { ARC_CLANG_EACH(TABLE, __VA_ARGS__) T##_arc_table_count };                               \
    enum { ARC_CLANG_EACH(OPEN, __VA_ARGS__) T##_arc_open_count };                                 \
    static const arc_field T##_arc_fields[] = {                                                    \
        ARC_CLANG_EACH(ENTRY, __VA_ARGS__)                                                         \
        [T##_arc_table_count + T##_arc_open_count] = {0}};                                         \
    __attribute__((unused)) static void T##_arc_lists_each_member_once(size_t arc_clang_offset) {  \
        switch (arc_clang_offset) { ARC_CLANG_EACH(CASE, __VA_ARGS__) default: break; }            \
    }                                                                                              \
    static void T##_arc_traverse(const void *arc_clang_self, arc_visitor *arc_clang_visitor) {     \
        arc_clang_traverse(arc_clang_self, T##_arc_fields + T##_arc_table_count,                   \
                           T##_arc_open_count, arc_clang_visitor);                                 \
    }                                                                                              \
    static void T##_arc_clear(void *arc_clang_self) {                                              \
        arc_clang_clear(arc_clang_self, T##_arc_fields + T##_arc_table_count, T##_arc_open_count); \
    }                                                                                              \
    const arc_type T##_arc_type = {                                                                \
        .name = #T,                                                                                \
        .size = sizeof(T),                                                                         \
        .fields = T##_arc_fields,                                                                  \
        .field_count = T##_arc_table_count,                                                        \
        .flags = ARC_TYPE_SHARED,                                                                  \
        .traverse = T##_arc_open_count > 0 ? T##_arc_traverse : NULL,                              \
        .clear = T##_arc_open_count > 0 ? T##_arc_clear : NULL,                                    \
        ARC_CLANG_EACH(HOOK, __VA_ARGS__)}

/* clang-format on */
#endif
#endif
