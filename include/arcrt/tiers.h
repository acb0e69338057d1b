/* Cheaper storage for objects that a compiler has proved more about: the stack, regions, and the
 * storage of a last reference. The same retains, releases and stores work on each.
 *
 * Stack and region objects belong to the thread that made them. They cannot be published or born
 * shared, and never wait in a defer scope: one that ends while still referenced first drains the
 * thread's pending deaths. */
#ifndef ARCRT_TIERS_H
#define ARCRT_TIERS_H

#include <arcrt/object.h>

/* ---- The stack ---- */

/* Makes an object in 8-byte aligned frame memory. The frame holds its one count, and gives it up
 * with arc_local_end. Another reference that is left then is a fault. */
ARC_API void *arc_local_begin(void *memory, const arc_type *type);
ARC_API void arc_local_end(void *object);

/* Declares `T *name`, a borrowed pointer to a zeroed T in this frame that dies at scope exit. */
#define ARC_LOCAL(T, name)                                                                         \
    T arc_impl_memory_##name __attribute__((aligned(16)));                                         \
    void *const arc_impl_guard_##name __attribute__((cleanup(arc_impl_local_end))) =               \
        arc_impl_local_begin(&arc_impl_memory_##name, &T##_arc_type, sizeof(T));                   \
    T *name __attribute__((unused)) = (T *)arc_impl_guard_##name

/* ---- Regions ---- */

typedef struct arc_region arc_region;

/* The promise that no strong edge leaves the region, except to an immortal. Ending it then only
 * invalidates observers and returns the memory. Debug checks the promise. */
#define ARC_REGION_CLOSED 0x1U

/* `flags` is 0 or ARC_REGION_CLOSED. Regions nest, and a thread must end those that it begins. */
ARC_API arc_region *arc_region_begin(unsigned flags);

/* A zeroed private object of type->size bytes, with count 1, that lives until the region ends
 * whatever its count. A type with finalize or reclaim is a fault; in a closed region, so is one
 * with a buffer, clear or an owner. */
ARC_API void *arc_region_alloc(arc_region *region, const arc_type *type);
#define arc_region_alloc(...) arc_impl_framed(arc_region_alloc(__VA_ARGS__))
#define arc_region_new(region, T) ((T *)arc_impl_region_alloc(region, &T##_arc_type, sizeof(T)))

/* Ends the regions begun inside this one, and then this one. Its objects die together, cycles too:
 * observers are invalidated and edges that leave are released. Every reference from outside must
 * have been released, those that arc_region_new returned included. One that is left is a fault,
 * which for a closed region only Debug finds. The owners of their types are released last, so an
 * owner's references count as from outside, and an owner inside the region is a fault. An
 * owner in this region may have instances on the heap that only the region holds: they die first.
 * A hook that runs meanwhile may end other regions, outer ones included. */
ARC_API void arc_region_end(arc_region *region);

/* An owned heap copy of `object` and of all that it reaches by strong edges without leaving the
 * region, in constant stack. Sharing and cycles are kept, and an observer of a copied object
 * observes the copy. Any other edge keeps its target, which is retained if the edge is strong; so
 * is an `object` that is not in the region. Buffers are copied with their spare room, and members
 * that no table lists bit for bit. A type with traverse or clear, a buffer that free_buffer frees,
 * and a type whose owner is in the region are faults. So is having no memory, and nothing has
 * changed then. */
ARC_API void *arc_region_copy_out(arc_region *region, const void *object);
#define arc_region_copy_out(region, p)                                                             \
    ARC_IMPL_AS(p, arc_impl_framed(arc_region_copy_out(region, (const void *)(p))))

/* ---- Reuse ---- */

/* The storage of a dead object, or empty (all zero bits). Consume it exactly once. */
typedef struct arc_reuse {
    void *storage;
} arc_reuse;

/* Consumes a reference. If that ends a heap object with no reclaim hook, outside a defer scope, the
 * token holds its storage. */
ARC_API arc_reuse arc_release_for_reuse(const void *object);

/* As arc_alloc, in the token's storage if it fits: `size` is at most the old type's size, and
 * rounds up to the same multiple of 16. */
ARC_API void *arc_alloc_reusing(const arc_type *type, size_t size, arc_reuse token);
ARC_API void arc_reuse_discard(arc_reuse token);

#define arc_release_for_reuse(p) arc_impl_release_for_reuse(p)
#define arc_alloc_reusing(...) arc_impl_framed(arc_alloc_reusing(__VA_ARGS__))
#define arc_new_reusing(T, token) ((T *)arc_impl_alloc_reusing(&T##_arc_type, sizeof(T), token))

/* Consumes a unique heap object and returns it, perhaps moved, with room for `n` elements in its
 * flexible array. New elements are zero. If the array is in the table and longer than `n`, its
 * length becomes `n` and the dropped elements are released. Any other object is a fault. */
ARC_API void *arc_resize_flex_move(void *object, size_t offset, size_t element_size, size_t n);
#define arc_resize_move(p, member, n) ARC_IMPL_RESIZE(arc_resize_flex_move, p, member, n)

/* The same, but for no memory it returns NULL, and the caller still owns the object as it was. */
ARC_API void *arc_try_resize_flex_move(void *object, size_t offset, size_t element_size, size_t n);
#define arc_try_resize_move(p, member, n) ARC_IMPL_RESIZE(arc_try_resize_flex_move, p, member, n)

#include <arcrt/inline/tiers.h>

#endif
