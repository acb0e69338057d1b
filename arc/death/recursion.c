/* Where a death starts, and the steps of death.h by plain recursion.
 *
 * Processors predict recursion far better than a loop that finds its way back through memory, so
 * the top levels of a graph die here. What lies deeper is handed to walk.c. */
#include "arc/base/compact.h"
#include "arc/base/registry_seam.h"
#include "arc/death/death.h"
#include "arc/death/defer.h"
#include "arc/death/hooks.h"
#include "arc/death/values.h"
#include "arc/death/walk.h"
#include "arc/heap/heap.h"
#include "arc/object/count.h"
#include "arc/type/buffers.h"

/* A death may recurse PLAIN_LEVELS deep through plain objects, whose frames are small, and LEVELS
 * deep from the first other one. It may not recurse inside more than RECURSING_CLEARS clear hooks,
 * each of which may have done so already. Debug never recurses, so that the stacks that it records
 * reach the program's frames. */
enum {
    PLAIN_LEVELS = 128,
    LEVELS = 32,
    RECURSING_CLEARS = 4
};

#define FIRST_TWO 3U /* the mask of the first two words */
#define FIRST_FOUR 15U

/* A *box* has a word or two of data and no edge, and is the commonest temporary. With its list a
 * constant, the next allocation need not wait for the processor to read that from the info. */
#define BOX_SIZE 32U

/* `room` is how many more levels may recurse. */
typedef void destroyer(arc_header *object, unsigned room);
static destroyer destroy_plain, destroy_observed, destroy_other, destroy_any;

/* One byte of a dying object's info. Reading it again is cheaper than keeping it across calls. */
ARC_INLINE uint8_t info_byte(const arc_header *object, unsigned shift) {
    return ((const uint8_t *)&object->info)[shift / 8];
}

/* An object that was made by 1.0's inline code, or had a registry entry, does not name its list. */
ARC_INLINE void free_small(arc_header *object) {
    size_t list = info_byte(object, ARC_IMPL_LIST_SHIFT);
    if (ARC_UNLIKELY(!list))
        list = arc_page_of(object)->inline_class;
    arc_block_give_to(object, list);
}

/* Whether a plain object has nothing to release, if a test or two can show that. */
ARC_INLINE bool is_leaf(const arc_header *object, uint32_t info) {
    const arc_impl_slot *slot = (const arc_impl_slot *)(object + 1);
    uintptr_t held = info & ARC_IMPL_MASK;
    if (ARC_LIKELY(held == FIRST_TWO))
        held = (uintptr_t)slot[0] | (uintptr_t)slot[1];
    return !held;
}

/* Chooses the way for an object whose last reference has gone. A leaf is worth looking for only
 * where that saves a call. */
ARC_INLINE void destroy(arc_header *object, unsigned room, destroyer *plain) {
    uint32_t info = object->info;
    if (ARC_LIKELY(!(info & ~ARC_PLAIN_INFO))) {
        if (plain == destroy_plain && is_leaf(object, info))
            free_small(object);
        else
            plain(object, room);
    } else if (ARC_COMPACT) {
        destroy_any(object, room);
    } else if (info & ARC_IMPL_OBSERVED) {
        destroy_observed(object, room);
    } else {
        destroy_other(object, room);
    }
}

static ARC_NOINLINE void release_child(arc_header *child, unsigned room) {
    if (arc_drop(child))
        destroy(child, room, destroy_plain);
}

/* Step 3 for one slot. */
ARC_INLINE void release_slot(arc_impl_slot *slot, unsigned room, destroyer *plain) {
    if (ARC_UNLIKELY(!*slot) || ARC_UNLIKELY((uintptr_t)*slot & 7))
        return;
    arc_header *child = arc_impl_take(slot);
    uint32_t count = arc_impl_count(child);
    if (ARC_LIKELY(count == 1))
        destroy(child, room, plain);
    else if (ARC_LIKELY(arc_impl_in_range(count, 2)))
        child->count = count - 1;
    else if (!arc_impl_is_immortal(count))
        release_child(child, room);
}

/* Step 3 by the mask. The first four words are tested by name, so that the processor can load them
 * before it has the info. */
