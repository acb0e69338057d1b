/* Trial deletion (Christopher, 1984; Bacon and Rajan, 2001) over a *graph*. Its *nodes* are some of
 * a collector's candidates, and the objects that are *found* from them, which get seats meanwhile.
 *
 *   prepare  Each block gets an array of nodes. No count word is ever changed.
 *   scan     Each object is traversed once. Its *tally* is its count less the edges to it from
 *            nodes, and its edges are recorded as seat numbers. The rest reads only this record.
 *   mark     A node whose tally is not zero is held from outside. It is live, with all it reaches.
 *   order    The nodes that are left are sorted into strongly connected components.
 *
 * Each phase can stop and go on later. If the program ran in between, the result is only a guess,
 * but it includes all that was garbage at the start, since garbage does not change. */
#ifndef WEAK_COLLECTOR_TRIAL_DELETION_H
#define WEAK_COLLECTOR_TRIAL_DELETION_H

#include "weak/collector/children.h"
#include "weak/collector/seats.h"

typedef struct arc_node {
    uint32_t tally; /* from marking on, a link or a rank */
    uint32_t end;   /* of its edges among the block's, and these flags */
} arc_node;

#define ARC_NODE_SCANNED 0x80000000U
#define ARC_NODE_LIVE 0x40000000U
#define ARC_NODE_END 0x3FFFFFFFU

/* A recorded word is a seat's number, or has one of these. A *leaf* has no edge and no hook; one
 * that has a single reference lives and dies with its holder, and needs no node. */
#define ARC_EDGE_LEAVES 0x40000000U /* last, with the number of such leaves */
/* With the registry index of an ephemeron's other end. The next word is an edge to its value, which
 * is live only if both ends are. */
#define ARC_EDGE_EPHEMERON 0x80000000U

/* In the end, every tally has DONE. That of a node that is not live is the next node in the order,
 * with these. */
#define ARC_ORDER_DONE 0x80000000U
#define ARC_ORDER_FIRST 0x40000000U  /* of its component */
#define ARC_ORDER_CYCLIC 0x20000000U /* there is an edge within the component */
#define ARC_ORDER_OWNED 0x10000000U  /* another component has an edge to the node's */
#define ARC_ORDER_NEXT 0x0FFFFFFFU

typedef enum arc_phase {
    ARC_PREPARE,
    ARC_SCAN,
    ARC_MARK,
    ARC_ORDER,
    ARC_ORDERED
} arc_phase;

typedef struct arc_graph {
    arc_children children;
    arc_seats *seats;
    arc_seat_list blocks;        /* the candidates', and then the found objects' */
    arc_seat_block *found_block; /* the last, if it is for found objects */
    size_t most_found;           /* beyond found_room. More objects count as held from outside */
    arc_phase phase;
    size_t found_room; /* how many more of its seats may be taken */
    bool failed;       /* for want of memory, so nothing is garbage */
    bool owned_late;   /* some node is OWNED, and perhaps not yet the rest of its component */

    arc_seat_block *block; /* where the phase has got to */
    uint32_t index;
    uint32_t *words; /* the record of the block that is being scanned */
    size_t used, room;
    uint32_t leaves; /* of the node that is being scanned */
    bool has_leaves;
    uint32_t stack;                                   /* of nodes to mark */
    struct arc_search *path, *unused, *search_chunks; /* see components.c */

    size_t work;    /* nodes, edges and elements that were scanned */
    uint32_t order; /* the first node that is not live. A component precedes those it reaches */
} arc_graph;

/* Takes over the candidates. NULL for want of memory, and they are then left where they were. */
arc_graph *arc_graph_new(arc_seats *seats, arc_seat_list *candidates, size_t most_found);

/* Does about `budget` of work. Returns true once the graph is ordered or has failed. */
bool arc_graph_advance(arc_graph *graph, size_t budget, bool shared_too);

/* In components.c. Returns 0 unless it has finished. */
size_t arc_graph_order(arc_graph *graph, size_t budget);

/* Makes OWNED exact, once the graph is ordered. */
void arc_graph_spread_owned(const arc_graph *graph);

/* Frees some of the memory that ordering took. False if none was left. */
bool arc_graph_free_searches(arc_graph *graph);

/* Sifts the graph's first block into `to`. */
void arc_graph_return_block(arc_graph *graph, arc_seat_list *to);

/* Returns the rest in that way, and frees the graph. */
void arc_graph_free(arc_graph *graph, arc_seat_list *to);

/* Scratch memory that a snapshot does not look in, or NULL. */
void *arc_graph_scratch(size_t size);

ARC_INLINE arc_node *arc_node_in(const arc_seat_block *block, size_t number) {
    return (arc_node *)(block->node_zero + number * sizeof(arc_node));
}

ARC_INLINE arc_node *arc_node_at(uint32_t number) {
    return arc_node_in(arc_block_of_seat(number), number);
}

ARC_INLINE bool arc_is_node(const void *graph, uint32_t number) {
    return number != ARC_NO_SEAT && arc_block_of_seat(number)->graph == graph;
}

/* The array has sentinels. The one in front has a tally and no edges, and the one behind neither.
 */
ARC_INLINE uint32_t arc_edges_start(const arc_node *node) {
    return node[-1].end & ARC_NODE_END;
}

void arc_block_drop_nodes(arc_seat_block *block);

ARC_INLINE uint32_t arc_leaves_of(const arc_seat_block *block, const arc_node *node) {
    uint32_t end = node->end & ARC_NODE_END;
    uint32_t last = end > arc_edges_start(node) ? block->edges[end - 1] : 0;
    return last & ARC_EDGE_LEAVES ? last - ARC_EDGE_LEAVES : 0;
}

#endif
