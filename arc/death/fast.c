#include "arc/death/fast.h"

#include "arc/death/free_buffers.h"
#include "arc/death/hooks.h"
#include "arc/death/walk.h"

void arc_kill_by_walk(arc_header *object) {
    uint32_t info = arc_death_at_zero(object);
    if (info & (ARC_IMPL_HOOKS | ARC_IMPL_TABLE | ARC_IMPL_MASK))
        arc_walk(object, NULL);
    else
        arc_death_finish(object);
}

#if !ARC_DEBUG && !ARC_COMPACT

ARC_INLINE bool may_recurse(uintptr_t limit) {
    return ARC_LIKELY(arc_stack_pointer() >= limit);
}

ARC_INLINE void free_small(arc_header *object) {
    arc_block_give_to(object, arc_list_of(object));
}

ARC_NOINLINE void arc_release_any_child(arc_header *child, uintptr_t limit) {
    if (arc_drop(child))
        arc_kill(child, limit);
}

/* Step 3 for one slot. */
ARC_INLINE void release_slot(arc_impl_slot *slot, uintptr_t limit) {
    if (arc_impl_is_object(*slot))
        arc_release_child(arc_impl_take(slot), limit);
}

/* ---- Any object ---- */

ARC_INLINE void release_by_mask(arc_header *object, uint32_t info, uintptr_t limit) {
    for (uint32_t mask = info & ARC_IMPL_MASK; mask; mask &= mask - 1)
        release_slot(arc_impl_masked_slot(object, mask), limit);
}

/* Steps 3 and 4. This takes the fields that are words, arrays of them and buffers of them. */
static void release_by_table(arc_header *object, uintptr_t limit) {
    const arc_type *type = object->type;
    if (ARC_UNLIKELY(arc_may_inherit_fields(type))) {
        arc_release_spans_from(object, 0, limit);
        return;
    }
    bool has_buffers = false;
    for (const arc_field *field = type->fields, *last = field + type->field_count; field < last;
         field++) {
        arc_span span = arc_span_of(object, field);
        if (ARC_UNLIKELY(span.traits.holding != ARC_HOLDS_STRONG)) {
            if (span.traits.holding == ARC_HOLDS_OBSERVER)
                continue;
            size_t index = (size_t)(field - object->type->fields);
            (has_buffers ? arc_release_spans_from : arc_release_members_from)(object, index, limit);
            return;
        }
        has_buffers |= span.traits.place == ARC_IN_BUFFER;
        for (size_t i = 0; i < span.count; i++)
            release_slot(&span.first[i], limit);
    }
    if (has_buffers)
        arc_free_outer_buffers(object);
}

/* What a caller knows of an object beforehand, so that the compiler can drop the other tests. */
typedef enum hooks_known {
    NO_HOOKS,  /* a small object with no hook and no owner */
    ONLY_OWN,  /* a small object with no reclaim hook, whose bases have no hook and no owner */
    ANY_HOOKS, /* anything */
} hooks_known;

/* Steps 2 to 6. Every other function in this file is a special case of this one. */
ARC_INLINE void take_steps(arc_header *object, uint32_t info, uintptr_t limit, hooks_known known) {
    if (known == ONLY_OWN)
        arc_call_level(ARC_HOOK_FINALIZE, object->type, object);
    else if (known == ANY_HOOKS && info & ARC_IMPL_HOOKS)
        arc_call_levels(ARC_HOOK_FINALIZE, object);

    if (info & ARC_IMPL_TABLE)
        release_by_table(object, limit);
    else
        release_by_mask(object, info, limit);

    if (known == ONLY_OWN)
        arc_call_level(ARC_HOOK_CLEAR, object->type, object);
    else if (known == ANY_HOOKS && info & ARC_IMPL_HOOKS)
        arc_call_levels(ARC_HOOK_CLEAR, object);

    if (known == ANY_HOOKS) {
        arc_header *owner = arc_death_finish(object);
        if (owner)
            arc_kill(owner, limit);
        return;
    }
    if (known == ONLY_OWN && ARC_UNLIKELY(arc_number(object) != 1))
        arc_require_unreferenced(object);
    arc_header *owner = known == ONLY_OWN ? object->type->owner : NULL;
    free_small(object);
    if (owner)
        arc_release_child(owner, limit);
}

static ARC_NOINLINE void kill_any(arc_header *object, uintptr_t limit) {
    uint32_t info = arc_death_at_zero(object);
    if (ARC_UNLIKELY(info & ARC_ATTACHMENTS_DUE))
        arc_fire_all_due();
    take_steps(object, info, limit, ANY_HOOKS);
}

/* Step 1 for a small object with no registry entry. */
ARC_INLINE uint32_t begin_small(arc_header *object) {
    return object->info |= ARC_IMPL_DYING;
}

static ARC_NOINLINE void kill_without_hooks(arc_header *object, uintptr_t limit) {
    if (may_recurse(limit))
        take_steps(object, begin_small(object), limit, NO_HOOKS);
    else
        arc_kill_by_walk(object);
}

static ARC_NOINLINE void kill_with_own_hooks(arc_header *object, uintptr_t limit) {
    take_steps(object, begin_small(object), limit, ONLY_OWN);
}

/* True if the type has no reclaim hook, and no base has a hook or an owner. */
ARC_INLINE bool has_only_own_hooks(const arc_type *type) {
    for (const arc_type *level = type->base; level; level = level->base)
        if ((uintptr_t)level->finalize | (uintptr_t)level->clear | (uintptr_t)level->reclaim |
            (uintptr_t)level->owner)
            return false;
    return !type->reclaim;
}

