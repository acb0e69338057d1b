/* Not API: what the library does for the templates of arcrt.hpp. */
#ifndef ARCRT_INLINE_CXX_H
#define ARCRT_INLINE_CXX_H

#include <arcrt/fault.h>
#include <arcrt/inline/layout.h>

/* From arc::make to the constructor of arc::object: where that base will be, or NULL, and the
 * header that it is to have. Any other arc::object is not counted. */
ARC_API __thread const void *arc_impl_birth_place ARC_IMPL_TLS_MODEL;
ARC_API __thread const arc_header *arc_impl_birth_header ARC_IMPL_TLS_MODEL;

/* In the info of a dying object: it is a collector's garbage, and its finalizers have begun. */
#define ARC_IMPL_COLLECTED 0x01000000U

/* Raises a fault whose message is `before`, the name of `type` unless that is NULL, and `after`. */
ARC_API void arc_impl_raise(arc_fault_kind kind, const arc_type *type, const char *before,
                            const char *after) __attribute__((noreturn, cold));

/* The same with the name of an object's type. Debug adds the stack, and where it was made. */
ARC_API void arc_impl_raise_about(arc_fault_kind kind, const void *object, const char *before,
                                  const char *after) __attribute__((noreturn, cold));

/* True in Debug. The two calls below check nothing in Release. */
ARC_API const bool arc_impl_checks_stores;

/* A strong or weak reference to `target` has been put in `slot`, whose owner is not known. Faults
 * if the slot is inside a shared object and the target is private. A slot that is inside no object
 * is *loose*, and the thread remembers the last such slot that got a private target.
 *
 * It returns `strong`. It writes nothing that the program reads, and says so in order that the
 * branch around it costs Release's code no reloads. */
ARC_API bool arc_impl_check_store(const void *slot, const void *target, bool strong)
    __attribute__((cold, pure, nothrow));

/* That loose slot, if it still has its private target, `owner` is a live shared object, and the
 * slot lies in memory that the `size` bytes of `member` point to. Each word there may point to a
 * node of `reach` bytes; or `reach` is 0, and the two words are the ends of an array. Otherwise
 * NULL. */
ARC_API const void *arc_impl_loose_slot(const void *owner, const void *member, size_t size,
                                        size_t reach) __attribute__((cold));

#endif
