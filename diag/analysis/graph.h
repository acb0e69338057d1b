/* A snapshot of the live objects and the strong edges between them. */
#ifndef ARC_DBG_GRAPH_H
#define ARC_DBG_GRAPH_H

#include "arc/object/edges.h"
#include "diag/support/arena.h"
#include "diag/track/live.h"
#include "diag/track/probe.h"

#define ARC_DBG_NONE UINT32_MAX

typedef enum arc_dbg_class {
    ARC_DBG_GARBAGE, /* unreachable: until components are known, then held by a cycle */
    ARC_DBG_ROOTED,
    ARC_DBG_UNEXAMINED,
    ARC_DBG_OUTSTANDING,
    ARC_DBG_CYCLE
} arc_dbg_class;

typedef struct arc_dbg_node {
    arc_header *object;
    arc_dbg_record *record;
    uint32_t first_edge; /* its edges end where the next node's start */
    uint32_t count;
    uint32_t incoming;
    uint32_t component; /* of the leaked nodes on a cycle: which one; else ARC_DBG_NONE */
    uint32_t mark;      /* each stage's own; ARC_DBG_NONE between stages */
    uint8_t class;
    bool root : 1;
    bool foreign : 1;  /* another thread may be using it, or was at a fork */
    bool doubtful : 1; /* dying, gone, miscounted, or changing under the analysis */
    bool readable : 1; /* its hooks may be called */
} arc_dbg_node;

typedef struct arc_dbg_edge {
    uint32_t target;
    uint32_t step; /* the atom of "Type\0field" */
} arc_dbg_edge;

typedef struct arc_dbg_graph {
    arc_dbg_node *nodes; /* and one more, which ends the last one's edges */
    uint32_t count;
    ARC_DBG_VECTOR(arc_dbg_edge) edges;
    uint32_t *queue;     /* room for every node, for any stage to use */
    uint32_t components; /* are numbered below this */
    bool unread;         /* some hooks or buffers were not read, so edges are missing */
} arc_dbg_graph;

#define ARC_DBG_EACH_EDGE(edge, graph, node)                                                       \
    for (const arc_dbg_edge *edge = (graph)->edges.items + (graph)->nodes[node].first_edge;        \
         (edge) < (graph)->edges.items + (graph)->nodes[(node) + 1].first_edge; (edge)++)

ARC_INLINE bool arc_dbg_held_from_outside(const arc_dbg_node *node) {
    return node->count > node->incoming;
}

/* The strong slots of a field that lie inside the object. Safe while another thread changes it. */
ARC_INLINE arc_slots arc_dbg_inline_slots(const arc_header *object, const arc_dbg_record *record,
                                          const arc_field *field) {
    if (field->kind == ARC_FIELD_STRONG_BUFFER)
        return (arc_slots){NULL, 0};
    arc_slots slots = arc_slots_of(object, field);
    size_t room = (arc_dbg_size(record) - field->offset) / sizeof(void *);
    return (arc_slots){slots.first, slots.count < room ? slots.count : room};
}

#endif
