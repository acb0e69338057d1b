/* Making objects, counting them, storing them and sharing them between threads.
 *
 * An object is born private: one thread at a time may use it, and its count is a plain integer.
 * Once published it is shared, and its count is atomic. No shared or immortal object has a strong,
 * weak or unowned edge to a private one. Publication protects counts, not fields: a strong store
 * that races with another access to that field needs the program's lock, or an arc_atomic.
 *
 * Where a function and a macro share a name, the macro is the inline, type-keeping form and the
 * function is exported for code generators and foreign callers. */
#ifndef ARCRT_OBJECT_H
#define ARCRT_OBJECT_H

#include <arcrt/type.h>

/* ---- Making ---- */

/* A zeroed, 16-byte aligned object with count 1. `size` is at least type->size. No memory, or a
 * size above PTRDIFF_MAX, is a fault; the try forms return NULL instead. The flex forms make room
 * for `n` elements of `element_size` bytes that start at `offset`. */
ARC_API void *arc_alloc(const arc_type *type, size_t size);
ARC_API void *arc_try_alloc(const arc_type *type, size_t size);
ARC_API void *arc_alloc_flex(const arc_type *type, size_t offset, size_t element_size, size_t n);
ARC_API void *arc_try_alloc_flex(const arc_type *type, size_t offset, size_t element_size,
                                 size_t n);

