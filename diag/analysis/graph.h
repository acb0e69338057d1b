/* The analysis's view of a snapshot. Node number N is its working state for object number N. */
#ifndef ARC_DBG_ANALYSIS_GRAPH_H
#define ARC_DBG_ANALYSIS_GRAPH_H

#include "diag/snapshot/snapshot.h"

/* diag/cli/arc-leaks.1 defines the classes. */
typedef enum arc_dbg_class {
    ARC_DBG_GARBAGE, /* unreachable; once components are known, held by a cycle and not on one */
    ARC_DBG_ROOTED,
    ARC_DBG_UNEXAMINED,
    ARC_DBG_OUTSTANDING,
    ARC_DBG_COLLECTABLE,
    ARC_DBG_CYCLE
} arc_dbg_class;

typedef struct arc_dbg_node {
    uint32_t outside;   /* how many of the object's references no edge accounts for */
    uint32_t component; /* which strongly connected component, if leaked and on a cycle; else
                           ARC_DBG_NONE */
    uint32_t mark;      /* for any stage to use; ARC_DBG_NONE between stages */
    uint8_t class;
    bool root : 1;
    bool foreign : 1;
    bool doubtful : 1; /* as in the snapshot, or the target of more edges than it has references */
    bool may_be_changing : 1; /* it is on a cycle that is leaked unless a thread is changing it */
    bool leads : 1;           /* paths into its unreachable cycle start here */
} arc_dbg_node;

typedef struct arc_dbg_graph {
    arc_dbg_snapshot *snapshot;
    arc_dbg_node *nodes;
    uint32_t count;
    uint32_t *queue;     /* room for every node, for any stage to use */
    uint32_t components; /* how many there are */
} arc_dbg_graph;

#define ARC_DBG_EACH_EDGE(edge, graph, node)                                                       \
    for (const arc_dbg_edge *                                                                      \
             edge = arc_dbg_edge_at(graph, arc_dbg_object_at(graph, node)->first_edge),            \
            *edge##_end = arc_dbg_edge_at(graph, arc_dbg_edges_end((graph)->snapshot, node));      \
         (edge) != edge##_end; (edge)++)

static inline arc_dbg_object *arc_dbg_object_at(const arc_dbg_graph *graph, uint32_t node) {
    return &graph->snapshot->objects.items[node];
}

/* A snapshot with no edges has no table to add an index to. */
static inline const arc_dbg_edge *arc_dbg_edge_at(const arc_dbg_graph *graph, uint32_t edge) {
    static const arc_dbg_edge none;
    return graph->snapshot->edges.items ? &graph->snapshot->edges.items[edge] : &none;
}

static inline uint64_t arc_dbg_serial(const arc_dbg_graph *graph, uint32_t node) {
    return arc_dbg_object_at(graph, node)->serial;
}

static inline bool arc_dbg_held_from_outside(const arc_dbg_node *node) {
    return node->outside > 0;
}

#endif
