/* Taking a survey: a breadth-first walk whose queue is the array of nodes. */
#include "weak/survey.h"

#include "arc/base/fault.h"
#include "arc/death/death.h"
#include "arc/heap/large.h"
#include "weak/map.h"

enum {
    SURVEY_FIRST_CAPACITY = 256
};

/* Returns a larger array with the same first `count` items, or with `failed` set the same one. */
static void *regrow_survey_array(arc_survey *survey, void *items, size_t count, size_t capacity,
                                 size_t size) {
    bool possible = !survey->failed && capacity < UINT32_MAX && capacity <= PTRDIFF_MAX / size;
    void *larger = possible ? arc_scratch_new(capacity * size) : NULL;
    survey->failed = !larger;
    if (larger && items) {
        memcpy(larger, items, count * size);
        arc_scratch_free(items);
    }
    return larger ? larger : items;
}

static ARC_NOINLINE bool make_node_room(arc_survey *survey, size_t capacity) {
    if (survey->node_count == ARC_MOST_NODES)
        return false;
    capacity = arc_min(capacity + SURVEY_FIRST_CAPACITY, ARC_MOST_NODES);
    survey->nodes =
        regrow_survey_array(survey, survey->nodes, survey->node_count, capacity, sizeof(arc_node));
    survey->outside = regrow_survey_array(survey, survey->outside, survey->node_count, capacity,
                                          sizeof(uint32_t));
    survey->node_capacity = survey->failed ? survey->node_capacity : capacity;
    return !survey->failed;
}

static ARC_NOINLINE bool make_edge_room(arc_survey *survey) {
    size_t capacity = 2 * arc_max(survey->edge_capacity, survey->node_capacity);
    survey->edges =
        regrow_survey_array(survey, survey->edges, survey->edge_count, capacity, sizeof(uint32_t));
    survey->edge_capacity = survey->failed ? survey->edge_capacity : capacity;
    return !survey->failed;
}

/* Makes a node of an unmarked object, or returns ARC_NO_NODE if it counts as held from outside. */
ARC_INLINE uint32_t add_survey_node(arc_survey *survey, arc_header *object, uint32_t info) {
    uint32_t count = arc_impl_count(object) & survey->count_bits;
    if (count - 1 >= ARC_IMPL_LIMIT - 1 || arc_info_is_dying(info) ||
        arc_info_storage(info) >= ARC_IMPL_STACK)
        return ARC_NO_NODE;
    if (ARC_UNLIKELY(survey->node_count == survey->node_capacity) &&
        !make_node_room(survey, 2 * survey->node_capacity))
        return ARC_NO_NODE;
    uint32_t number = (uint32_t)survey->node_count++;
    survey->nodes[number] = (arc_node){object, info, 0};
    survey->outside[number] = count;
    arc_set_info(object, ARC_MARK | number);
    return number;
}

/* Another thread's collection may have marked a shared object only if this thread is stopped. */
ARC_INLINE uint32_t reach_in_survey(arc_survey *survey, arc_header *object) {
    ARC_DEBUG_CALL(touch(object, "a collection"));
    uint32_t info = arc_info(object);
    if (info >= ARC_MARK)
        return info - ARC_MARK;
    return survey->young && arc_info_is_tracked(info) ? ARC_NO_NODE
                                                      : add_survey_node(survey, object, info);
}

ARC_INLINE void add_survey_edge(arc_survey *survey, arc_header *child) {
    uint32_t number = reach_in_survey(survey, child);
    if (number == ARC_NO_NODE ||
        (ARC_UNLIKELY(survey->edge_count == survey->edge_capacity) && !make_edge_room(survey)))
        return;
    survey->outside[number]--;
    survey->edges[survey->edge_count++] = number;
}

static void visit_survey_edge(arc_visitor *visitor, arc_header *child, const char *name) {
    (void)name;
    ((arc_survey *)visitor)->work++;
    add_survey_edge((arc_survey *)visitor, child);
}

static void add_ephemeron(arc_survey *survey, const arc_pair *pair, bool from_key) {
    uint32_t value =
        arc_impl_is_object(pair->value) ? reach_in_survey(survey, pair->value) : ARC_NO_NODE;
    if (value == ARC_NO_NODE)
        return;
    if (survey->ephemeron_count == survey->ephemeron_capacity) {
        size_t capacity = 2 * survey->ephemeron_capacity + SURVEY_FIRST_CAPACITY;
        survey->ephemerons = regrow_survey_array(
            survey, survey->ephemerons, survey->ephemeron_count, capacity, sizeof(arc_ephemeron));
        if (survey->failed)
            return;
        survey->ephemeron_capacity = capacity;
    }
    survey->ephemerons[survey->ephemeron_count++] = (arc_ephemeron){
        .ends = {arc_impl_header(pair->map), pair->key}, .value = value, .from_key = from_key};
}

