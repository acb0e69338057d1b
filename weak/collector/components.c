/* The strongly connected components of the nodes that are not live (Tarjan, 1972). A node's tally,
 * which is zero, becomes its *rank* when it is visited: its height on Tarjan's stack. Once its
 * component is complete, the tally is its link in the order, which is above every rank. */
#include "arc/heap/large.h"
#include "weak/collector/trial_deletion.h"

/* A place on the stack. A node stays there until its component is complete. */
typedef struct arc_search {
    struct arc_search *above;
    struct arc_search *parent; /* on the path of the search */
    arc_node *node;
    const uint32_t *edge, *end; /* that are still to be followed */
    uint32_t low;               /* the least rank that those before them lead to */
    uint32_t number;
    uint32_t rank;
} arc_search;

enum {
    SEARCHES_PER_CHUNK = 140
};

/* Places from that rank up, or NULL. The first record of each chunk links the chunks. */
static ARC_NOINLINE arc_search *more_searches(arc_graph *graph, uint32_t rank) {
    arc_search *chunk = arc_graph_scratch(SEARCHES_PER_CHUNK * sizeof *chunk);
    graph->failed |= !chunk;
    if (!chunk)
        return NULL;
    chunk->parent = graph->search_chunks;
    graph->search_chunks = chunk;
    for (size_t i = 1; i < SEARCHES_PER_CHUNK; i++) {
        chunk[i].above = &chunk[i + 1];
        chunk[i].rank = rank++;
    }
    chunk[SEARCHES_PER_CHUNK - 1].above = NULL;
    return chunk + 1;
}

bool arc_graph_free_searches(arc_graph *graph) {
    arc_search *chunk = graph->search_chunks;
    if (chunk) {
        graph->search_chunks = chunk->parent;
        arc_scratch_free(chunk);
    }
    return chunk != NULL;
}

/* Components are completed after all that they reach, so each goes in front of the others. */
ARC_INLINE void order_cycle(arc_graph *graph, const arc_search *first, const arc_search *unused,
                            uint32_t flags) {
    const arc_search *member = first;
    for (; member->above != unused; member = member->above, flags &= ~ARC_ORDER_FIRST)
        member->node->tally = flags | member->above->number;
    member->node->tally = flags | graph->order;
    graph->order = first->number;
}

ARC_INLINE void order_alone(arc_graph *graph, arc_node *node, uint32_t number, uint32_t flags) {
    node->tally = flags | graph->order;
    graph->order = number;
}

/* Puts a node in the place `search`, at the end of the path. */
ARC_INLINE void visit_node(arc_search *search, arc_search *parent, const arc_seat_block *block,
                           arc_node *node, uint32_t number) {
    search->parent = parent;
    search->node = node;
    search->number = number;
    search->edge = block->edges + arc_edges_start(node);
    search->end = block->edges + (node->end & ARC_NODE_END);
    search->low = UINT32_MAX;
    node->tally = search->rank;
}

/* An edge to a node that is on the stack, or was taken for a source. */
ARC_INLINE void meet_visited(arc_graph *graph, arc_search *search, arc_node *child) {
    if (ARC_UNLIKELY(child->tally & ARC_ORDER_DONE)) {
        child->tally |= ARC_ORDER_OWNED;
        graph->owned_late |= (child->tally & ARC_ORDER_CYCLIC) != 0;
    } else if (child->tally < search->low) {
        search->low = child->tally;
    }
}

