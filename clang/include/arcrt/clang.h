/* Automatic counting: clang inserts the retains and releases, and arcrt carries them out.
 *
 * Compile with clang and the flags of `pkg-config --cflags arcrt-clang` or of the CMake target
 * arcrt::clang. Link with arcrt-clang and then with either profile of arcrt.
 *
 * A pointer to an ARC_STRUCT, a block and an `id` (any object) are managed: a variable or field of
 * such a type owns its value, or observes it if it is declared __weak. clang stores into fields
 * without telling the runtime, so every object that managed code touches is shared. */
#ifndef ARCRT_CLANG_H
#define ARCRT_CLANG_H

#if !defined(__clang__)
#error "arcrt/clang.h needs clang 14 or later, with the flags of `pkg-config --cflags arcrt-clang`"
#elif defined(__cplusplus)
#error "arcrt/clang.h is for C: compile with clang and `pkg-config --cflags arcrt-clang`"
#elif !defined(__OBJC__) || !__has_feature(objc_arc) || !__has_feature(objc_arc_weak) ||           \
    !defined(__BLOCKS__) || __has_feature(objc_nonfragile_abi) || !defined(__NEXT_RUNTIME__)
/* clang-format off */
#error "arcrt/clang.h needs the flags of `pkg-config --cflags arcrt-clang`: -ObjC -fobjc-arc -fblocks -fno-objc-exceptions -fobjc-runtime=macosx-fragile-10.15 -fno-lto"
/* clang-format on */
#else

#include <arcrt/block.h>
#include <arcrt/clang_macros.h>

/* ARC_STRUCT(T, members) declares the managed struct T, and its descriptor T_arc_type. It may be in
 * a header. In memory, T is an arc_header and then the members. `@class T;` declares it ahead.
 * The members may not define a tag or an enumerator. */
#define ARC_STRUCT(T, ...) ARC_CLANG_STRUCT(T, __VA_ARGS__)

/* ARC_STRUCT_TYPE(T, entries...) defines the descriptor, in one file. It takes up to 256 of the
 * entries below. Every member that is strong must have one, or its value leaks. */
#define ARC_STRUCT_TYPE(...) ARC_CLANG_STRUCT_TYPE(__VA_ARGS__, )

/* A managed member, strong or __weak; `items[2]` and `pair.first` are members too. Pointers to
 * structs are released in the order of their entries, and then blocks and `id`s. */
#define ARC_FIELD(T, member) (FIELD, T, member)

/* `void function(T *self)` runs once, when the last reference has gone and the fields are still
 * there. A reference to `self` that outlives it is a fault. */
#define ARC_FINALIZER(T, function) (FINALIZER, T, function)

/* `void function(T *self, char *buffer, size_t size)` writes a label for leak reports. */
#define ARC_DESCRIBER(T, function) (DESCRIBER, T, function)

/* A new, zeroed T. No memory is a fault, or NULL from the try form. */
#define arc_make(T) ((__bridge_transfer T *)arc_alloc(&T##_arc_type, sizeof(T)))
#define arc_try_make(T) ((__bridge_transfer T *)arc_try_alloc(&T##_arc_type, sizeof(T)))

/* Publishes an ordinary arcrt object and gives it as an `id`, which converts to any managed type.
 * The first borrows the caller's reference, and the second consumes it. */
#define arc_import(object) ((__bridge_transfer id)arc_clang_export(object))
#define arc_import_move(object) ((__bridge_transfer id)(arc_publish)(object))

/* A managed value as an owned `void *`, for ordinary arcrt code to store and release. */
#define arc_export(...) arc_clang_export_managed(__VA_ARGS__)

#endif
#endif
