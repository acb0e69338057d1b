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
#include "arc/object/buffers.h"
#include "arc/object/count.h"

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
#define LOOK_AHEAD 4096 /* bytes */

/* `room` is how many more levels may recurse. */
typedef void destroyer(arc_header *object, unsigned room);
static destroyer destroy;

/* Whether a plain object has nothing to release, if a test or two can show that. */
ARC_INLINE bool is_plain_leaf(const arc_header *object) {
    const arc_impl_slot *slot = (const arc_impl_slot *)(object + 1);
    uint32_t info = object->info & ~(ARC_IMPL_OBSERVES | ARC_IMPL_LONGER);
    return info == FIRST_TWO ? !((uintptr_t)slot[0] | (uintptr_t)slot[1]) : info == 0;
}

static ARC_NOINLINE void release_child(arc_header *child, unsigned room) {
    if (arc_drop(child))
        destroy(child, room);
}

/* Step 3 for one slot. */
ARC_INLINE void release_slot(arc_impl_slot *slot, unsigned room, destroyer *next) {
    if (ARC_UNLIKELY(!*slot) || ARC_UNLIKELY((uintptr_t)*slot & 7))
        return;
    arc_header *child = arc_impl_take(slot);
    uint32_t count = arc_impl_count(child);
    if (ARC_LIKELY(count == 1)) {
        if (is_plain_leaf(child))
            arc_block_give(child);
        else
            next(child, room);
    } else if (ARC_LIKELY(arc_impl_in_range(count, 2))) {
        child->count = count - 1;
    } else if (!arc_impl_is_immortal(count)) {
        release_child(child, room);
    }
}

/* Step 3 by the mask. The first four words are tested by name, so that the processor can load them
 * before it has the info. */
ARC_INLINE void release_mask(arc_header *object, uint32_t info, unsigned room, destroyer *next) {
    arc_impl_slot *slot = (arc_impl_slot *)(object + 1);
    if (ARC_LIKELY(info & 1))
        release_slot(slot, room, next);
    if (ARC_LIKELY(info & 2))
        release_slot(slot + 1, room, next);
    if (ARC_LIKELY(!(info & ARC_IMPL_MASK & ~FIRST_TWO)))
        return;
    if (info & 4)
        release_slot(slot + 2, room, destroy);
    if (info & 8)
        release_slot(slot + 3, room, destroy);
    for (info &= ARC_IMPL_MASK & ~FIRST_FOUR; ARC_UNLIKELY(info); info &= info - 1)
        release_slot(arc_impl_masked_slot(object, info), room, destroy);
}

/* Steps 3 and 4 by the table. From its first compound span on, that is left to values.c. */
ARC_INLINE void release_table(arc_header *object, unsigned room) {
    bool has_buffers = false;
    ARC_EACH_SPAN (span, object, object->type) {
        if (ARC_UNLIKELY(arc_span_is_compound(span))) {
            arc_release_spans_from(object, span_index, room);
            return;
        }
        for (size_t i = 0; i < arc_strong_count(span); i++)
            release_slot(&span.first[i], room, destroy);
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
        destroy(owner, room);
}

/* Whether steps 5 and 6 are only the freeing of a block, though the type has a finalizer. */
ARC_INLINE bool only_finalizes(const arc_type *type) {
    for (; type; type = type->base)
        if ((uintptr_t)type->clear | (uintptr_t)type->reclaim | (uintptr_t)type->owner)
            return false;
    return true;
}

/* Every step, for any object. The common ones, with a finalizer, an array or a buffer, make no call
 * but to their hook. */
static ARC_NOINLINE void destroy_any(arc_header *object, unsigned room) {
    uint32_t info = object->info;
    if (ARC_LIKELY(info < ARC_IMPL_DYING && !ARC_DEBUG && arc_number(object) == 1))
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
        release_mask(object, info, room, destroy);
    if (ARC_LIKELY(!(info & ARC_IMPL_STORAGE)) &&
        (!(info & ARC_IMPL_HOOKS) || (only_finalizes(object->type) && arc_number(object) == 1)))
        arc_block_give(object);
    else
        clear_and_finish(object, room);
}

/* A plain object has only its fields to release and its block to free. One that is observed but
 * otherwise plain becomes so once its observers are invalidated. */
ARC_INLINE void destroy_level(arc_header *object, unsigned room, destroyer *next) {
    uint32_t info = object->info;
    if (info & ~ARC_PLAIN_INFO && arc_registry_invalidate_private(&info))
        object->info = info;
    if (ARC_UNLIKELY(info & ~ARC_PLAIN_INFO || room == 0)) {
        destroy_any(object, room);
        return;
    }
    /* A large graph mostly lies in memory in the order that it dies in, but too roughly for the
     * processor's own prefetcher. */
    __builtin_prefetch((char *)object + LOOK_AHEAD, 1);
    object->info = info | ARC_IMPL_DYING;
    release_mask(object, info, room - 1, next);
    arc_block_give(object);
}

ARC_INLINE void destroy_inlined(arc_header *object, unsigned room) {
    destroy_level(object, room, destroy);
}

/* Two levels to a call. */
static ARC_NOINLINE void destroy(arc_header *object, unsigned room) {
    destroy_level(object, room, destroy_inlined);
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
        destroy(object, arc_here()->open_clears > RECURSING_CLEARS ? 0 : PLAIN_LEVELS);
}

static ARC_NOINLINE void tick_and_destroy(arc_header *object) {
    arc_heap_tick_slow();
    destroy_or_defer(object);
}

void arc_impl_destroy(const void *pointer) {
    ARC_ENTRY();
    arc_header *object = arc_impl_header(pointer);
    ARC_DEBUG_CALL(touch(object, "release"));
    if (ARC_UNLIKELY(arc_heap_tick()))
        tick_and_destroy(object);
    else if (ARC_LIKELY(is_plain_leaf(object) && !arc_impl_self()->waiting))
        arc_block_give_alone(object);
    else
        destroy_or_defer(object);
}
