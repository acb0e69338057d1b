/* A *survey* finds the garbage among the objects that the candidates reach, its *nodes*. It takes
 * each edge between nodes off the count of its target. A node with references left is held from
 * outside, so it is live, and so is whatever a live node has an edge to.
 *
 * Fresh memory would cost more than all the rest, so a node keeps its own state: its count word is
 * a *tally*, which has the real count and what is left of it. To anything else a tally reads as
 * immortal. No hook but traverse runs until every count is back. The candidates' list serves as the
 * list of those nodes, and only the others, the *found* ones, are listed here. */
#ifndef WEAK_COLLECTOR_TRIAL_DELETION_H
#define WEAK_COLLECTOR_TRIAL_DELETION_H

#include "arc/type/cursor.h"
#include "weak/attached/map.h"
#include "weak/collector/candidates.h"

/* A tally has the count's mode bits, ARC_TALLY, and these. */
#define ARC_TALLY_PASSED 0x04000000U /* the sweep has been here, and it was not yet live */
#define ARC_TALLY_HELD 0x02000000U   /* it is live, and the sweep is still to come */
#define ARC_TALLY_WIDE 0x01000000U   /* the two fields below are one index into `wide` */
#define ARC_TALLY_LEFT 0x00FFF000U
#define ARC_TALLY_LEFT_ONE 0x00001000U
#define ARC_TALLY_COUNT 0x00000FFFU

/* The tally of an object with too many references for those fields. */
typedef struct arc_wide_tally {
    arc_header *object;
    uint32_t count;
    uint32_t left;
} arc_wide_tally;

/* A *roll* is part of a list of objects. Its items can take the place of the candidates'. */
typedef struct arc_roll {
    struct arc_roll *next;
    uint64_t *items;
    size_t count;
} arc_roll;

ARC_INLINE arc_header *arc_roll_object(const arc_roll *roll, size_t index) {
    return (arc_header *)(uintptr_t)roll->items[index];
}

typedef struct arc_survey {
    arc_visitor visitor;

    /* Set by the caller; the rest starts as zero. */
    arc_candidate_block *candidates;
    size_t first;         /* the candidates before this one are left out */
    size_t budget;        /* of work, or SIZE_MAX to go into old candidates too */
    bool threads_stopped; /* so shared objects can be nodes */

    arc_roll *found;
    arc_roll *last_found;
    size_t room; /* for more in the last roll */
    arc_wide_tally *wide;
    size_t wide_count;
    size_t wide_capacity;
    arc_header **reported; /* children with no tally, from the traverse hooks of one node */
    size_t reported_count;
    size_t reported_capacity;

    uint64_t serial;  /* no other survey has it */
    size_t tallies;   /* in the end, those of the garbage */
    size_t work;      /* objects and slots looked at; in the end, those that are live */
    uint64_t outside; /* the nodes' references that no edge explains */
    bool
        runs_code; /* the garbage's death might: not every node is masked, or an edge leaves them */
    bool has_owners;               /* some node's type has an owner */
    bool failed;                   /* so nothing is garbage */
    const arc_header *overcounted; /* has more edges than references, which is a failure too */
} arc_survey;

/* Makes the nodes, and counts their edges. It drops dead and repeated candidates. Found objects
 * that the budget does not reach count as held from outside. */
void arc_survey_count(arc_survey *survey);

/* Gives the live nodes their counts back, so that only the garbage has tallies. */
void arc_survey_sweep(arc_survey *survey);

/* Gives every node its count back. */
void arc_survey_abandon(arc_survey *survey);

void arc_survey_free(arc_survey *survey);

/* For the survey's own arrays. Returns one twice as large, or sets `failed` and returns the same.
 */
void *arc_survey_grow(arc_survey *survey, void *items, size_t *capacity, size_t item_size);

ARC_INLINE uint32_t arc_shape_of_node(const arc_header *node) {
    return arc_info_shape(arc_info(node));
}

ARC_INLINE bool arc_is_tally(uint32_t count) {
    return (count & ARC_TALLY) == ARC_TALLY;
}

/* Atomic only for the sake of Debug's capture, which may be reading it. */
ARC_INLINE void arc_set_count(arc_header *object, uint32_t count) {
    __atomic_store_n(&object->count, count, __ATOMIC_RELAXED);
}