/* A pair is found from its map and from its key, since the candidates may reach only one. */
static ARC_NOINLINE void expand_any_node(arc_survey *survey, const arc_header *object,
                                         uint32_t info) {
    size_t before = survey->work;
    for (const arc_pair *pair = arc_first_pair_of_key(info); pair;
         pair = arc_next_pair_of_key(pair), survey->work++)
        add_ephemeron(survey, pair, true);
    if (object->type == &arc_weak_map_type) {
        arc_map_cursor at = {0};
        while (arc_map_advance((const arc_weak_map *)object, &at, false))
            if (!at.shared || !(survey->count_bits & ARC_IMPL_SHARED))
                add_ephemeron(survey, &at.pair, false);
        survey->work += at.next;
    } else {
        survey->has_owners |= arc_type_owner(object->type) != NULL;
        arc_visit_edges(object, &survey->visitor);
    }
    survey->widest = arc_max(survey->widest, survey->work - before);
}

ARC_INLINE void expand_node(arc_survey *survey, arc_node node) {
    uint32_t shape = arc_info_shape(node.info);
    if (shape & (ARC_IMPL_TABLE | ARC_IMPL_HOOKS)) {
        expand_any_node(survey, node.object, node.info);
        return;
    }
    for (shape &= ARC_IMPL_MASK; shape; shape &= shape - 1) {
        void *child = *arc_impl_masked_slot(node.object, shape);
        if (arc_impl_is_object(child))
            add_survey_edge(survey, child);
    }
}

/* A shared candidate may be dying on another thread, so only its entry is read. */
static void seed_survey(arc_survey *survey, arc_candidate_block *candidates, size_t first) {
    uint32_t ignored = survey->count_bits & ARC_IMPL_SHARED ? 0 : ARC_SHARED_TARGET;
    size_t kept = first;
    size_t old = first;
    for (size_t i = first; i < candidates->count; i++) {
        uint64_t bits = candidates->items[i];
        const arc_impl_entry *entry = arc_bits_entry(bits);
        if ((arc_impl_entry_state(entry) & ~ignored) == bits >> 32) {
            ARC_DEBUG_CALL(touch(entry->target, "a collection"));
            uint32_t info = arc_info(entry->target);
            if (info >= ARC_MARK)
                continue;
            add_survey_node(survey, entry->target, info);
        } else if (!arc_bits_are_current(bits)) {
            continue;
        }
        candidates->items[kept++] = bits;
        old += i < candidates->old;
    }
    candidates->count = kept;
    candidates->old = old;
}

void arc_survey_take(arc_survey *survey, arc_candidate_block *candidates, size_t first,
                     size_t budget) {
    survey->visitor = (arc_visitor){.strong = visit_survey_edge};
    if (!make_node_room(survey, candidates->count - first))
        return;
    seed_survey(survey, candidates, first);
    size_t next = 0;
    for (; next < survey->node_count && survey->work < budget && !survey->failed; next++) {
        expand_node(survey, survey->nodes[next]);
        survey->nodes[next].edges_end = (uint32_t)survey->edge_count;
        survey->work++;
    }
    survey->expanded = next;
}

size_t arc_survey_unmark(arc_survey *survey) {
    size_t garbage = 0;
    const arc_header *overcounted = NULL;
    for (size_t i = 0; i < survey->node_count; i++) {
        arc_node node = survey->nodes[i];
        arc_set_info(node.object, node.info);
        if (!survey->outside[i] && !survey->failed)
            survey->nodes[garbage++] = node;
        if (ARC_DEBUG && survey->outside[i] >= ARC_IMPL_LIMIT)
            overcounted = node.object;
    }
    if (overcounted)
        arc_raise_about(ARC_FAULT_BAD_HOOK, overcounted,
                        "a collection found more edges to a %s than it has references: a field "
                        "was not retained, or a traverse hook reports an edge that is not held",
                        arc_name_of(overcounted));
    return garbage;
}

void arc_survey_free(arc_survey *survey) {
    void *const arrays[] = {survey->nodes, survey->outside, survey->edges, survey->ephemerons};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        if (arrays[i])
            arc_scratch_free(arrays[i]);
}
