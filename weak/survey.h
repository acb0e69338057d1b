/* A *survey* is a collection's picture of what the candidates reach: a *node* for each object, and
 * the edges between them as node numbers. Once it is made, finding the garbage reads no object.
 *
 * While an object is a node, its info is a *mark* that holds the node's number. Counts are never
 * changed, and no hook but traverse runs. To anything else a marked object looks as if it were
 * dying, so no inline code acts on it. */
#ifndef WEAK_SURVEY_H
#define WEAK_SURVEY_H

#include "arc/object/edges.h"
#include "weak/candidates.h"

#define ARC_MARK (ARC_IMPL_STORAGE | ARC_IMPL_DYING)
#define ARC_MOST_NODES ARC_IMPL_DYING
#define ARC_NO_NODE UINT32_MAX

typedef struct arc_node {
    arc_header *object;
    uint32_t info;      /* what the mark replaced */
    uint32_t edges_end; /* its edges start where those of the node before end */
} arc_node;

/* A weak map's pair. Its value is live only if both of its ends, the map and the key, are. */
typedef struct arc_ephemeron {
    const arc_header *ends[2];
    uint32_t value;
    uint32_t waiting; /* ends that are not yet known to be live */
    uint32_t next[2]; /* for each end, the next that waits on the same node */
    bool from_key;
} arc_ephemeron;

typedef struct arc_survey {
    arc_visitor visitor;
    uint32_t count_bits; /* what to look at in a count: SHARED too, unless threads are stopped */
    bool young;          /* an unmarked candidate is old, and counts as held from outside */
    bool failed;         /* for want of memory */
    bool has_owners;     /* some node's type has an owner */

    arc_node *nodes;
    uint32_t *outside; /* for each node, its references that no edge explains */
    size_t node_count;
    size_t node_capacity;
    size_t expanded; /* the nodes whose edges were read; the rest count as held from outside */

    uint32_t *edges;
    size_t edge_count;
    size_t edge_capacity;

    arc_ephemeron *ephemerons;
    size_t ephemeron_count;
    size_t ephemeron_capacity;

    size_t work;   /* objects and slots looked at */
    size_t widest; /* the most of that for one object */
} arc_survey;

/* The node of an object that this thread may read, or ARC_NO_NODE. */
ARC_INLINE uint32_t arc_node_of(const arc_header *object) {
    uint32_t info = arc_info(object);
    return info >= ARC_MARK ? info - ARC_MARK : ARC_NO_NODE;
}

/* Surveys from the candidates, item `first` and on, until `budget` work is done. It drops dead and
 * repeated items. `count_bits` and `young` are set, and the rest is zero. */
void arc_survey_take(arc_survey *survey, arc_candidate_block *candidates, size_t first,
                     size_t budget);

/* Leaves `outside` zero for exactly the nodes that are garbage, unless it sets `failed`. */
void arc_survey_spread_life(arc_survey *survey);

/* Gives every object its info back. The garbage stays in `nodes`, and its number is returned. */
size_t arc_survey_unmark(arc_survey *survey);

void arc_survey_free(arc_survey *survey);

#endif
