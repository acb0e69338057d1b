/* An owner keeps its instances' descriptor, and any of its hooks may free that. So if an owner is
 * garbage, the objects die by *depth*, the length of their chain of owners within the garbage. The
 * deepest are emptied first, and an owner is finalized only when its turn comes. */
#include "weak/garbage.h"

#include "arc/death/death.h"
#include "arc/death/empty.h"
#include "arc/death/hooks.h"
#include "arc/object/storage.h"

/* With all that step 6 reads of the descriptor, since an owner may hold its own instances. */
typedef struct arc_doomed {
    arc_header *object;
    arc_header *owner;
    void (*reclaim)(void *self);
    uint32_t node;
    uint32_t depth;
    bool owns;
} arc_doomed;

/* The node of the owner of a node's type if that is garbage, and otherwise ARC_NO_NODE. */
static uint32_t garbage_owner_of(const arc_survey *survey, size_t node) {
    const arc_header *owner = arc_type_owner(survey->nodes[node].object->type);
    uint32_t found = owner ? arc_node_of(owner) : ARC_NO_NODE;
    return found != ARC_NO_NODE && !survey->outside[found] ? found : ARC_NO_NODE;
}

static bool has_garbage_owner(const arc_survey *survey) {
    for (size_t i = 0; survey->has_owners && i < survey->node_count; i++)
        if (!survey->outside[i] && garbage_owner_of(survey, i) != ARC_NO_NODE)
            return true;
    return false;
}

/* Each chain is walked only as far as an object whose depth is known. */
static void measure_owner_depth(const arc_survey *survey, arc_doomed *all, uint32_t first) {
    uint32_t depth = 0;
    uint32_t node = first;
    for (; node != ARC_NO_NODE && !all[node].depth; node = garbage_owner_of(survey, node))
        depth++;
    depth += node != ARC_NO_NODE ? all[node].depth : 0;
    for (node = first; node != ARC_NO_NODE && !all[node].depth;) {
        all[node].depth = depth--;
        node = garbage_owner_of(survey, node);
        if (node != ARC_NO_NODE)
            all[node].owns = true;
    }
}

static int deepest_doomed_first(const void *one, const void *other) {
    const arc_doomed *a = one;
    const arc_doomed *b = other;
    if (a->depth != b->depth)
        return a->depth > b->depth ? -1 : 1;
    return (a->node > b->node) - (a->node < b->node);
}

/* NULL for want of memory. What is not garbage has depth 0, and so comes last. */
static arc_doomed *order_garbage_by_depth(const arc_survey *survey) {
    arc_doomed *all = arc_scratch_new(survey->node_count * sizeof *all);
    if (!all)
        return NULL;
    for (uint32_t i = 0; i < survey->node_count; i++) {
        arc_header *object = survey->nodes[i].object;
        const arc_type *level = arc_reclaiming_level(object->type);
        all[i] = (arc_doomed){.object = object,
                              .owner = arc_type_owner(object->type),
                              .reclaim = level ? level->reclaim : NULL,
                              .node = i};
    }
    for (uint32_t i = 0; i < survey->node_count; i++)
        if (!survey->outside[i])
            measure_owner_depth(survey, all, i);
    qsort(all, survey->node_count, sizeof *all, deepest_doomed_first);
    return all;
}

arc_garbage arc_garbage_begin(arc_survey *survey) {
    arc_garbage garbage = {.nodes = survey->nodes};
    if (!survey->failed && has_garbage_owner(survey)) {
        garbage.by_depth = order_garbage_by_depth(survey);
        survey->failed = !garbage.by_depth;
    }
    garbage.count = arc_survey_unmark(survey);
    for (arc_node *node = garbage.nodes; node < garbage.nodes + garbage.count; node++) {
        arc_header *object = node->object;
        __atomic_store_n(&object->count, arc_impl_count(object) + 1, __ATOMIC_RELAXED);
        node->info = arc_death_begin(object);
        garbage.shapes |= node->info;
    }
    return garbage;
}

static void finalize_garbage(arc_header *object) {
    ARC_DEBUG_CALL(disturbed(object));
    arc_call_hooks(ARC_HOOK_FINALIZE, object);
}

/* Steps 3 to 5. */
ARC_INLINE void empty_garbage_node(arc_node node) {
    if (node.info & (ARC_IMPL_TABLE | ARC_IMPL_HOOKS)) {
        arc_empty(node.object);
        return;
    }
    for (uint32_t mask = node.info & ARC_IMPL_MASK; mask; mask &= mask - 1) {
        arc_impl_slot *slot = arc_impl_masked_slot(node.object, mask);
        if (arc_impl_is_object(*slot))
            arc_release_held(arc_impl_take(slot));
    }
}

/* What the hooks released may hold the object, and be waiting. */
ARC_INLINE void require_garbage_unreferenced(const arc_header *object) {
    if (ARC_LIKELY(arc_number(object) == 1))
        return;
    arc_defer_drain(SIZE_MAX);
    arc_require_unreferenced(object);
}

static void end_garbage_together(const arc_node *first, const arc_node *end, bool has_hooks) {
    for (const arc_node *node = first; has_hooks && node < end; node++)
        if (node->info & ARC_IMPL_HOOKS)
            finalize_garbage(node->object);
    for (const arc_node *node = first; ARC_DEBUG && has_hooks && node < end; node++)
        ARC_DEBUG_CALL(disturbed(node->object));
    for (const arc_node *node = first; node < end; node++)
        empty_garbage_node(*node);
    for (const arc_node *node = first; node < end; node++) {
        require_garbage_unreferenced(node->object);
        if (!(node->info & (ARC_IMPL_HOOKS | ARC_IMPL_STORAGE))) {
            arc_block_give(node->object);
            continue;
        }
        arc_header *owner = arc_death_finish(node->object);
        if (owner)
            arc_impl_destroy(owner);
    }
}

/* Step 6, with no look at the descriptor. */
static void finish_doomed(arc_doomed *doomed) {
    static const arc_type unknown = {.name = "object whose type's owner is garbage too"};
    arc_header *object = doomed->object;
    doomed->object = NULL;
    if (arc_number(object) != 1)
        object->type = &unknown;
    require_garbage_unreferenced(object);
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
            finalize_garbage(next->object);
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

static void end_garbage_by_depth(arc_doomed *all, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!all[i].owns)
            finalize_garbage(all[i].object);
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

void arc_garbage_end(const arc_garbage *garbage) {
    if (!garbage->count)
        return;
    arc_fire_due_ties();
    if (garbage->by_depth)
        end_garbage_by_depth(garbage->by_depth, garbage->count);
    else
        end_garbage_together(garbage->nodes, garbage->nodes + garbage->count,
                             garbage->shapes & ARC_IMPL_HOOKS);
}