/* Searches on until the path is empty, or `*visits` have been made. Returns the path. */
ARC_INLINE arc_search *search_on(arc_graph *graph, arc_search *search, uint32_t *visits) {
    const uint32_t source = ARC_ORDER_DONE | ARC_ORDER_FIRST;
    const uint32_t owned = source | ARC_ORDER_OWNED;
    arc_seat_block *const *blocks = __atomic_load_n(&arc_seat_blocks, __ATOMIC_ACQUIRE);
    arc_search *unused = graph->unused;
    const uint32_t *edge = search->edge;
    for (;;) {
        while (ARC_LIKELY(edge != search->end)) {
            size_t word = *edge;
            if (ARC_UNLIKELY(word >= ARC_EDGE_LEAVES)) {
                edge++;
                continue;
            }
            const arc_seat_block *block = blocks[word / ARC_BLOCK_SEATS];
            arc_node *child = arc_node_in(block, word);
            if (child->tally) {
                if (!(child->tally & ARC_ORDER_OWNED))
                    meet_visited(graph, search, child);
                edge++;
            } else if (child->end == child[-1].end) {
                order_alone(graph, child, (uint32_t)word, owned);
                edge++;
            } else {
                search->edge = edge + 1;
                visit_node(unused, search, block, child, (uint32_t)word);
                search = unused;
                unused = search->above;
                if (ARC_UNLIKELY(!--*visits) || ARC_UNLIKELY(!unused)) {
                    graph->unused = unused;
                    return search;
                }
                edge = search->edge;
            }
        }
        arc_search *parent = search->parent;
        if (search->low < search->rank) {
            parent->low = parent->low < search->low ? parent->low : search->low;
        } else {
            if (search->low == search->rank)
                order_cycle(graph, search, unused, (parent ? owned : source) | ARC_ORDER_CYCLIC);
            else
                order_alone(graph, search->node, search->number, parent ? owned : source);
            unused = search;
            if (!parent) {
                graph->unused = unused;
                return NULL;
            }
        }
        search = parent;
        edge = search->edge;
    }
}

/* Orders the rest of a block, and all that it reaches, unless the visits or the memory run out. */
static ARC_NOINLINE uint32_t order_block(arc_graph *graph, const arc_seat_block *block,
                                         uint32_t visits) {
    arc_search *path = graph->path;
    arc_node *node = block->nodes + graph->index;
    for (const arc_node *end = block->nodes + block->count; visits;) {
        if (!path) {
            while (node->tally)
                node++;
            if (node == end)
                break;
            path = graph->unused;
            visit_node(path, NULL, block, node, block->first + (uint32_t)(node - block->nodes));
            graph->unused = path->above;
            visits--;
        } else if (ARC_UNLIKELY(!graph->unused) &&
                   !(graph->unused = path->above = more_searches(graph, path->rank + 1))) {
            return 0;
        }
        if (visits)
            path = search_on(graph, path, &visits);
    }
    graph->path = path;
    graph->index = (uint32_t)(node - block->nodes);
    return visits;
}

size_t arc_graph_order(arc_graph *graph, size_t budget) {
    const size_t work_per_node = 4;
    uint32_t visits = (uint32_t)arc_min(budget / work_per_node + 1, UINT32_MAX);
    while (graph->block && visits) {
        if (graph->block->live < graph->block->count &&
            ((!graph->search_chunks && !(graph->unused = more_searches(graph, 1))) ||
             !(visits = order_block(graph, graph->block, visits))))
            return 0;
        visits = (uint32_t)arc_excess(visits, ARC_BLOCK_SEATS / 16);
        graph->block = graph->block->next;
        graph->index = 0;
    }
    return !graph->block;
}

void arc_graph_spread_owned(const arc_graph *graph) {
    for (uint32_t first = graph->owned_late ? graph->order : ARC_NO_SEAT, end = 0; first;
         first = end) {
        uint32_t flags = 0;
        end = first;
        do {
            flags |= arc_node_at(end)->tally;
            end = arc_node_at(end)->tally & ARC_ORDER_NEXT;
        } while (end && !(arc_node_at(end)->tally & ARC_ORDER_FIRST));
        for (uint32_t at = first; flags & ARC_ORDER_OWNED && at != end;
             at = arc_node_at(at)->tally & ARC_ORDER_NEXT)
            arc_node_at(at)->tally |= ARC_ORDER_OWNED;
    }
}
