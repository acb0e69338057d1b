/* Observers: references that do not keep their target alive.
 *
 * An arc_weak or arc_unowned is as private as its target: publish the target before copying one to
 * where another thread can read it. The stores below do that, and are safe against concurrent
 * loads and stores of the same slot. */
#ifndef ARCRT_WEAK_H
#define ARCRT_WEAK_H

#include <arcrt/object.h>

/* An observer of `target`; empty for NULL or a dying object. The first one registers the target.
 * No memory for that is a fault, and so is having more than 2^28 - 1 observed objects at once. */
ARC_API arc_weak arc_weak_make(const void *target);
ARC_API arc_unowned arc_unowned_make(const void *target);

/* As arc_weak_make, but returns false in place of those faults, and leaves `*weak` as it was. After
 * true, no call that observes the target needs memory for that. */
ARC_API bool arc_weak_try_make(const void *target, arc_weak *weak);

/* Makes `slot` observe `target`, which is published unless `owner` is private. A NULL owner stands
 * for a global or a plain C container. */
ARC_API void arc_weak_store_at(const void *owner, arc_weak *slot, const void *target);
ARC_API void arc_unowned_store_at(const void *owner, arc_unowned *slot, const void *target);

/* A new strong reference, or NULL if the slot is empty or the target's count has reached zero. */
ARC_API void *arc_weak_load(const arc_weak *slot);

/* The same, but a dead target is a fault, which names `file` (unless NULL) and `line`. The macro
 * arc_unowned_load passes the place of the read. An empty slot gives NULL. */
ARC_API void *arc_unowned_load_from(const arc_unowned *slot, const char *file, int line);
ARC_API void *arc_unowned_load(const arc_unowned *slot);

/* Whether a load would give NULL. For a shared target, false may be out of date at once. */
ARC_API bool arc_weak_expired(const arc_weak *slot);

/* Whether two observers were made from one object, and a hash that agrees. Neither changes when
 * the target dies. */
ARC_API bool arc_weak_equal(arc_weak a, arc_weak b);
ARC_API size_t arc_weak_hash(arc_weak weak);

#include <arcrt/inline/weak.h>

#define arc_weak_make(target) arc_impl_weak_make(target)
#define arc_weak_store_at(owner, slot, target) arc_impl_weak_store(owner, slot, target)
#define arc_weak_load(slot) arc_impl_weak_load(slot)
#define arc_unowned_load(slot) arc_impl_unowned_load(slot, __FILE__, __LINE__)

/* The stores, for a member of `owner`. */
#define arc_weak_store(owner, field, target)                                                       \
    ARC_IMPL_OBSERVE(arc_impl_weak_store, arc_weak, owner, field, target)
#define arc_unowned_store(owner, field, target)                                                    \
    ARC_IMPL_OBSERVE(arc_impl_unowned_store, arc_unowned, owner, field, target)

#endif
