/* Blocks (closures) for C and C++ that are compiled with clang -fblocks and without ARC.
 * Link with arcrt-clang. Any thread may call these. */
#ifndef ARCRT_BLOCK_H
#define ARCRT_BLOCK_H

#include <arcrt.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the Block ABI's names */

/* An owned reference to a block that outlives its scope. A block on the stack is copied into a
 * shared arcrt object, and its __block variables move to the heap. One on the heap is retained.
 * NULL, a block that captures nothing and a noescape block are returned as they are. */
ARC_API void *_Block_copy(const void *block);

/* Consumes what _Block_copy returned. */
ARC_API void _Block_release(const void *block);

/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* The same, typed. They are variadic because a block literal may have commas in it. */
#define Block_copy(...) ((__typeof__(__VA_ARGS__))_Block_copy((const void *)(__VA_ARGS__)))
#define Block_release(...) _Block_release((const void *)(__VA_ARGS__))

/* An owned reference that the rest of arcrt accepts, to an object, a block of any kind but
 * noescape, or NULL. Unlike _Block_copy, it copies a block that captures nothing too, since that is
 * constant data with no object header. */
ARC_API void *arc_clang_export(const void *object);

/* Not API. The shared adapter names neither profile, and under --as-needed a linker drops a library
 * that the program itself does not refer to. This is such a reference. */
#if __has_attribute(retain)
__attribute__((retain))
#endif
__attribute__((used)) static const char *(*const arc_clang_anchor)(void) = arc_version;

#endif
