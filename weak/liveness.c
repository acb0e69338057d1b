/* Finding the garbage in a survey. A node with a reference that no edge explains is live, and so is
 * whatever a live node has an edge to.
 *
 * One sweep goes through the nodes in order. A node that is found live ahead of the sweep is left
 * for it. One that is behind goes on a stack, which is linked through `outside`. */
#include "arc/heap/large.h"
#include "weak/survey.h"

typedef struct life_sweep {
    arc_survey *survey;
    uint32_t *outside;
    uint32_t *waiters; /* for each node, twice the first ephemeron that waits on it, plus its end */
    uint32_t at;
    uint32_t stack; /* the top node plus two, or 1 if there is none: never zero */
} life_sweep;

ARC_INLINE void find_node_live(life_sweep *sweep, uint32_t node) {
    if (sweep->outside[node])
        return;
    sweep->outside[node] = sweep->stack;
    sweep->stack = node < sweep->at ? node + 2 : sweep->stack;
}

static uint32_t expanded_node_of(const arc_survey *survey, const arc_header *object) {
    uint32_t node = arc_node_of(object);
    return node < survey->expanded ? node : ARC_NO_NODE;
}

/* Counts each pair's edge once, and lists it under those of its ends that could be garbage. */
static uint32_t *list_ephemerons(arc_survey *survey) {
    uint32_t *waiters = survey->ephemeron_count < UINT32_MAX / 2
                            ? arc_scratch_new(survey->expanded * sizeof *waiters)
                            : NULL;
    if (!waiters)
        return NULL;
    memset(waiters, 0xFF, survey->expanded * sizeof *waiters);
    for (uint32_t i = 0; i < survey->ephemeron_count; i++) {
        arc_ephemeron *pair = &survey->ephemerons[i];
        if (pair->from_key && expanded_node_of(survey, pair->ends[0]) != ARC_NO_NODE)
            continue;
        for (uint32_t end = 0; end < 2; end++) {
            uint32_t node = expanded_node_of(survey, pair->ends[end]);
            if (node == ARC_NO_NODE)
                continue;
            pair->next[end] = waiters[node];
            waiters[node] = 2 * i + end;
            pair->waiting++;
        }
        ARC_ASSERT(pair->waiting > 0);
        survey->outside[pair->value]--;
    }
    return waiters;
}

ARC_INLINE void spread_from_node(life_sweep *sweep, uint32_t node) {
    const arc_survey *survey = sweep->survey;
    const uint32_t *edges = survey->edges;
    uint32_t end = survey->nodes[node].edges_end;
    for (uint32_t i = node ? survey->nodes[node - 1].edges_end : 0; i < end; i++)
        find_node_live(sweep, edges[i]);
    if (ARC_LIKELY(!sweep->waiters))
        return;
    for (uint32_t link = sweep->waiters[node]; link != UINT32_MAX;) {
        arc_ephemeron *pair = &survey->ephemerons[link / 2];
        if (--pair->waiting == 0)
            find_node_live(sweep, pair->value);
        link = pair->next[link % 2];
    }
}

void arc_survey_spread_life(arc_survey *survey) {
    life_sweep sweep = {survey, survey->outside, NULL, 0, 1};
    if (!survey->failed && survey->ephemeron_count) {
        sweep.waiters = list_ephemerons(survey);
        survey->failed = !sweep.waiters;
    }
    if (survey->failed)
        return;
    for (size_t i = survey->expanded; i < survey->node_count; i++)
        sweep.outside[i] |= 1;
    for (uint32_t count = (uint32_t)survey->expanded; sweep.at < count; sweep.at++) {
        if (!sweep.outside[sweep.at])
            continue;
        for (uint32_t node = sweep.at;; sweep.stack = sweep.outside[node]) {
            spread_from_node(&sweep, node);
            if (sweep.stack == 1)
                break;
            node = sweep.stack - 2;
        }
    }
    if (sweep.waiters)
        arc_scratch_free(sweep.waiters);
}