ARC_INLINE void release_mask(arc_header *object, unsigned room, destroyer *plain) {
    arc_impl_slot *slot = (arc_impl_slot *)(object + 1);
    if (ARC_LIKELY(info_byte(object, 0) & 1))
        release_slot(slot, room, plain);
    if (ARC_LIKELY(info_byte(object, 0) & 2))
        release_slot(slot + 1, room, plain);
    if (ARC_LIKELY(!(object->info & ARC_IMPL_MASK & ~FIRST_TWO)))
        return;
    if (info_byte(object, 0) & 4)
        release_slot(slot + 2, room, destroy_plain);
    if (info_byte(object, 0) & 8)
        release_slot(slot + 3, room, destroy_plain);
    for (uint32_t rest = object->info & ARC_IMPL_MASK & ~FIRST_FOUR; ARC_UNLIKELY(rest);
         rest &= rest - 1)
        release_slot(arc_impl_masked_slot(object, rest), room, destroy_plain);
}

/* Steps 3 and 4 by the table. An inherited one is left to values.c, and so is any other from its
 * first compound span on. */
ARC_INLINE void release_table(arc_header *object, unsigned room) {
    const arc_type *type = object->type;
    if (ARC_UNLIKELY(arc_may_inherit_fields(type))) {
        arc_release_spans_from(object, 0, room / 2); /* its frames are twice as large */
        return;
    }
    bool has_buffers = false;
    for (size_t index = 0; index < type->field_count; index++) {
        arc_span span = arc_span_of(object, &type->fields[index]);
        if (ARC_UNLIKELY(arc_span_is_compound(span))) {
            if (has_buffers)
                arc_release_spans_from(object, index, room);
            else
                arc_release_members_from(object, index, room);
            return;
        }
        for (size_t i = 0; i < arc_strong_count(span); i++)
            release_slot(&span.first[i], room, destroy_plain);
        has_buffers |= span.traits.place == ARC_IN_BUFFER;
    }
    if (has_buffers)
        arc_free_outer_buffers(object);
}

/* Steps 5 and 6. */
static ARC_NOINLINE void clear_and_finish(arc_header *object, unsigned room) {
    arc_call_hooks(ARC_HOOK_CLEAR, object);
    arc_header *owner = arc_death_finish(object);
    if (owner)
        destroy_any(owner, room);
}

ARC_INLINE bool clears_or_reclaims(const arc_type *level) {
    return (uintptr_t)level->clear | (uintptr_t)level->reclaim;
}

ARC_INLINE bool any_level_clears_or_reclaims(const arc_type *type) {
    while (type && !clears_or_reclaims(type))
        type = type->base;
    return type;
}

/* Step 6 for a small object with no reclaim hook. */
ARC_INLINE void finish_small(arc_header *object, arc_header *owner, unsigned room) {
    if (ARC_UNLIKELY(arc_number(object) != 1))
        arc_require_unreferenced(object);
    free_small(object);
    if (owner && ARC_UNLIKELY(arc_drop(owner)))
        destroy_any(owner, room);
}

/* Every step, for any object. The common ones, with a finalizer, an array or a buffer, make no call
 * but to their hook. */
static ARC_NOINLINE void destroy_any(arc_header *object, unsigned room) {
    uint32_t info = object->info;
    if (ARC_LIKELY(info < ARC_IMPL_DYING && !ARC_DEBUG && arc_number(object) == 1 && room &&
                   !ARC_COMPACT))
        object->info = info |= ARC_IMPL_DYING;
    else if ((info = arc_death_at_zero(object)) & ARC_TIES_DUE)
        room = 0;
    if (ARC_DEBUG && !(info & (ARC_IMPL_HOOKS | ARC_IMPL_TABLE | ARC_IMPL_MASK | ARC_TIES_DUE))) {
        arc_death_finish(object); /* a leaf, which needs no walk */
        return;
    }
    if (room == 0 || ARC_COMPACT) {
        arc_walk(object);
        return;
    }
    room = (unsigned)arc_min(room, LEVELS) - 1;
    if (info & ARC_IMPL_HOOKS)
        arc_call_hooks(ARC_HOOK_FINALIZE, object);
    if (info & ARC_IMPL_TABLE)
        release_table(object, room);
    else
        release_mask(object, room, destroy_plain);
    if (ARC_LIKELY(!(info & (ARC_IMPL_STORAGE | ARC_IMPL_HOOKS))))
        free_small(object);
    else if (!(info & ARC_IMPL_STORAGE) && !any_level_clears_or_reclaims(object->type))
        finish_small(object, arc_type_owner(object->type), room);
    else
        clear_and_finish(object, room);
}

/* As those of a C++ class are, and many of a C type. */
ARC_INLINE bool bases_are_bare(const arc_type *type) {
    for (const arc_type *level = type->base; ARC_UNLIKELY(level); level = level->base)
        if ((uintptr_t)level->finalize | (uintptr_t)level->clear | (uintptr_t)level->reclaim |
            (uintptr_t)level->owner)
            return false;
    return true;
}

