#include "weak/collector/garbage.h"

#include "arc/death/death.h"
#include "arc/death/empty.h"
#include "arc/object/storage.h"
#include "arc/type/buffers.h"
#include "weak/registry/supply.h"

/* Step 1, and returns the new info. The entry of a private object with no ties goes into `freed`,
 * so that the registry gives its memory back in long stretches, after the last. */
ARC_INLINE uint32_t begin_garbage_death(const arc_survey *survey, arc_header *object,
                                        arc_batch *freed) {
    uint32_t count = arc_count_of_tally(survey, arc_impl_count(object));
    arc_set_count(object, count + 1);
    uint32_t info = arc_info(object);
    if (!arc_info_has_entry(info) || ARC_DEBUG)
        return arc_death_begin(object);
    uint32_t index = arc_info_index(info);
    arc_impl_entry *entry = arc_impl_entry_at(index);
    uint32_t state = arc_impl_entry_state(entry);
    uint32_t shape = arc_entry_shape(entry);
    if (ARC_UNLIKELY(state % 2 || state >= ARC_LAST_GENERATION || shape >= ARC_TIED_SHAPE))
        return arc_death_begin(object);
    __atomic_store_n(&entry->state, state + 2, __ATOMIC_RELAXED);
    entry->next.entry = freed->first;
    *freed = (arc_batch){index, freed->length + 1};
    if (ARC_UNLIKELY(freed->length == ARC_BATCH)) {
        arc_supply_keep(*freed);
        *freed = (arc_batch){0, 0};
    }
    return object->info = arc_info_storage(info) | shape | ARC_IMPL_DYING;
}

ARC_INLINE void release_child_if_live(arc_survey *survey, arc_header *child) {
    (void)survey;
    if (!arc_is_tally(arc_impl_count(child)))
        arc_release_held(child);
}

ARC_INLINE void release_live_children(arc_survey *survey, arc_header *node, uint32_t shape) {
    arc_each_masked_edge(survey, node, shape, release_child_if_live);
}

/* With `at_once`, only garbage refers to the object, and none of that is read again. */
ARC_INLINE uint32_t take_garbage_object(const arc_survey *survey, arc_header *object,
                                        arc_batch *freed, bool at_once) {
    uint32_t info = begin_garbage_death(survey, object, freed);
    if (at_once)
        arc_storage_free(object, info & ARC_IMPL_STORAGE);
    return info;
}

ARC_INLINE arc_garbage take_garbage(arc_survey *survey, arc_candidates *candidates, bool at_once) {
    arc_batch freed = {0, 0};
    uint32_t shapes = 0;
    uint64_t *items = survey->candidates->items;
    size_t kept = survey->first;
    for (size_t i = kept, end = survey->candidates->count; i < end; i++) {
        uint64_t bits = items[i];
        arc_header *object = arc_candidate_object(survey->threads_stopped, bits);
        if (object && arc_is_tally(arc_impl_count(object))) {
            shapes |= take_garbage_object(survey, object, &freed, at_once);
            items[i] = (uintptr_t)object;
        } else {
            items[i] = items[kept];
            items[kept++] = bits;
        }
    }
    for (arc_roll *roll = survey->found; roll; roll = roll->next) {
        size_t count = 0;
        for (size_t i = 0; i < roll->count; i++) {
            arc_header *object = arc_roll_object(roll, i);
            if (!arc_is_tally(arc_impl_count(object)))
                continue;
            shapes |= take_garbage_object(survey, object, &freed, at_once);
            roll->items[count++] = (uintptr_t)object;
        }
        roll->count = count;
    }
    arc_supply_give(freed);
    arc_registry_settle();
    size_t count = survey->candidates->count - kept;
    arc_roll first = {survey->found, arc_candidates_lend(candidates, count), count};
    return at_once ? (arc_garbage){0} : (arc_garbage){first, shapes};
}

arc_garbage arc_garbage_begin(arc_survey *survey, arc_candidates *candidates) {
    if (ARC_DEBUG || survey->runs_code)
        return take_garbage(survey, candidates, false);
    size_t live_work = survey->work;
    if (survey->outside)
        arc_each_node(survey, release_live_children);
    survey->work = live_work;
    return take_garbage(survey, candidates, true);
}

ARC_NOINLINE void arc_garbage_require_unreferenced(const arc_header *object) {
    if (arc_number(object) != 1)
        arc_defer_drain(SIZE_MAX);
    arc_require_unreferenced(object);
}

static void finalize_garbage_object(arc_header *object) {
    if (object->info & ARC_IMPL_HOOKS)
        arc_garbage_finalize(object);
}

static void note_garbage_disturbed(arc_header *object) {
    ARC_DEBUG_CALL(disturbed(object));
}

/* Steps 3 and 4, for an object with no hooks whose spans are arrays of words. For any other it
 * returns false, perhaps part of the way through step 3. */
static bool empty_simple_table(arc_header *object) {
    ARC_EACH_SPAN (span, object, object->type) {
        if (arc_span_is_compound(span) || span.traits.holding == ARC_HOLDS_ATOMIC)
            return false;
        for (size_t i = 0; i < arc_strong_count(span); i++)
            if (arc_impl_is_object(span.first[i]))
                arc_release_held(arc_impl_take(&span.first[i]));
    }
    arc_free_outer_buffers(object);
    return true;
}

/* Steps 3 to 5. */
ARC_INLINE void empty_garbage_object(arc_header *object) {
    uint32_t info = object->info;
    if (info & (ARC_IMPL_TABLE | ARC_IMPL_HOOKS)) {
        if (info & ARC_IMPL_HOOKS || !empty_simple_table(object))
            arc_empty(object);
        return;
    }
    for (uint32_t mask = info & ARC_IMPL_MASK; mask; mask &= mask - 1) {
        arc_impl_slot *slot = arc_impl_masked_slot(object, mask);
        if (arc_impl_is_object(*slot))
            arc_release_held(arc_impl_take(slot));
    }
}

ARC_INLINE void finish_garbage_object(arc_header *object) {
    if (ARC_UNLIKELY(arc_number(object) != 1))
        arc_garbage_require_unreferenced(object);
    if (ARC_LIKELY(!(object->info & (ARC_IMPL_HOOKS | ARC_IMPL_STORAGE)))) {
        arc_block_give(object);
        return;
    }
    arc_header *owner = arc_death_finish(object);
    if (owner)
        arc_impl_destroy(owner);
}

ARC_INLINE void each_garbage_object(const arc_garbage *garbage, void (*act)(arc_header *object)) {
    for (const arc_roll *roll = &garbage->first; roll; roll = roll->next)
        for (size_t i = 0; i < roll->count; i++)
            act((arc_header *)(uintptr_t)roll->items[i]);
}

void arc_garbage_end(const arc_garbage *garbage) {
    if (garbage->shapes & ARC_IMPL_HOOKS) {
        each_garbage_object(garbage, finalize_garbage_object);
        if (ARC_DEBUG)
            each_garbage_object(garbage, note_garbage_disturbed);
    }
    each_garbage_object(garbage, empty_garbage_object);
    each_garbage_object(garbage, finish_garbage_object);
}