/* The count word that a tally stands for. */
ARC_INLINE uint32_t arc_count_of_tally(const arc_survey *survey, uint32_t tally) {
    if (ARC_UNLIKELY(tally & ARC_TALLY_WIDE))
        return survey->wide[tally % ARC_TALLY_WIDE].count;
    return tally & (~ARC_IMPL_NUMBER | ARC_TALLY_COUNT);
}

/* The object of a candidate's item, or NULL. A shared one may be dying on another thread, so unless
 * those are stopped only its entry is read. */
ARC_INLINE arc_header *arc_candidate_object(bool threads_stopped, uint64_t bits) {
    const arc_impl_entry *entry = arc_bits_entry(bits);
    uint32_t ignored = threads_stopped ? ARC_SHARED_TARGET : 0;
    if ((arc_impl_entry_state(entry) & ~ignored) != bits >> 32)
        return NULL;
    /* Candidates mostly lie in memory in the order that they were added in. */
    __builtin_prefetch((char *)entry->target + 2048, 1);
    return entry->target;
}

typedef void arc_node_action(arc_survey *survey, arc_header *node, uint32_t shape);

/* Calls `act` for each object that has a tally when its turn comes, the candidates first. */
ARC_INLINE void arc_each_node(arc_survey *survey, arc_node_action *act) {
    const uint64_t *end = survey->candidates->items + survey->candidates->count;
    const bool threads_stopped = survey->threads_stopped;
    for (const uint64_t *item = survey->candidates->items + survey->first; item < end; item++) {
        arc_header *object = arc_candidate_object(threads_stopped, *item);
        if (object && arc_is_tally(arc_impl_count(object)))
            act(survey, object, arc_entry_shape(arc_bits_entry(*item)));
    }
    for (const arc_roll *roll = survey->found; roll; roll = roll->next)
        for (size_t i = 0; i < roll->count; i++)
            if (arc_is_tally(arc_impl_count(arc_roll_object(roll, i))))
                act(survey, arc_roll_object(roll, i), arc_shape_of_node(arc_roll_object(roll, i)));
}

typedef void arc_edge_action(arc_survey *survey, arc_header *child);

/* Calls `act` for each edge of a node whose shape has a mask and no hooks. False for any other. */
ARC_INLINE bool arc_each_masked_edge(arc_survey *survey, arc_header *node, uint32_t shape,
                                     arc_edge_action *act) {
    survey->work++;
    if (shape & (ARC_IMPL_TABLE | ARC_IMPL_HOOKS))
        return false;
    for (shape &= ARC_IMPL_MASK; shape; shape &= shape - 1) {
        void *child = *arc_impl_masked_slot(node, shape);
        if (arc_impl_is_object(child))
            act(survey, child);
    }
    return true;
}

/* The same for any node. Empty slots are work too, so this goes through the spans itself. Edges
 * beyond the table go to the survey's visitor. A weak map's pair is met from its map and from its
 * key, since the candidates may reach only one; a value that is shared is left out unless the
 * threads are stopped. */
ARC_INLINE void arc_each_other_edge(arc_survey *survey, arc_header *node, uint32_t shape,
                                    arc_edge_action *act,
                                    void (*meet)(arc_survey *survey, arc_pair *pair)) {
    ARC_EACH_SPAN (span, node, node->type) {
        for (size_t i = 0; i < arc_strong_count(span); i++)
            if (arc_impl_is_object(span.first[i]))
                act(survey, span.first[i]);
        survey->work += span.count;
        if (ARC_LIKELY(!arc_span_is_compound(span)))
            continue;
        ARC_EACH_SLOT (cursor, node, span.field, 1) {
            arc_header *child = arc_slot_object(arc_cursor_slot(&cursor));
            if (child)
                act(survey, child);
        }
    }
    if (!(shape & ARC_IMPL_HOOKS))
        return;
    for (arc_pair *pair = arc_first_pair_of_key(arc_info(node)); pair;
         pair = arc_next_pair_of_key(pair), survey->work++)
        meet(survey, pair);
    if (node->type != &arc_weak_map_type) {
        survey->has_owners |= arc_type_owner(node->type) != NULL;
        arc_visit_beyond_table(node, &survey->visitor);
        return;
    }
    arc_map_cursor at = {0};
    while (arc_map_advance((const arc_weak_map *)node, &at, false))
        if (at.value_is_object && (!at.shared || survey->threads_stopped))
            meet(survey, at.pair);
    survey->work += at.next;
}

#endif