void arc_kill_other(arc_header *object, uintptr_t limit) {
    uint32_t info = object->info;
    if (!may_recurse(limit)) {
        arc_kill_by_walk(object);
    } else if (ARC_LIKELY(info < ARC_IMPL_DYING)) {
        if (!(info & ARC_IMPL_HOOKS))
            kill_without_hooks(object, limit);
        else
            (has_only_own_hooks(object->type) ? kill_with_own_hooks : kill_any)(object, limit);
    } else if (arc_registry_invalidate_private(&info)) {
        /* Once its observers have expired, it is like any other small object. */
        object->info = info | (uint32_t)arc_page_of(object)->inline_class << ARC_IMPL_LIST_SHIFT;
        arc_kill(object, limit);
    } else {
        kill_any(object, limit);
    }
}

/* ---- Plain objects, whose mask is a constant ---- */

typedef void masked_steps(arc_header *object, uint32_t info, uintptr_t limit, uint32_t mask,
                          arc_killer *self);

ARC_INLINE bool has_no_children(const arc_header *object, uint32_t mask) {
    const arc_impl_slot *slots = (const arc_impl_slot *)(object + 1);
    return mask == 3 && !((uintptr_t)slots[0] | (uintptr_t)slots[1]);
}

/* Steps 3 and 6. `self` is the function that this is inlined in. A child is often of its parent's
 * type, and then goes to `inner`, which is one more inlined level, or else straight to `self`. */
ARC_INLINE void take_masked_steps(arc_header *object, uint32_t info, uintptr_t limit, uint32_t mask,
                                  arc_killer *self, masked_steps *inner) {
    arc_impl_slot *slots = (arc_impl_slot *)(object + 1);
#pragma GCC unroll 5
    for (unsigned i = 0; i < 5; i++) {
        arc_header *child = mask >> i & 1 ? slots[i] : NULL;
        if (!child || ARC_UNLIKELY((uintptr_t)child & 7))
            continue;
        slots[i] = NULL;
        uint32_t count = arc_impl_count(child);
        if (arc_impl_in_range(count, 2)) {
            child->count = count - 1;
            continue;
        }
        /* Only a child's death can run a hook that would see this. */
        object->info = info | ARC_IMPL_DYING;
        if (ARC_UNLIKELY(count != 1)) {
            if (!arc_impl_is_immortal(count))
                arc_release_any_child(child, limit);
        } else if (ARC_UNLIKELY(child->info != info)) {
            arc_kill(child, limit);
        } else if (inner) {
            inner(child, info, limit, mask, self);
        } else if (has_no_children(child, mask)) {
            free_small(child);
        } else {
            self(child, limit);
        }
    }
    free_small(object);
}

ARC_INLINE void take_inner_steps(arc_header *object, uint32_t info, uintptr_t limit, uint32_t mask,
                                 arc_killer *self) {
    take_masked_steps(object, info, limit, mask, self, NULL);
}

/* The same for as long as each child survives or has no fields, which needs no call and so no stack
 * frame. `rest` goes on from the first slot that is not NULL. */
ARC_INLINE void take_steps_without_calls(arc_header *object, uintptr_t limit, uint32_t mask,
                                         arc_killer *rest) {
    arc_impl_slot *slots = (arc_impl_slot *)(object + 1);
#pragma GCC unroll 5
    for (unsigned i = 0; i < 5; i++) {
        arc_header *child = mask >> i & 1 ? slots[i] : NULL;
        if (!child || ARC_UNLIKELY((uintptr_t)child & 7))
            continue;
        uint32_t count = arc_impl_count(child);
        if (arc_impl_in_range(count, 2)) {
            child->count = count - 1;
        } else if (count != 1 || child->info & ~ARC_LEAF_INFO ||
                   !arc_block_push(child, arc_list_of(child))) {
            rest(object, limit);
            return;
        }
        if (mask >> i > 1)
            slots[i] = NULL;
    }
    free_small(object);
}

#define DEFINE_KILLER(mask)                                                                        \
    static ARC_NOINLINE void recurse_##mask(arc_header *object, uintptr_t limit) {                 \
        if (may_recurse(limit))                                                                    \
            take_masked_steps(object, object->info, limit, mask, recurse_##mask,                   \
                              __builtin_popcount(mask) <= 2 ? take_inner_steps : NULL);            \
        else                                                                                       \
            arc_kill_by_walk(object);                                                              \
    }                                                                                              \
    static void kill_##mask(arc_header *object, uintptr_t limit) {                                 \
        take_steps_without_calls(object, limit, mask, recurse_##mask);                             \
    }

/* Every mask of one or two fields in the first four words, and those of adjacent fields that come
 * first or after one other word. */
DEFINE_KILLER(1)
DEFINE_KILLER(2)
DEFINE_KILLER(3)
DEFINE_KILLER(4)
DEFINE_KILLER(5)
DEFINE_KILLER(6)
DEFINE_KILLER(7)
DEFINE_KILLER(8)
DEFINE_KILLER(9)
DEFINE_KILLER(10)
DEFINE_KILLER(12)
DEFINE_KILLER(14)
DEFINE_KILLER(24)

#define OTHER kill_without_hooks
arc_killer *const arc_killers_by_mask[ARC_SHORT_MASK + 1] = {
    OTHER, kill_1,  kill_2,  kill_3,  kill_4, kill_5, kill_6, kill_7, kill_8, kill_9, kill_10,
    OTHER, kill_12, OTHER,   kill_14, OTHER,  OTHER,  OTHER,  OTHER,  OTHER,  OTHER,  OTHER,
    OTHER, OTHER,   kill_24, OTHER,   OTHER,  OTHER,  OTHER,  OTHER,  OTHER,  OTHER};

#endif