/* A small object with a mask, whose type has at most a finalizer and an owner, and whose bases have
 * neither. */
static ARC_NOINLINE void destroy_simple(arc_header *object, unsigned room) {
    object->info |= ARC_IMPL_DYING;
    if (object->type->finalize)
        object->type->finalize(object);
    release_mask(object, room, destroy_plain);
    finish_small(object, object->type->owner, room);
}

/* Chooses the way for an object that is neither plain nor observed. While deaths wait, a hook may
 * have to be kept from a catcher. */
static ARC_NOINLINE void destroy_other(arc_header *object, unsigned room) {
    const arc_type *type = object->type;
    if ((object->info & ~ARC_PLAIN_INFO) == ARC_IMPL_HOOKS && ARC_LIKELY(bases_are_bare(type)) &&
        ARC_LIKELY(!clears_or_reclaims(type)) && ARC_LIKELY(room) &&
        ARC_LIKELY(!arc_impl_self()->waiting))
        destroy_simple(object, (unsigned)arc_min(room, LEVELS) - 1);
    else
        destroy_any(object, room);
}

/* A plain object has only its fields to release and its block to free. */
ARC_INLINE void destroy_level(arc_header *object, unsigned room, destroyer *plain) {
    object->info |= ARC_IMPL_DYING;
    release_mask(object, room, plain);
    free_small(object);
}

ARC_INLINE void destroy_inlined(arc_header *object, unsigned room) {
    destroy_level(object, room, destroy_plain);
}

/* Two levels to a call. */
static ARC_NOINLINE void destroy_plain(arc_header *object, unsigned room) {
    if (ARC_UNLIKELY(room < 2)) {
        destroy_any(object, 0);
        return;
    }
    destroy_level(object, room - 2, destroy_inlined);
}

/* A private object that is observed but otherwise plain becomes so once its observers are
 * invalidated. */
static ARC_NOINLINE void destroy_observed(arc_header *object, unsigned room) {
    uint32_t info = object->info;
    if (ARC_UNLIKELY(room == 0 || !arc_registry_invalidate_private(&info))) {
        destroy_any(object, room);
        return;
    }
    object->info = info | (uint32_t)arc_page_of(object)->inline_class << ARC_IMPL_LIST_SHIFT;
    if (ARC_UNLIKELY(info & ~ARC_PLAIN_INFO))
        destroy_other(object, room);
    else
        destroy_level(object, room - 1, destroy_inlined);
}

void arc_release_child(arc_header *child, unsigned room) {
    release_child(child, room);
}

static ARC_NOINLINE void destroy_or_defer(arc_header *object) {
    if (ARC_UNLIKELY(arc_impl_count(object) == ARC_IMPL_SHARED))
        arc_restore_count(object);
    if (ARC_UNLIKELY(arc_impl_self()->waiting) && arc_defer(object))
        return;
    if (ARC_DEBUG)
        destroy_any(object, 0);
    else
        destroy(object, arc_here()->open_clears > RECURSING_CLEARS ? 0 : PLAIN_LEVELS,
                destroy_plain);
}

static ARC_NOINLINE void tick_and_destroy(arc_header *object) {
    arc_heap_tick_slow();
    destroy_or_defer(object);
}

/* Whether nothing stands between this death and recursion to the full depth. */
ARC_INLINE bool may_recurse_at_once(const arc_header *object) {
    arc_near_state *thread = arc_near_thread();
    return ARC_LIKELY(arc_impl_count(object) != ARC_IMPL_SHARED) &&
           ARC_LIKELY(!((uintptr_t)thread->context | thread->own.open_clears));
}

void arc_impl_destroy(const void *pointer) {
    ARC_ENTRY();
    arc_header *object = arc_impl_header(pointer);
    ARC_DEBUG_CALL(touch(object, "release"));
    if (ARC_UNLIKELY(arc_heap_tick()))
        tick_and_destroy(object);
    else if (ARC_DEBUG || ARC_UNLIKELY(arc_impl_self()->waiting))
        destroy_or_defer(object); /* NOLINT(bugprone-branch-clone): the order is for speed */
    else if (ARC_LIKELY(object->info == arc_impl_list_bits(BOX_SIZE)))
        arc_block_give_to(object, BOX_SIZE / ARC_IMPL_GRAIN);
    else if (ARC_LIKELY(!(object->info & ~ARC_PLAIN_INFO)) && is_leaf(object, object->info))
        free_small(object);
    else if (may_recurse_at_once(object))
        destroy(object, PLAIN_LEVELS, destroy_plain);
    else
        destroy_or_defer(object);
}
