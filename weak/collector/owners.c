/* An owner keeps its instances' descriptor, and any of its hooks may free that. So if an owner is
 * garbage, the objects die by *depth*, the length of their chain of owners within the garbage. The
 * deepest are emptied first, and an owner is finalized only when its turn comes. */
#include "weak/collector/garbage.h"

#include "arc/death/death.h"
#include "arc/death/empty.h"
#include "arc/object/storage.h"

/* With all that step 6 reads of the descriptor, since an owner may hold its own instances. */
typedef struct arc_doomed {
    arc_header *object;
    arc_header *owner;
    void (*reclaim)(void *self);
    size_t number; /* in the order of the survey */
    size_t depth;  /* from 1; 0 until it is known */
    bool owns;
} arc_doomed;

/* While the garbage has tallies. */
static bool has_garbage_owner(const arc_header *object) {
    const arc_header *owner = arc_type_owner(object->type);
    return owner && arc_is_tally(arc_impl_count(owner));
}

typedef struct doomed_listing {
    arc_survey survey; /* a copy, so that an action can find the rest */
    arc_doomed *all;
    size_t count;
} doomed_listing;

static void look_for_garbage_owner(arc_survey *survey, arc_header *node, uint32_t shape) {
    survey->has_owners |= shape & ARC_IMPL_HOOKS && has_garbage_owner(node);
}

static void list_doomed(arc_survey *survey, arc_header *node, uint32_t shape) {
    (void)shape;
    doomed_listing *listing = (doomed_listing *)survey;
    const arc_type *level = arc_reclaiming_level(node->type);
    listing->all[listing->count] = (arc_doomed){.object = node,
                                                .owner = arc_type_owner(node->type),
                                                .reclaim = level ? level->reclaim : NULL,
                                                .number = listing->count};
    listing->count++;
}

static int lowest_doomed_first(const void *one, const void *other) {
    uintptr_t a = (uintptr_t)((const arc_doomed *)one)->object;
    uintptr_t b = (uintptr_t)((const arc_doomed *)other)->object;
    return (a > b) - (a < b);
}

static int deepest_doomed_first(const void *one, const void *other) {
    const arc_doomed *a = one;
    const arc_doomed *b = other;
    if (a->depth != b->depth)
        return a->depth > b->depth ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

/* In a listing that is sorted by address. NULL unless the owner is garbage. */
static arc_doomed *doomed_owner_of(const doomed_listing *listing, const arc_doomed *instance) {
    if (!has_garbage_owner(instance->object))
        return NULL;
    return bsearch(&(arc_doomed){.object = instance->owner}, listing->all, listing->count,
                   sizeof(arc_doomed), lowest_doomed_first);
}

/* Each chain is walked only as far as an object whose depth is known. */
static void measure_owner_depth(const doomed_listing *listing, arc_doomed *first) {
    size_t depth = 0;
    arc_doomed *next = first;
    for (; next && !next->depth; next = doomed_owner_of(listing, next))
        depth++;
    depth += next ? next->depth : 0;
    for (next = first; next && !next->depth;) {
        next->depth = depth--;
        next = doomed_owner_of(listing, next);
        if (next)
            next->owns = true;
    }
}

arc_doomed *arc_garbage_order(arc_survey *survey) {
    if (!survey->has_owners || !survey->tallies)
        return NULL;
    survey->has_owners = false;
    arc_each_node(survey, look_for_garbage_owner);
    if (!survey->has_owners)
        return NULL;
    doomed_listing listing = {*survey, arc_scratch_new(survey->tallies * sizeof(arc_doomed)), 0};
    if (!listing.all) {
        arc_survey_abandon(survey);
        return NULL;
    }
    arc_each_node(&listing.survey, list_doomed);
    qsort(listing.all, listing.count, sizeof(arc_doomed), lowest_doomed_first);
    for (size_t i = 0; i < listing.count; i++)
        measure_owner_depth(&listing, &listing.all[i]);
    qsort(listing.all, listing.count, sizeof(arc_doomed), deepest_doomed_first);
    return listing.all;
}

/* Step 6, with no look at the descriptor. */
static void finish_doomed(arc_doomed *doomed) {
    static const arc_type unknown = {.name = "object whose type's owner is garbage too"};
    arc_header *object = doomed->object;
    doomed->object = NULL;
    if (arc_number(object) != 1)
        object->type = &unknown;
    arc_garbage_require_unreferenced(object);
    ARC_DEBUG_CALL(gone(object));
    if (doomed->reclaim)
        arc_call_hook(ARC_HOOK_RECLAIM,
                      &(arc_type){.name = unknown.name, .reclaim = doomed->reclaim}, object);
    else
        arc_storage_free(object, arc_storage(object));
    arc_release_held(doomed->owner);
}

/* The objects of one depth. Those that nothing shallower holds finish while their owners are whole.
 */
static void empty_garbage_depth(arc_doomed *first, const arc_doomed *end) {
    /* An instance that a hook made and released may be waiting. */
    arc_defer_drain(SIZE_MAX);
    for (const arc_doomed *next = first; next < end; next++)
        if (next->owns)
            arc_garbage_finalize(next->object);
    for (const arc_doomed *next = first; ARC_DEBUG && next < end; next++)
        ARC_DEBUG_CALL(disturbed(next->object));
    for (const arc_doomed *next = first; next < end; next++)
        arc_release_slots(next->object);
    for (const arc_doomed *next = first; next < end; next++)
        arc_empty(next->object);
    for (arc_doomed *next = first; next < end; next++)
        if (arc_number(next->object) == 1)
            finish_doomed(next);
}

void arc_garbage_end_in_order(arc_doomed *all, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!all[i].owns)
            arc_garbage_finalize(all[i].object);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && all[end].depth == all[first].depth)
            end++;
        empty_garbage_depth(all + first, all + end);
    }
    arc_defer_drain(SIZE_MAX);
    for (size_t i = 0; i < count; i++)
        if (all[i].object)
            finish_doomed(&all[i]);
    arc_scratch_free(all);
}
