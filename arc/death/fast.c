#include "arc/death/fast.h"

#include "arc/death/free_buffers.h"
#include "arc/death/hooks.h"
#include "arc/death/walk.h"
#include "arc/heap/buffer.h"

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

ARC_NOINLINE void arc_kill_by_call(arc_header *object, uintptr_t limit) {
    arc_kill(object, limit);
}

ARC_NOINLINE void arc_release_any_child(arc_header *child, uintptr_t limit) {
    if (!arc_impl_is_immortal(arc_impl_count(child)) && arc_drop(child))
        arc_kill_by_call(child, limit);
}

/* Step 3 for one slot. */
ARC_INLINE void release_slot(arc_impl_slot *slot, uintptr_t limit) {
    if (arc_impl_is_object(*slot))
        arc_release_child(arc_impl_take(slot), limit);
}

enum {
    LONGEST_DIRECT_RUN = 12 /* longer ones repay the plan of fast_values.c */
};

/* Steps 3 and 4. This takes the fields that are words, arrays of them and buffers of them. */
static ARC_NOINLINE void release_by_spans(arc_header *object, uintptr_t limit) {
    const arc_type *type = object->type;
    if (ARC_UNLIKELY(arc_may_inherit_fields(type))) {
        arc_release_spans_from(object, 0, limit);
        return;
    }
    if (ARC_UNLIKELY(!type->fields))
        return;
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

/* The same, sooner, for a type whose one field may be a short run of tagged words. */
static ARC_NOINLINE void release_tagged_run(arc_header *object, uintptr_t limit) {
    const arc_field *field = object->type->fields;
    arc_tagged_run run;
    if (object->type->free_buffer || !arc_tagged_run_of(object, field, &run) ||
        run.count > LONGEST_DIRECT_RUN) {
        release_by_spans(object, limit);
        return;
    }
    for (; run.count > 0; run.count--, run.value += run.stride) {
        arc_impl_slot *word = arc_tagged_word(&run);
        if (word)
            release_slot(word, limit);
    }
    if (arc_embeds_buffer(field)) {
        arc_set_length(object, field, 0);
        arc_free_field_block(arc_impl_take(arc_member(object, field->offset)));
    }
}

/* Steps 3 and 4. A single tagged word needs no stack frame. */
static ARC_NOINLINE void release_by_table(arc_header *object, uintptr_t limit) {
    const arc_type *type = object->type;
    arc_tagged_run run;
    bool is_alone = type->field_count == 1 && !type->base;
    if (is_alone && arc_embeds_one(type->fields) && arc_tagged_run_of(object, type->fields, &run)) {
        arc_impl_slot *word = arc_tagged_word(&run);
        if (word)
            release_slot(word, limit);
    } else if (is_alone && arc_embeds_many(type->fields)) {
        release_tagged_run(object, limit);
    } else {
        release_by_spans(object, limit);
    }
}

void arc_empty_by_recursion(arc_header *const *objects, size_t count, uintptr_t limit) {
    for (arc_header *const *end = objects + count; objects != end; objects++) {
        arc_header *object = *objects;
        uint32_t info = object->info;
        if (info & ARC_IMPL_TABLE)
            release_by_table(object, limit);
        else if (ARC_UNLIKELY(info & ARC_IMPL_MASK))
            for (uint32_t mask = info & ARC_IMPL_MASK; mask; mask &= mask - 1)
                release_slot(arc_impl_masked_slot(object, mask), limit);
        if (ARC_LIKELY(info & ARC_IMPL_HOOKS))
            arc_call_levels(ARC_HOOK_CLEAR, object);
    }
}

/* ---- The steps ---- */

/* What is known of an object beforehand. Each function below passes a constant, and the compiler
 * drops the tests that it settles. */
typedef enum hooks_known {
    NO_HOOKS,  /* it is small, with no registry entry, no hook and no owner */
    OWN_HOOKS, /* the same, but its own level may have an owner, a finalize and a clear hook */
    ANY_HOOKS
} hooks_known;

#define ANY_FIELDS UINT32_MAX

/* An arc_killer that is told which words hold the object's first two strong fields. */
typedef void told_killer(arc_header *object, uintptr_t limit, size_t first, size_t second);

typedef struct known_facts {
    hooks_known hooks;
    uint32_t fields;   /* how many bits its mask has: 0, 1, 2 or ANY_FIELDS */
    told_killer *self; /* the function that has these facts, or NULL */
    size_t words[2];   /* which bits those are; the only facts that are not constants */
} known_facts;

ARC_INLINE void kill_known(arc_header *object, uintptr_t limit, known_facts known) {
    known.self(object, limit, known.words[0], known.words[1]);
}

/* Steps 2 to 6, for an object whose info was `info` before step 1. */
typedef void stepper(arc_header *object, uint32_t info, uintptr_t limit, known_facts known);

ARC_INLINE void call_known_hooks(arc_hook hook, arc_header *object, known_facts known) {
    if (known.hooks == OWN_HOOKS)
        arc_call_level(hook, object->type, object);
    else if (known.hooks == ANY_HOOKS && object->info & ARC_IMPL_HOOKS)
        arc_call_levels(hook, object);
}

/* A chain of owners takes stack too, even if they have no fields. */
static ARC_NOINLINE void release_owner(arc_header *owner, uintptr_t limit) {
    if (may_recurse(limit))
        arc_release_any_child(owner, limit);
    else if (arc_drop(owner))
        arc_kill_by_walk(owner);
}

/* Step 6. */
ARC_INLINE void finish_known(arc_header *object, uintptr_t limit, known_facts known) {
    if (known.hooks == ANY_HOOKS) {
        arc_header *owner = arc_death_finish(object);
        if (owner)
            arc_kill_by_call(owner, limit);
        return;
    }
    if (known.hooks != NO_HOOKS && ARC_UNLIKELY(arc_impl_count(object) & (ARC_IMPL_NUMBER - 1)))
        arc_require_unreferenced(object);
    arc_header *owner = known.hooks != NO_HOOKS ? object->type->owner : NULL;
    arc_free_small(object);
    if (!owner)
        return;
    uint32_t count = arc_impl_count(owner);
    if (ARC_LIKELY(arc_impl_in_range(count, 2)))
        owner->count = count - 1;
    else if (!arc_impl_is_immortal(count))
        release_owner(owner, limit);
}

ARC_INLINE arc_impl_slot *known_slot(arc_header *object, known_facts known, size_t number) {
    return (arc_impl_slot *)(object + 1) + known.words[number];
}

ARC_INLINE bool has_no_children(arc_header *object, known_facts known) {
    return known.hooks == NO_HOOKS && known.fields == 2 &&
           !((uintptr_t)*known_slot(object, known, 0) | (uintptr_t)*known_slot(object, known, 1));
}

/* Step 3 for one slot of a mask. A child is often of its parent's type, and then goes to `inner`,
 * which is one more inlined level, or else straight to the same function. */
ARC_INLINE void release_masked_slot(arc_header *object, arc_impl_slot *slot, uint32_t info,
                                    uintptr_t limit, known_facts known, stepper *inner) {
    arc_header *child = *slot;
    if (!child || ARC_UNLIKELY((uintptr_t)child & 7))
        return;
    *slot = NULL;
    uint32_t count = __atomic_load_n(&child->count, __ATOMIC_ACQUIRE);
    if (count != 1 && ARC_LIKELY(arc_impl_in_range(count, 2))) {
        child->count = count - 1;
        return;
    }
    /* With no hook of its own, only a child's death can run code that would see the mark. */
    if (known.hooks == NO_HOOKS)
        object->info |= ARC_IMPL_DYING;
    /* The parent's info says that it is not observed, so an equal one shows a last reference even
     * if the count is shared (see arc_is_last_shared), unless the child is of a C++ class. */
    bool same_hooks = known.self && (known.hooks == NO_HOOKS || child->type == object->type);
    if (count != 1 && (!same_hooks || count != ARC_IMPL_SHARED + 1 || arc_info(child) != info)) {
        arc_release_any_child(child, limit);
    } else if (ARC_UNLIKELY(!same_hooks) || ARC_UNLIKELY(child->info != info)) {
        arc_kill_by_call(child, limit);
    } else if (inner) {
        inner(child, info, limit, known);
    } else if (has_no_children(child, known)) {
        finish_known(child, limit, known);
    } else {
        kill_known(child, limit, known);
    }
}

/* Every way through this file is a special case of this one. */
ARC_INLINE void take_steps(arc_header *object, uint32_t info, uintptr_t limit, known_facts known,
                           stepper *inner) {
    if (known.hooks == OWN_HOOKS ||
        (known.hooks == NO_HOOKS && known.fields == ANY_FIELDS && info & ARC_IMPL_TABLE))
        object->info = info | ARC_IMPL_DYING;
    call_known_hooks(ARC_HOOK_FINALIZE, object, known);

    if (known.fields == ANY_FIELDS && object->info & ARC_IMPL_TABLE) {
        release_by_table(object, limit);
    } else if (known.fields == ANY_FIELDS) {
        for (uint32_t mask = info & ARC_IMPL_MASK; mask; mask &= mask - 1)
            release_masked_slot(object, arc_impl_masked_slot(object, mask), info, limit, known,
                                NULL);
    } else {
#pragma GCC unroll 2
        for (uint32_t i = 0; i < known.fields; i++)
            release_masked_slot(object, known_slot(object, known, i), info, limit, known, inner);
    }

    call_known_hooks(ARC_HOOK_CLEAR, object, known);
    finish_known(object, limit, known);
}

ARC_INLINE void take_inner_steps(arc_header *object, uint32_t info, uintptr_t limit,
                                 known_facts known) {
    take_steps(object, info, limit, known, NULL);
}

/* The same for a plain object, for as long as each child survives or has no fields. That needs no
 * call, and so no stack frame. `known.self` goes on from the first slot that is not NULL. */
ARC_INLINE void take_steps_without_calls(arc_header *object, uintptr_t limit, known_facts known) {
#pragma GCC unroll 2
    for (uint32_t i = 0; i < known.fields; i++) {
        arc_impl_slot *slot = known_slot(object, known, i);
        arc_header *child = *slot;
        if (!child || ARC_UNLIKELY((uintptr_t)child & 7))
            continue;
        uint32_t count = arc_impl_count(child);
        if (arc_impl_in_range(count, 2)) {
            child->count = count - 1;
        } else if (count != 1 || child->info & ~ARC_LEAF_INFO ||
                   !arc_block_push(arc_near_thread(), child, arc_list_of(child))) {
            kill_known(object, limit, known);
            return;
        }
        if (i + 1 < known.fields)
            *slot = NULL;
    }
    arc_free_small(object);
}

/* ---- The special cases ---- */

#define DEFINE_KILLER(name, hooks, fields)                                                         \
    static ARC_NOINLINE void name(arc_header *object, uintptr_t limit, size_t first,               \
                                  size_t second) {                                                 \
        known_facts known = {                                                                      \
            hooks,                                                                                 \
            fields,                                                                                \
            name,                                                                                  \
            {(fields) == 1 || (fields) == 2 ? first : 0, (fields) == 2 ? second : 0}};             \
        if (!(fields) || may_recurse(limit))                                                       \
            take_steps(object, object->info, limit, known,                                         \
                       (hooks) == NO_HOOKS && (fields) <= 2 ? take_inner_steps : NULL);            \
        else                                                                                       \
            arc_kill_by_walk(object);                                                              \
    }

/* There is a function for each number of strong fields up to two, and one for the rest. */
DEFINE_KILLER(recurse_1, NO_HOOKS, 1)
DEFINE_KILLER(recurse_2, NO_HOOKS, 2)
DEFINE_KILLER(recurse_rest, NO_HOOKS, ANY_FIELDS)
DEFINE_KILLER(kill_hooked_0, OWN_HOOKS, 0)
DEFINE_KILLER(kill_hooked_1, OWN_HOOKS, 1)
DEFINE_KILLER(kill_hooked_2, OWN_HOOKS, 2)
DEFINE_KILLER(kill_hooked_rest, OWN_HOOKS, ANY_FIELDS)

ARC_INLINE size_t lowest_bit(uint64_t mask) {
    return (unsigned)__builtin_ctzll(mask);
}

static void kill_1(arc_header *object, uintptr_t limit) {
    take_steps_without_calls(object, limit,
                             (known_facts){NO_HOOKS, 1, recurse_1, {lowest_bit(object->info), 0}});
}

static void kill_2(arc_header *object, uintptr_t limit) {
    uint32_t info = object->info;
    take_steps_without_calls(
        object, limit,
        (known_facts){NO_HOOKS, 2, recurse_2, {lowest_bit(info), lowest_bit(info & (info - 1))}});
}

static void kill_rest(arc_header *object, uintptr_t limit) {
    recurse_rest(object, limit, 0, 0);
}

arc_killer *const arc_killers_by_mask[ARC_SHORT_MASK + 1] = {
    kill_rest, kill_1,    kill_1,    kill_2,    kill_1,    kill_2,    kill_2,    kill_rest,
    kill_1,    kill_2,    kill_2,    kill_rest, kill_2,    kill_rest, kill_rest, kill_rest,
    kill_1,    kill_2,    kill_2,    kill_rest, kill_2,    kill_rest, kill_rest, kill_rest,
    kill_2,    kill_rest, kill_rest, kill_rest, kill_rest, kill_rest, kill_rest, kill_rest};

static ARC_NOINLINE void kill_any(arc_header *object, uintptr_t limit) {
    if (!may_recurse(limit)) {
        arc_kill_by_walk(object);
        return;
    }
    uint32_t info = arc_death_at_zero(object);
    if (ARC_UNLIKELY(info & ARC_ATTACHMENTS_DUE))
        arc_fire_all_due();
    take_steps(object, info, limit, (known_facts){.hooks = ANY_HOOKS, .fields = ANY_FIELDS}, NULL);
}

/* Once its observers have expired, a small private object is like any other. */
static ARC_NOINLINE void kill_observed(arc_header *object, uintptr_t limit) {
    uint32_t info = object->info;
    if (ARC_LIKELY(arc_registry_invalidate_private(&info))) {
        object->info = info | (uint32_t)arc_page_of(object)->inline_class << ARC_IMPL_LIST_SHIFT;
        arc_kill(object, limit);
    } else {
        kill_any(object, limit);
    }
}

/* True if the type has no reclaim hook, and no base has a hook or an owner. */
ARC_INLINE bool has_only_own_hooks(const arc_type *type) {
    for (const arc_type *level = type->base; ARC_UNLIKELY(level); level = level->base)
        if ((uintptr_t)level->finalize | (uintptr_t)level->clear | (uintptr_t)level->reclaim |
            (uintptr_t)level->owner)
            return false;
    return !type->reclaim;
}

/* `kind` is the info of an object that has no seat, less the bits that a leaf may have. */
static ARC_NOINLINE void kill_by_kind(arc_header *object, uintptr_t limit, uint32_t kind) {
    if (kind <= ARC_SHORT_MASK)
        arc_killers_by_mask[kind](object, limit);
    else if (ARC_UNLIKELY(kind >= ARC_IMPL_DYING))
        kill_observed(object, limit);
    else if (!(kind & ARC_IMPL_HOOKS))
        kill_rest(object, limit);
    else if (ARC_UNLIKELY(!has_only_own_hooks(object->type)))
        kill_any(object, limit);
    else if (kind > (ARC_IMPL_HOOKS | 3))
        kill_hooked_rest(object, limit, 0, 0);
    else if (kind == (ARC_IMPL_HOOKS | 3))
        kill_hooked_2(object, limit, 0, 1);
    else if (kind == ARC_IMPL_HOOKS)
        kill_hooked_0(object, limit, 0, 0);
    else
        kill_hooked_1(object, limit, kind >> 1 & 1, 0);
}

/* An interpreter's objects mostly have hooks of their own and no table. */
void arc_kill_other(arc_header *object, uintptr_t limit) {
    uint32_t kind = arc_info(object) & ~ARC_LEAF_INFO;
    if (kind != ARC_IMPL_HOOKS && arc_info_is_seated(kind)) {
        uint32_t shape = arc_unseat(object->info);
        object->info = shape | (uint32_t)arc_page_of(object)->inline_class << ARC_IMPL_LIST_SHIFT;
        kind = shape & ~ARC_LEAF_INFO;
    }
    if (ARC_LIKELY(kind == ARC_IMPL_HOOKS) &&
        ARC_LIKELY(!((uintptr_t)object->type->base | (uintptr_t)object->type->reclaim)))
        kill_hooked_0(object, limit, 0, 0);
    else
        kill_by_kind(object, limit, kind);
}

#endif