/* The same, typed. `member` is T's flexible array; its length member is left at zero. */
#define arc_new(T) ARC_IMPL_NEW(T, T##_arc_type, arc_alloc)
#define arc_try_new(T) ARC_IMPL_NEW(T, T##_arc_type, arc_try_alloc)
#define arc_new_flex(T, member, n) ARC_IMPL_NEW_FLEX(T, T##_arc_type, member, n, false, arc_alloc)
#define arc_try_new_flex(T, member, n)                                                             \
    ARC_IMPL_NEW_FLEX(T, T##_arc_type, member, n, false, arc_try_alloc)

/* As arc_alloc and arc_new_flex, for an array of plain data that the caller is about to fill: the
 * bytes past type->size may hold anything. A type that lists an array or a buffer is zeroed all the
 * same. */
ARC_API void *arc_alloc_unzeroed(const arc_type *type, size_t size);
ARC_API void *arc_try_alloc_unzeroed(const arc_type *type, size_t size);
#define arc_try_new_flex_unzeroed(T, member, n)                                                    \
    ARC_IMPL_NEW_FLEX(T, T##_arc_type, member, n, true, arc_try_alloc_unzeroed)
#define arc_new_flex_unzeroed(T, member, n)                                                        \
    ARC_IMPL_NEW_FLEX(T, T##_arc_type, member, n, true, arc_alloc_unzeroed)

/* Zeroes type->size bytes of the caller's 8-byte aligned storage and makes them an object with
 * count 1. Only the type's reclaim hook gives the storage back. */
ARC_API void *arc_init(void *memory, const arc_type *type);

/* The first four are inline. All keep the caller out of a tail call, so that reports name it. */
#define arc_alloc(...) arc_impl_alloc(__VA_ARGS__, false, arc_alloc)
#define arc_try_alloc(...) arc_impl_alloc(__VA_ARGS__, false, arc_try_alloc)
#define arc_alloc_unzeroed(...) arc_impl_alloc(__VA_ARGS__, true, arc_alloc_unzeroed)
#define arc_try_alloc_unzeroed(...) arc_impl_alloc(__VA_ARGS__, true, arc_try_alloc_unzeroed)
#define arc_alloc_flex(...) arc_impl_framed(arc_alloc_flex(__VA_ARGS__))
#define arc_try_alloc_flex(...) arc_impl_framed(arc_try_alloc_flex(__VA_ARGS__))
#define arc_init(...) arc_impl_framed(arc_init(__VA_ARGS__))

/* The default reclaim, for a reclaim hook to call on its object, then or later. It leaves storage
 * that was given to arc_init alone. Calling it on a live object is a fault. */
ARC_API void arc_free(void *object);

/* The header of an immortal object with static storage, as a constant initializer:
 *     static const Text empty = {ARC_STATIC(Text)};
 * Counting, observing and publishing never write to it. Fill a writable one with arc_store. */
#define ARC_STATIC(T)                                                                              \
    { &T##_arc_type, ARC_IMPL_SHARED | ARC_IMPL_STUCK, ARC_IMPL_STATIC }

/* ---- Counting ---- */

/* Adds a reference and returns the object. A count that would pass 2^29 sticks instead, and the
 * object is then never freed. */
ARC_API void *arc_retain(const void *object);

/* Consumes a reference. At zero: observers are invalidated, finalize runs, table fields are
 * released in order and depth first, clear runs, and the storage is reclaimed. */
ARC_API void arc_release(const void *object);

/* As arc_retain, but NULL for an object that is dying or waiting to die. It is for a table of plain
 * pointers, such as interned strings, from which each object's finalizer removes it. If threads
 * share the table, it has a lock, and arc_weak_make has been called for each object before it goes
 * in: only then is a last release on another thread sure to be seen. */
ARC_API void *arc_try_retain(const void *object);

/* As arc_retain and arc_release, for a word that may also be an immediate. */
ARC_API void *arc_retain_tagged(const void *word);
ARC_API void arc_release_tagged(const void *word);

/* The same for an object that the caller knows to be shared, or NULL. They update the count without
 * reading it first, which is faster when threads count one object at once. So the object must not
 * be an ARC_STATIC one, although arc_is_shared is true of those. Debug checks both. */
ARC_API void *arc_retain_shared(const void *object);
ARC_API void arc_release_shared(const void *object);

/* Moves the reference out of a variable or slot, given by address, and leaves NULL there. */
ARC_API void *arc_take(void *slot);

#define arc_retain(p) ARC_IMPL_AS(p, arc_impl_retain(p))
#define arc_try_retain(p) ARC_IMPL_AS(p, arc_impl_try_retain(p))
#define arc_release(p) arc_impl_release(p)
#define arc_retain_shared(p) ARC_IMPL_AS(p, arc_impl_retain_shared(p))
#define arc_release_shared(p) arc_impl_release_shared(p)
#define arc_retain_tagged(p) ARC_IMPL_AS(p, arc_impl_retain_tagged((const void *)(p)))
#define arc_release_tagged(p) arc_impl_release_tagged((const void *)(p))
#define arc_take(slot) ARC_IMPL_AS(*(slot), arc_impl_take(slot))

/* Before a pointer variable's declaration: releases it when its scope ends. exit and longjmp do
 * not end scopes. */
#define ARC_AUTO __attribute__((cleanup(arc_impl_release_variable), unused))

/* ---- Storing ---- */

/* Retains `value` (an object, NULL or an immediate; _move consumes it), publishes it unless `owner`
 * is private, stores it in `slot`, and last releases what was there. A NULL owner stands for a
 * global or a plain C container, and publishes. With a private owner, plain assignment of an owned
 * reference to an empty field does as well. */
ARC_API void arc_store_at(const void *owner, void *slot, const void *value);
ARC_API void arc_store_at_move(const void *owner, void *slot, const void *value);

/* The same for a global or a plain C container that only one thread uses: nothing is published. */
ARC_API void arc_store_private(void *slot, const void *value);
ARC_API void arc_store_private_move(void *slot, const void *value);

#define arc_store_private(slot, value) ARC_IMPL_STORE_PRIVATE(slot, value, true)
#define arc_store_private_move(slot, value) ARC_IMPL_STORE_PRIVATE(slot, value, false)
#define arc_store(owner, field, value) ARC_IMPL_STORE_FIELD(owner, field, value, true)
#define arc_store_move(owner, field, value) ARC_IMPL_STORE_FIELD(owner, field, value, false)
#define arc_store_at(owner, slot, value) ARC_IMPL_STORE(owner, slot, value, true)
#define arc_store_at_move(owner, slot, value) ARC_IMPL_STORE(owner, slot, value, false)

/* Breaks cycles: empties the object's strong edges, holding it meanwhile. Immediates and lengths
 * stay as they are. The object is finalized at zero as usual. */
ARC_API void arc_teardown(void *object);

/* ---- Sharing ---- */

/* Makes the object, and all that it reaches by strong, weak and unowned edges, shared. Returns its
 * argument, which may be an immediate, and changes no count. Reaching a stack or region object is
 * a fault. So is having no memory, and nothing has been published then. */
ARC_API void *arc_publish(const void *object);

/* Publishes the object and pins it for good. Returns its argument. Weak references keep working. */
ARC_API void *arc_make_immortal(const void *object);

/* The calling thread takes over a private graph that was moved to it whole, observers included,
 * across synchronization. Counts stay plain. Not needed once the old thread has ended. */
ARC_API void arc_adopt(const void *object);

#define arc_publish(p) ARC_IMPL_AS(p, (ARC_IMPL_CHECK_HANDLE(p), arc_publish((const void *)(p))))
#define arc_make_immortal(p) ARC_IMPL_AS(p, arc_make_immortal(p))

/* ---- Asking ---- (NULL gives 0, NULL or false) */

/* The number of references, or SIZE_MAX for an immortal object or a stuck count. */
ARC_API size_t arc_count(const void *object);
ARC_API const arc_type *arc_type_of(const void *object);

/* Whether the object's type is `type` or has it as a base. */
ARC_API bool arc_is_a(const void *object, const arc_type *type);
ARC_API bool arc_is_shared(const void *object);

/* Whether the count is 1 and the object was never observed, so that nobody else can reach it. */
ARC_API bool arc_is_unique(const void *object);

#define arc_type_of(p) arc_impl_type_of(p)
#define arc_is_unique(p) arc_impl_is_unique(p)

#include <arcrt/inline/alloc.h>
#include <arcrt/inline/count.h>

#endif
