/* The second half of a survey: one *sweep* through the nodes, in the order that they were listed
 * in. A node that turns out to be live ahead of the sweep is left for it. One that the sweep has
 * passed goes on a stack. So most graphs are read in order, and with no memory. */
#include "arc/heap/large.h"
#include "weak/collector/trial_deletion.h"

typedef struct life_sweep {
    arc_survey survey; /* a copy, so that an action can find the rest */
    arc_header **stack;
    size_t height;
    size_t capacity;
} life_sweep;

ARC_INLINE bool tally_is_live(uint32_t tally) {
    return tally & ARC_TALLY_HELD || (!(tally & ARC_TALLY_WIDE) && tally & ARC_TALLY_LEFT);
}

static ARC_NOINLINE void revisit_passed_node(life_sweep *sweep, arc_header *node) {
    if (ARC_UNLIKELY(sweep->height == sweep->capacity))
        sweep->stack =
            arc_survey_grow(&sweep->survey, sweep->stack, &sweep->capacity, sizeof(void *));
    if (ARC_LIKELY(!sweep->survey.failed))
        sweep->stack[sweep->height++] = node;
}

ARC_INLINE void find_child_live(arc_survey *survey, arc_header *child) {
    uint32_t tally = arc_impl_count(child);
    if ((tally & (ARC_TALLY | ARC_TALLY_HELD)) != ARC_TALLY)
        return;
    arc_set_count(child, tally | ARC_TALLY_HELD);
    if (tally & ARC_TALLY_PASSED)
        revisit_passed_node((life_sweep *)survey, child);
}

static void find_visited_child_live(arc_visitor *visitor, arc_header *child, const char *name) {
    (void)name;
    ((arc_survey *)visitor)->work++;
    find_child_live((arc_survey *)visitor, child);
}

/* A live node loses its tally before its edges are followed, and what is not a node has none. So
 * the later of a pair's two ends to be found live sees both without one. */
static void find_value_live(arc_survey *survey, arc_pair *pair) {
    if (arc_impl_is_object(pair->value) &&
        !arc_is_tally(arc_impl_count(arc_undisguise(pair->map))) &&
        !arc_is_tally(arc_impl_count(arc_undisguise(pair->key))))
        find_child_live(survey, pair->value);
}

static ARC_NOINLINE void follow_other_edges(arc_survey *survey, arc_header *node, uint32_t shape) {
    arc_each_other_edge(survey, node, shape, find_child_live, find_value_live);
}

ARC_INLINE void follow_live_node(arc_survey *survey, arc_header *node, uint32_t shape) {
    arc_set_count(node, arc_count_of_tally(survey, arc_impl_count(node)));
    survey->tallies--;
    if (!arc_each_masked_edge(survey, node, shape, find_child_live))
        follow_other_edges(survey, node, shape);
}

static ARC_NOINLINE void follow_stacked_nodes(life_sweep *sweep) {
    while (sweep->height > 0) {
        arc_header *node = sweep->stack[--sweep->height];
        follow_live_node(&sweep->survey, node, arc_shape_of_node(node));
    }
}

ARC_INLINE void sweep_node(arc_survey *survey, arc_header *node, uint32_t shape) {
    uint32_t tally = arc_impl_count(node);
    if (!tally_is_live(tally)) {
        arc_set_count(node, tally | ARC_TALLY_PASSED);
        return;
    }
    follow_live_node(survey, node, shape);
    if (((life_sweep *)survey)->height > 0)
        follow_stacked_nodes((life_sweep *)survey);
}

void arc_survey_sweep(arc_survey *survey) {
    life_sweep sweep = {.survey = *survey};
    sweep.survey.visitor.strong = find_visited_child_live;
    sweep.survey.work = 0;
    if (survey->outside)
        arc_each_node(&sweep.survey, sweep_node);
    *survey = sweep.survey;
    if (sweep.stack)
        arc_scratch_free(sweep.stack);
}
