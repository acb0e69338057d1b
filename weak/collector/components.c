/* The strongly connected components of the nodes that are not live, by Pearce's form of Tarjan's
 * algorithm (Pearce, 2016). A node's tally, which is zero, becomes its *rank*: first the time of
 * its visit, and then the least that it reaches. Once its component is complete, the tally is its
 * link in the order, which is above every rank. */
#include "arc/heap/large.h"
#include "weak/collector/trial_deletion.h"

/* A node on the path of the search, or one that has left it while its component is still open. */
typedef struct arc_search {
    struct arc_search *below; /* in either stack, or among the unused */
    arc_node *node;
    const uint32_t *edge, *end;
    uint32_t number;
    uint32_t flags; /* that it has earned so far */
} arc_search;

enum {
    SEARCHES_PER_CHUNK = 200
};

/* The first record of each chunk links the chunks. */
static ARC_NOINLINE arc_search *more_searches(arc_graph *graph) {
    arc_search *chunk = arc_graph_scratch(SEARCHES_PER_CHUNK * sizeof *chunk);
    graph->failed |= !chunk;
    if (!chunk)
        return NULL;
    chunk->below = graph->search_chunks;
    graph->search_chunks = chunk;
    for (size_t i = 1; i < SEARCHES_PER_CHUNK; i++)
        chunk[i].below = i + 1 < SEARCHES_PER_CHUNK ? &chunk[i + 1] : NULL;
    return chunk + 1;
}

bool arc_graph_free_searches(arc_graph *graph) {
    arc_search *chunk = graph->search_chunks;
    if (chunk) {
        graph->search_chunks = chunk->below;
        arc_scratch_free(chunk);
    }
    return chunk != NULL;
}

/* Puts a node on the path, and returns the path. NULL for want of memory. */
ARC_INLINE arc_search *visit_node(arc_graph *graph, arc_search *path, const arc_seat_block *block,
                                  arc_node *node, uint32_t number) {
    arc_search *search = ARC_LIKELY(graph->unused) ? graph->unused : more_searches(graph);
    if (ARC_UNLIKELY(!search))
        return NULL;
    graph->unused = search->below;
    *search = (arc_search){path,
                           node,
                           block->edges + arc_edges_start(node),
                           block->edges + (node->end & ARC_NODE_END),
                           number,
                           ARC_ORDER_FIRST};
    node->tally = ++graph->unmarked;
    return search;
}

/* Components are completed after all that they reach, so each node goes in front of the others. */
ARC_INLINE void put_in_order(arc_graph *graph, arc_search *search, uint32_t flags) {
    search->node->tally = ARC_ORDER_DONE | flags | graph->order;
    graph->order = search->number;
    search->below = graph->unused;
    graph->unused = search;
}

/* An edge to a node that has been visited. */
ARC_INLINE void meet_visited(arc_search *search, arc_node *child) {
    if (child->tally & ARC_ORDER_DONE) {
        child->tally |= ARC_ORDER_OWNED;
    } else if (child->tally < search->node->tally) {
        search->node->tally = child->tally;
        search->flags = 0;
    } else {
        search->flags |= ARC_ORDER_CYCLIC;
    }
}

/* Takes a node whose edges have all been followed off the path, and returns the path. */
ARC_INLINE arc_search *leave_node(arc_graph *graph, arc_search *search) {
    arc_search *path = search->below;
    if (search->flags & ARC_ORDER_FIRST) {
        while (graph->open && graph->open->node->tally >= search->node->tally) {
            arc_search *member = graph->open;
            graph->open = member->below;
            put_in_order(graph, member, 0);
        }
        put_in_order(graph, search, search->flags);
    } else {
        search->below = graph->open;
        graph->open = search;
    }
    if (path)
        meet_visited(path, search->node);
    return path;
}

/* Searches on until the path is empty or `stop` nodes have been visited. */
static arc_search *search_on(arc_graph *graph, arc_search *search, uint32_t stop) {
    arc_seat_block *const *blocks = __atomic_load_n(&arc_seat_blocks, __ATOMIC_ACQUIRE);
    for (const uint32_t *edge = search->edge;;) {
        if (edge == search->end) {
            if (!(search = leave_node(graph, search)))
                return NULL;
            edge = search->edge;
            continue;
        }
        uint32_t word = *edge++;
        if (word >= ARC_EDGE_LEAVES)
            continue;
        const arc_seat_block *block = blocks[word / ARC_BLOCK_SEATS];
        arc_node *child = &block->nodes[word % ARC_BLOCK_SEATS];
        if (child->end & ARC_NODE_LIVE)
            continue;
        if (child->tally) {
            meet_visited(search, child);
            continue;
        }
        search->edge = edge;
        if (!(search = visit_node(graph, search, block, child, word)) || graph->unmarked >= stop)
            return search;
        edge = search->edge;
    }
}

size_t arc_graph_order(arc_graph *graph, size_t budget) {
    const size_t work_per_node = 4;
    uint32_t stop = graph->unmarked + (uint32_t)arc_min(budget / work_per_node + 1, ARC_SEAT_LIMIT);
    arc_search *path = graph->path ? search_on(graph, graph->path, stop) : NULL;
    for (; graph->block && !graph->failed; graph->block = graph->block->next, graph->index = 0) {
        const arc_seat_block *block = graph->block;
        arc_node *end = block->nodes + block->count;
        arc_node *node = block->nodes + graph->index;
        for (; node != end && !path; node++) {
            if (node->tally || node->end & ARC_NODE_LIVE)
                continue;
            path = visit_node(graph, NULL, block, node,
                              block->first + (uint32_t)(node - block->nodes));
            if (path && graph->unmarked < stop)
                path = search_on(graph, path, stop);
        }
        stop -= budget < ARC_SEAT_LIMIT ? (uint32_t)arc_min(ARC_BLOCK_SEATS / 16, stop) : 0;
        if (path || graph->unmarked >= stop) {
            graph->index = (uint32_t)(node - block->nodes);
            graph->path = path;
            return 0;
        }
    }
    return 1;
}
