/* Not API: what the library does for the templates of arcrt.hpp. */
#ifndef ARCRT_INLINE_CXX_H
#define ARCRT_INLINE_CXX_H

#include <arcrt/fault.h>
#include <arcrt/inline/layout.h>

/* From arc::make to the constructor of arc::object: where that base will be, or NULL, and the
 * header that it is to have. Any other arc::object is not counted. */
ARC_API __thread const void *arc_impl_birth_place ARC_IMPL_TLS_MODEL;
ARC_API __thread const arc_header *arc_impl_birth_header ARC_IMPL_TLS_MODEL;

/* How many of this thread's births have ended with their place taken over by another fiber's. That
 * fiber must not put back a place that it saved before then. */
ARC_API __thread unsigned arc_impl_missed_births ARC_IMPL_TLS_MODEL;

/* In the info of a dying object: it is a collector's garbage, and its finalizers have begun. */
#define ARC_IMPL_COLLECTED 0x01000000U

/* In a descriptor's flags: it is the exact descriptor of a C++ class. */
#define ARC_IMPL_TYPE_CLASS 0x80000000U

/* It is the descriptor of a class and its subclasses, and is followed by a pointer to this test.
 * Each module has its own, so their addresses do not tell whether an object belongs. */
#define ARC_IMPL_TYPE_FAMILY 0x40000000U
typedef bool arc_impl_family_test(const void *object, const arc_type *family);

/* The descriptor of a class is followed by the offset of its objects' *observer word*, or by 0 if
 * they have none. The word starts as 0. It becomes the bits of an observer of the object, and
 * before that may be one of these. */
typedef uint64_t arc_impl_observer __attribute__((aligned(8), may_alias));
#define ARC_IMPL_OBSERVER_PENDING 2U /* in its low bits: a thread is making the observer */
#define ARC_IMPL_OBSERVER_SEALED 4U  /* the last reference went first */

/* NULL if the object has no such word. */
ARC_IMPL_INLINE arc_impl_observer *arc_impl_observer_of(const void *object) {
    const arc_type *type = arc_impl_header(object)->type;
    size_t offset = type->flags & ARC_IMPL_TYPE_CLASS ? *(const size_t *)(type + 1) : 0;
    return offset ? (arc_impl_observer *)((uintptr_t)object + offset) : NULL;
}

/* The pending word of this process. A forked child has another, and so does not wait for a thread
 * that it lacks. */
ARC_API uint64_t arc_impl_pending_observer(void);

/* Waits while the word is pending, puts `claim` in it if it is 0, and returns what it was. */
ARC_IMPL_INLINE uint64_t arc_impl_claim_observer(arc_impl_observer *word, uint64_t claim) {
    uint64_t found = 0;
    while (!__atomic_compare_exchange_n(word, &found, claim, false, __ATOMIC_ACQUIRE,
                                        __ATOMIC_ACQUIRE)) {
        if ((found & 7U) != ARC_IMPL_OBSERVER_PENDING)
            return found;
        if (found == arc_impl_pending_observer())
            found = 0;
    }
    return 0;
}

/* Sealing is an atomic operation, so deaths do it only once this has been called. Returns true. */
ARC_API bool arc_impl_expect_unheld_observers(void);

/* arc_release for an instance of a class, which is not NULL. */
ARC_API void arc_impl_release_instance(const void *object);

/* The newest of the names in cxx/impl/interfaces.hpp. The library only holds it for the process. */
ARC_API const void *arc_impl_interface_names;

/* As arc_count for the target of an observer, and 0 once that has died. It takes no reference. */
ARC_API size_t arc_impl_weak_count(const arc_weak *slot);

/* A reference to a private object has been put in `slot`, whose owner is not known. Publishes the
 * object if it is a C object on the heap, unless the slot is on the caller's stack. */
ARC_API void arc_impl_publish_for_slot(const void *slot, const void *target);

/* Raises a fault whose message is `before`, the name of `type` unless that is NULL, and `after`. */
ARC_API void arc_impl_raise(arc_fault_kind kind, const arc_type *type, const char *before,
                            const char *after) __attribute__((noreturn, cold));

/* The same with the name of an object's type. Debug adds the stack, and where it was made. */
ARC_API void arc_impl_raise_about(arc_fault_kind kind, const void *object, const char *before,
                                  const char *after) __attribute__((noreturn, cold));

/* True in Debug. The two calls below check nothing in Release. */
ARC_API const bool arc_impl_checks_stores;

/* A strong or weak reference to `target` has been put in `slot`, whose owner is not known. Faults
 * if the slot is inside a shared object and the target is private.
 *
 * It returns `strong`. It writes nothing that the program reads, and says so in order that the
 * branch around it costs Release's code no reloads. */
ARC_API bool arc_impl_check_store(const void *slot, const void *target, bool strong)
    __attribute__((cold, pure, nothrow));

/* Before the destructor of an object with listed containers: faults if it is shared and they hold
 * a private object. It does not look if the process has had a thread, which may be using them. */
ARC_API void arc_impl_check_edges(const void *object) __attribute__((cold));

#endif
