/* Embedded values: structs with no header, such as a tagged union or a hash table's slot, that lie
 * inside an object or its buffers and hold some of its edges.
 *
 *     static ARC_LAYOUT(Value, ARC_STRONG_WHEN(Value, as.object, tag, TEXT, TABLE));
 *     static ARC_LAYOUT(Slot, ARC_STRONG(Slot, key), ARC_EMBEDDED(Slot, value, Value));
 *     static ARC_TYPE(Map, ARC_FIELDS(ARC_EMBEDDED_BUFFER(Map, slots, capacity, Slot)));
 *
 * An object's values are released element by element, each in the order of its own table. An edge
 * is named by its path, such as `slots[].value`. A tagged or boxed word that is the only entry of
 * its layout adds nothing to the path. */
#ifndef ARCRT_VALUE_H
#define ARCRT_VALUE_H

#include <arcrt/object.h>

/* ---- Describing ---- */

/* A *layout* describes a value. It is an arc_type that has only a name, a size and a table, whose
 * offsets count from the start of the value, and it may be built at run time like any other. The
 * table may have any kind of entry, so layouts nest, but no deeper than this: */
#define ARC_MAX_LAYOUT_DEPTH 8

/* ARC_LAYOUT(T, entries...) defines the layout `const arc_type T_arc_layout` for the struct T. */
#define ARC_LAYOUT(T, ...) ARC_IMPL_LAYOUT(T, __VA_ARGS__)

/* Declares T's layout, for a header. In C++ it must precede an exported ARC_LAYOUT. */
#define ARC_DECLARE_LAYOUT(T) extern const arc_type T##_arc_layout

/* The entries below serve in the table of a type as well as in that of a layout. */

/* A member that is a U, where U has a layout. */
#define ARC_EMBEDDED(T, f, U) ARC_IMPL_EMBEDDED(T, f, U)

/* As ARC_STRONG_ARRAY and ARC_STRONG_BUFFER, with elements that are U. All of the first `length`
 * are read, so a vacant one must hold no reference; zero bits hold none. */
#define ARC_EMBEDDED_ARRAY(T, items, length, U) ARC_IMPL_VALUES(T, items, length, U, ARRAY)
#define ARC_EMBEDDED_BUFFER(T, items, length, U) ARC_IMPL_VALUES(T, items, length, U, BUFFER)

/* A strong field while first <= tag <= last, and otherwise none of the runtime's business. `tag` is
 * an integer or enum member, and the bounds are constants that fit it and 32 bits. A word may have
 * several entries if they test one tag and their ranges do not overlap. Emptying the field stores
 * NULL, and leaves the tag. */
#define ARC_STRONG_WHEN(T, f, tag, first, last) ARC_IMPL_WHEN(T, f, tag, first, last)

/* A NaN-boxed 64-bit word. Its low `bits` bits, 32 to 63 of them, are a strong field while
 * first <= word >> bits <= last. The shift is a signed one if `first` is negative.
 * Emptying the field zeroes those bits, and leaves the others.
 * Where a pointer has 32 bits, so has the field, and the rest of the `bits` are ignored. */
#define ARC_STRONG_BOXED(T, f, bits, first, last)                                                  \
    ARC_IMPL_BOXED(#f, offsetof(T, f), ARC_IMPL_MEMBER(T, f), bits, first, last)

/* The layout of a T that is itself such a word, as in `typedef uint64_t Value`. */
#define ARC_BOXED_LAYOUT(T, bits, first, last)                                                     \
    ARC_IMPL_LAYOUT(T, ARC_IMPL_BOXED("bits", 0, *(T *)0, bits, first, last))

/* For a table that is built at run time: the `length_size` of a tagged entry, whose tag lies in the
 * first 16 MiB, and the `length_offset` of a tagged or a boxed one. */
#define ARC_TAG_AT(offset, size) ((uint32_t)((offset) << 8 | (size)))
#define ARC_TAG_RANGE(first, last) ((uint64_t)(uint32_t)(last) << 32 | (uint32_t)(first))

/* ---- Copying, overwriting and dropping ----
 *
 * `owner` is the object that holds the value at `to`. NULL stands for a variable or a plain C
 * container. A call that races with another access to the value needs the program's lock. */

/* Makes `to`, whose old contents are ignored, an owned copy of `from`. It publishes nothing, so it
 * is for variables and for the vacant values of a private object. A layout with a buffer cannot be
 * copied, here or by arc_layout_store: that is a fault. */
ARC_API void arc_layout_copy(const arc_type *layout, void *to, const void *from);

/* As arc_store_at: publishes what `from` reaches unless `owner` is private, retains it, copies the
 * value over `to`, and last drops what was there. The two may be the same value. _move takes over
 * the references and buffers of `from` instead, and zeroes it. */
ARC_API void arc_layout_store(const arc_type *layout, const void *owner, void *to,
                              const void *from);
ARC_API void arc_layout_store_move(const arc_type *layout, const void *owner, void *to, void *from);

/* Zeroes the value, then releases what it held and frees its buffers, as `owner` frees its own. */
ARC_API void arc_layout_drop(const arc_type *layout, const void *owner, void *to);

/* The same, typed: `to` and `from` must point to a T. `from` comes last, and may have commas, as
 * the address of a compound literal does. */
#define arc_value_copy(T, to, ...)                                                                 \
    ARC_IMPL_FRAMED(arc_layout_copy(&T##_arc_layout, ARC_IMPL_POINTER(T, to),                      \
                                    ARC_IMPL_POINTER(T, (__VA_ARGS__))))
#define arc_value_store(T, owner, to, ...)                                                         \
    ARC_IMPL_FRAMED(arc_layout_store(&T##_arc_layout, owner, ARC_IMPL_POINTER(T, to),              \
                                     ARC_IMPL_POINTER(T, (__VA_ARGS__))))
#define arc_value_store_move(T, owner, to, ...)                                                    \
    ARC_IMPL_FRAMED(arc_layout_store_move(&T##_arc_layout, owner, ARC_IMPL_POINTER(T, to),         \
                                          ARC_IMPL_POINTER(T, (__VA_ARGS__))))
#define arc_value_drop(T, owner, to)                                                               \
    ARC_IMPL_FRAMED(arc_layout_drop(&T##_arc_layout, owner, ARC_IMPL_POINTER(T, to)))

#include <arcrt/inline/value.h>

#endif
