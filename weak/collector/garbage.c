#include "weak/collector/garbage.h"

#include "arc/death/death.h"
#include "arc/death/release.h"
#include "arc/object/storage.h"
#include "weak/registry/supply.h"

/* Step 1, and returns the new info. The entry of a private object with no attachments goes into
 * `freed`, so that the registry gives its memory back in long stretches, after the last. */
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
    if (ARC_UNLIKELY(state % 2 || state >= ARC_LAST_GENERATION || shape >= ARC_ATTACHED_SHAPE))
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

ARC_INLINE void take_garbage(arc_garbage *garbage, arc_candidates *candidates, bool at_once) {
    arc_survey *survey = garbage->survey;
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
    garbage->first = at_once ? (arc_roll){0} : first;
    garbage->set.may_have_finalizers = shapes & ARC_IMPL_HOOKS;
}

static void each_begun(const arc_set *set, arc_member_action *act, void *context) {
    for (const arc_roll *roll = &((const arc_garbage *)set)->first; roll; roll = roll->next)
        for (size_t i = 0; i < roll->count; i++)
            act((arc_header *)(uintptr_t)roll->items[i], context);
}

void arc_garbage_begin(arc_garbage *garbage, arc_candidates *candidates) {
    arc_survey *survey = garbage->survey;
    garbage->set.each = each_begun;
    if (ARC_DEBUG || survey->runs_code) {
        take_garbage(garbage, candidates, false);
        return;
    }
    size_t live_work = survey->work;
    if (survey->outside)
        arc_each_node(survey, release_live_children);
    survey->work = live_work;
    take_garbage(garbage, candidates, true);
}

typedef struct node_relay {
    arc_survey survey; /* a copy, so that an action can find the rest */
    arc_member_action *act;
    void *context;
} node_relay;

static void relay_node(arc_survey *survey, arc_header *node, uint32_t shape) {
    (void)shape;
    const node_relay *relay = (const node_relay *)survey;
    relay->act(node, relay->context);
}

static void each_tallied(const arc_set *set, arc_member_action *act, void *context) {
    node_relay relay = {*((const arc_garbage *)set)->survey, act, context};
    arc_each_node(&relay.survey, relay_node);
}

static void look_for_garbage_owner(arc_survey *survey, arc_header *node, uint32_t shape) {
    const arc_header *owner = shape & ARC_IMPL_HOOKS ? arc_type_owner(node->type) : NULL;
    survey->has_owners |= owner && arc_is_tally(arc_impl_count(owner));
}

arc_garbage arc_garbage_of(arc_survey *survey) {
    arc_garbage garbage = {.set.each = each_tallied, .survey = survey};
    if (!survey->has_owners || !survey->tallies)
        return garbage;
    survey->has_owners = false;
    arc_each_node(survey, look_for_garbage_owner);
    if (survey->has_owners && !arc_set_rank(&garbage.set, survey->tallies, NULL))
        arc_survey_abandon(survey);
    return garbage;
}
