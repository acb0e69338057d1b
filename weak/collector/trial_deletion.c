#include "weak/collector/trial_deletion.h"

#include "arc/base/fault.h"
#include "arc/death/death.h"
#include "arc/heap/large.h"

enum {
    NODES_AT_ONCE = 8,  /* are zeroed. The array has that many to spare, */
    NODES_IN_FRONT = 4, /* so that marking can skip four at a time */
    FIRST_WORDS = 2048,
    HELD = 1 << 30,       /* the tally of a seat that has no object to judge */
    NODES_PER_CHECK = 32, /* for room in the record, which is also checked at each full array */
    WORDS_SLACK = (NODES_PER_CHECK + 1) * (ARC_CHILDREN_ROOM + 1)
};

void *arc_graph_scratch(size_t size) {
    void *memory = arc_scratch_new(size);
    if (memory)
        arc_scratch_conceal(memory);
    return memory;
}

static bool add_nodes(arc_seat_block *block, const void *graph) {
    arc_node *nodes = arc_graph_scratch((ARC_BLOCK_SEATS + NODES_AT_ONCE) * sizeof *nodes);
    for (size_t i = 0; nodes && i <= ARC_BLOCK_SEATS; i += NODES_AT_ONCE) {
        memset(nodes + i, 0, NODES_AT_ONCE * sizeof *nodes);
        __asm__("" : "+r"(i)); /* or gcc emits a slow string instruction */
    }
    if (nodes)
        nodes[NODES_IN_FRONT - 1].tally = HELD;
    block->nodes = nodes ? nodes + NODES_IN_FRONT : NULL;
    block->node_zero = (uintptr_t)block->nodes - block->first * sizeof *nodes;
    block->graph = nodes ? graph : NULL;
    block->live = 0;
    return nodes != NULL;
}

void arc_block_drop_nodes(arc_seat_block *block) {
    block->graph = NULL;
    if (block->nodes)
        arc_scratch_free((arc_node *)arc_impl_take(&block->nodes) - NODES_IN_FRONT);
    if (block->edges)
        arc_scratch_free(arc_impl_take(&block->edges));
}

/* ---- Scanning ---- */

/* After a failure the record is useless, so it starts again at the front. */
static ARC_NOINLINE void grow_record(arc_graph *graph) {
    size_t used = graph->used;
    uint32_t *larger = graph->failed || used > ARC_NODE_END / 4
                           ? NULL
                           : arc_graph_scratch((2 * used + WORDS_SLACK) * sizeof *larger);
    graph->failed = !larger;
    if (!larger) {
        graph->used = 0;
        return;
    }
    memcpy(larger, graph->words, used * sizeof *larger);
    arc_scratch_free(graph->words);
    graph->words = larger;
    graph->room = 2 * used;
}

ARC_INLINE void make_room_to_record(arc_graph *graph) {
    if (ARC_UNLIKELY(graph->used > graph->room))
        grow_record(graph);
}

static bool add_found_block(arc_graph *graph) {
    if (!graph->most_found)
        return false;
    graph->failed = graph->failed || !arc_list_extend(graph->seats, &graph->blocks) ||
                    !add_nodes(graph->blocks.last, graph);
    if (graph->failed)
        return false;
    graph->found_block = graph->blocks.last;
    graph->found_block->mixed = true;
    graph->found_room = arc_min(graph->most_found, ARC_BLOCK_SEATS);
    graph->most_found -= graph->found_room;
    return true;
}

/* The node of an object, which this may add; or ARC_NO_SEAT if it counts as held from outside. */
static ARC_NOINLINE uint32_t find_any_node(arc_graph *graph, arc_header *object) {
    if (arc_number(object) >= ARC_IMPL_BAND || (arc_shared(object) && !graph->children.shared_too))
        return ARC_NO_SEAT;
    ARC_DEBUG_CALL(touch(object, "a collection"));
    uint32_t info = arc_info(object);
    if (arc_info_is_dying(info) || arc_info_storage(info) >= ARC_IMPL_STACK)
        return ARC_NO_SEAT;
    uint32_t number = arc_seat_of(graph->seats, info);
    if (number != ARC_NO_SEAT || !(graph->found_room || add_found_block(graph)))
        return arc_is_node(graph, number) ? number : ARC_NO_SEAT;
    graph->found_room--;
    number = arc_seats_add(graph->seats, &graph->blocks, object, ARC_SEAT_FOUND);
    graph->failed |= number == ARC_NO_SEAT;
    return number;
}

/* Records an edge at `*used`, if that needs no call. */
ARC_INLINE bool record_simply(arc_graph *graph, arc_header *child, uint32_t *words, size_t *used) {
    if (ARC_UNLIKELY(!child) || ARC_UNLIKELY(!arc_impl_is_object(child)))
        return true;
    uint32_t info = arc_info(child);
    size_t number = (uint32_t)(info - ARC_SEATED);
    if (ARC_LIKELY(number < 0U - ARC_SEATED)) {
        const arc_seat_block *block = arc_block_of_seat(number);
        if (ARC_UNLIKELY(block->graph != graph))
            return block->owner == graph->seats;
        arc_node_in(block, number)->tally--;
        words[(*used)++] = (uint32_t)number;
    } else if (!(info & ~ARC_LEAF_INFO) && arc_impl_count(child) == 1) {
        graph->leaves++;
    } else if (ARC_LIKELY(graph->found_room && arc_can_be_seated(child, info))) {
        arc_seat_block *block = graph->found_block;
        graph->found_room--;
        block->nodes[block->count].tally--;
        words[(*used)++] = arc_seat_in(block, child, info, ARC_SEAT_FOUND);
    } else {
        return false;
    }
    return true;
}

static ARC_NOINLINE size_t record_from(arc_graph *graph, const void **word, const void **end,
                                       size_t used) {
    for (; word != end; word++) {
        arc_header *child = arc_impl_header(*word);
        uint32_t number = record_simply(graph, child, graph->words, &used)
                              ? ARC_NO_SEAT
                              : find_any_node(graph, child);
        if (number != ARC_NO_SEAT) {
            arc_node_at(number)->tally--;
            graph->words[used++] = number;
        }
    }
    return used;
}

/* Records the children that have been listed, and empties that array. Returns the record's new
 * length, for the caller to store. */
ARC_INLINE size_t record_children(arc_graph *graph) {
    const void **word = graph->children.words;
    const void **end = graph->children.lister.next;
    size_t used = graph->used;
    if (word == end)
        return used;
    graph->children.lister.next = word;
    uint32_t *words = graph->words;
    do {
        if (ARC_UNLIKELY(!record_simply(graph, arc_impl_header(*word), words, &used)))
            return record_from(graph, word, end, used);
    } while (++word != end);
    return used;
}

static void take_graph_children(arc_impl_lister *lister) {
    arc_graph *graph = (arc_graph *)lister;
    const void **end = lister->next;
    lister->next = graph->children.words;
    graph->used = record_from(graph, lister->next, end, graph->used);
    make_room_to_record(graph);
}

/* Both ends record the edge, and the first to be scanned takes it off the tally. The other end is
 * named by its registry entry, since it may get a seat only later. A key has an entry already. */
static void record_ephemeron(arc_children *children, const arc_pair *pair, bool from_key) {
    arc_graph *graph = (arc_graph *)children;
    uint32_t value = find_any_node(graph, pair->value);
    if (value == ARC_NO_SEAT)
        return;
    arc_header *other = arc_undisguise(from_key ? pair->map : pair->key);
    uint32_t index = 0;
    if (pair->attachment.subject && pair->map != pair->key && !arc_info_is_dying(arc_info(other))) {
        graph->failed |= !arc_registry_can_enrol(other);
        index = graph->failed ? 0 : arc_bits_index(arc_registry_track(other));
    }
    uint32_t seat = index ? arc_seat_of_entry(graph->seats, index) : ARC_NO_SEAT;
    if (!arc_is_node(graph, seat) || !(arc_node_at(seat)->end & ARC_NODE_SCANNED))
        arc_node_at(value)->tally--;
    graph->words[graph->used++] = ARC_EDGE_EPHEMERON | index;
    graph->words[graph->used++] = value;
    make_room_to_record(graph);
}

/* A borrow holds no count, so its hazard pointer stands in for one. */
static ARC_NOINLINE uint32_t references_to(const arc_header *object) {
    ARC_DEBUG_CALL(touch(object, "a collection"));
    return arc_number(object) + (arc_shared(object) && arc_hazards_name(object));
}

/* Lists the children of a seat that is empty or has an observer, and counts its references. */
static ARC_NOINLINE void list_observed(arc_graph *graph, arc_node *node, uint64_t seat) {
    arc_header *object = arc_seat_object(seat, graph->children.shared_too);
    if (!object) {
        node->tally = HELD;
        return;
    }
    node->tally += references_to(object);
    arc_list_children(&graph->children, object, arc_seat_shape(seat));
}

ARC_INLINE void scan_node(arc_graph *graph, arc_node *node, uint64_t seat) {
    arc_header *object = (arc_header *)(uintptr_t)(seat & ARC_SEAT_ADDRESS);
    if (ARC_LIKELY(object) && ARC_LIKELY(!(seat & ARC_SEAT_OBSERVER))) {
        node->tally += object->count;
        arc_list_unattached(&graph->children, object, (uint32_t)(seat >> ARC_SEAT_SHAPE_SHIFT));
    } else {
        list_observed(graph, node, seat);
    }
    size_t used = record_children(graph);
    if (ARC_UNLIKELY(graph->leaves != 0)) {
        graph->words[used++] = ARC_EDGE_LEAVES | graph->leaves;
        graph->children.elements += graph->leaves;
        graph->leaves = 0;
        graph->has_leaves = true;
    }
    graph->used = used;
    node->end = ARC_NODE_SCANNED | (uint32_t)used;
}

/* Scans a few nodes, and returns the work that it took. */
static ARC_NOINLINE size_t scan_some(arc_graph *graph, arc_seat_block *block, size_t most) {
    size_t before = graph->children.elements + graph->used;
    size_t count = arc_min(block->count - graph->index, most);
    const uint64_t *seat = block->seats + graph->index;
    for (arc_node *node = block->nodes + graph->index, *last = node + count; node != last;) {
        make_room_to_record(graph);
        for (arc_node *end = node + arc_min((size_t)(last - node), NODES_PER_CHECK); node != end;
             node++)
            scan_node(graph, node, *seat++);
    }
    graph->index += (uint32_t)count;
    return count + arc_excess(graph->children.elements + graph->used, before);
}

/* Found objects may join the very block that is being scanned. A slice looks at its budget often,
 * since any object may be large. */
static size_t scan_nodes(arc_graph *graph, size_t budget) {
    while (graph->block && budget && !graph->failed) {
        arc_seat_block *block = graph->block;
        size_t work = scan_some(graph, block, budget > SIZE_MAX / 4 ? ARC_BLOCK_SEATS : 4);
        graph->work += work;
        budget = arc_excess(budget, work);
        if (graph->index < block->count)
            continue;
        size_t size = graph->used * sizeof(uint32_t);
        if ((block->edges = arc_graph_scratch(size + sizeof(uint32_t))))
            memcpy(block->edges, graph->words, size);
        graph->failed |= !block->edges;
        graph->used = 0;
        graph->block = block->next;
        graph->index = 0;
    }
    return budget;
}

/* ---- Marking ---- */

/* The end that is marked later finds the other marked already. */
static ARC_NOINLINE bool other_end_is_live(const arc_graph *graph, uint32_t word) {
    uint32_t index = word - ARC_EDGE_EPHEMERON;
    uint32_t seat = index ? arc_seat_of_entry(graph->seats, index) : ARC_NO_SEAT;
    return !arc_is_node(graph, seat) || arc_node_at(seat)->end & ARC_NODE_LIVE;
}

/* A node that is marked has no more use for its tally, which links the stack. */
ARC_INLINE uint32_t mark_node(arc_node *node, uint32_t number, uint32_t stack) {
    node->tally = stack;
    node->end |= ARC_NODE_LIVE;
    return number;
}

static ARC_NOINLINE size_t mark_nodes(arc_graph *graph, size_t budget) {
    arc_seat_block *const *blocks = __atomic_load_n(&arc_seat_blocks, __ATOMIC_ACQUIRE);
    uint32_t stack = graph->stack;
    ptrdiff_t left = (ptrdiff_t)budget;
    while (left > 0 && (stack || graph->block)) {
        if (!stack) {
            arc_seat_block *block = graph->block;
            graph->block = block->next;
            uint32_t count = block->live < block->count ? block->count : 0;
            for (arc_node *first = block->nodes, *node = first + count;;) {
                while (!(node[-1].tally | node[-2].tally | node[-3].tally | node[-4].tally))
                    node -= 4;
                while (!(--node)->tally)
                    continue;
                if (node < first)
                    break;
                if (!(node->end & ARC_NODE_LIVE))
                    stack = mark_node(node, block->first + (uint32_t)(node - first), stack);
            }
            left -= 1 + (ptrdiff_t)count / 4;
        }
        while (stack && left > 0) {
            arc_seat_block *block = blocks[stack / ARC_BLOCK_SEATS];
            arc_node *node = arc_node_in(block, stack);
            const uint32_t *word = block->edges + arc_edges_start(node);
            const uint32_t *end = block->edges + (node->end & ARC_NODE_END);
            left -= 1 + (end - word);
            stack = node->tally;
            node->tally = ARC_ORDER_DONE | ARC_ORDER_OWNED;
            block->live++;
            for (; word != end; word++) {
                if (ARC_UNLIKELY(*word >= ARC_EDGE_LEAVES)) {
                    if (ARC_UNLIKELY(*word & ARC_EDGE_EPHEMERON))
                        word += !other_end_is_live(graph, *word);
                    continue;
                }
                arc_node *child = arc_node_in(blocks[*word / ARC_BLOCK_SEATS], *word);
                if (!(child->end & ARC_NODE_LIVE))
                    stack = mark_node(child, *word, stack);
            }
        }
    }
    graph->stack = stack;
    return left > 0 ? (size_t)left : 0;
}

/* ---- The phases ---- */

arc_graph *arc_graph_new(arc_seats *seats, arc_seat_list *candidates, size_t most_found) {
    arc_graph *graph = arc_graph_scratch(sizeof *graph);
    uint32_t *words = graph ? arc_graph_scratch((FIRST_WORDS + WORDS_SLACK) * sizeof *words) : NULL;
    if (!words) {
        if (graph)
            arc_scratch_free(graph);
        return NULL;
    }
    memset(&graph->seats, 0, sizeof *graph - offsetof(arc_graph, seats));
    arc_children_init(&graph->children, take_graph_children, false);
    graph->children.meet = record_ephemeron;
    graph->seats = seats;
    graph->most_found = most_found;
    graph->words = words;
    graph->room = FIRST_WORDS;
    arc_list_join(&graph->blocks, candidates);
    graph->block = graph->blocks.first;
    return graph;
}

static size_t prepare_nodes(arc_graph *graph, size_t budget) {
    for (; graph->block && budget && !graph->failed; graph->block = graph->block->next) {
        graph->failed = !add_nodes(graph->block, graph);
        budget = arc_excess(budget, ARC_BLOCK_SEATS / 4);
    }
    return budget;
}

/* If the program has not run since the scan began, a tally below zero is its mistake. */
static void check_tallies(const arc_graph *graph) {
    for (const arc_seat_block *block = graph->blocks.first; block; block = block->next) {
        for (uint32_t i = 0; i < block->count; i++) {
            const arc_header *object = arc_seat_object(block->seats[i], true);
            if ((int32_t)block->nodes[i].tally < 0)
                arc_raise_about(
                    ARC_FAULT_BAD_HOOK, object,
                    "a collection found more edges to a %s than it has references: a field was not "
                    "retained, or a traverse hook reports an edge that is not held",
                    arc_name_of(object));
        }
    }
}

bool arc_graph_advance(arc_graph *graph, size_t budget, bool shared_too) {
    bool at_once = budget == SIZE_MAX && graph->phase == ARC_PREPARE;
    budget = arc_min(budget, SIZE_MAX / 2);
    graph->children.shared_too = shared_too;
    arc_children_forget_type(&graph->children);
    while (graph->phase != ARC_ORDERED && !graph->failed) {
        if (ARC_DEBUG && at_once && graph->phase == ARC_MARK)
            check_tallies(graph);
        budget = graph->phase == ARC_PREPARE ? prepare_nodes(graph, budget)
                 : graph->phase == ARC_SCAN  ? scan_nodes(graph, budget)
                 : graph->phase == ARC_MARK  ? mark_nodes(graph, budget)
                                             : arc_graph_order(graph, budget);
        if (!budget && !graph->failed)
            return false;
        graph->phase += !graph->failed;
        graph->index = 0;
        graph->block = graph->blocks.first;
    }
    if (graph->failed)
        graph->order = ARC_NO_SEAT;
    return true;
}

void arc_graph_return_block(arc_graph *graph, arc_seat_list *to) {
    arc_seat_block *block = arc_list_pop(&graph->blocks);
    arc_block_drop_nodes(block);
    for (size_t i = 0; i < 4; i++) /* enough for a search record for each of its nodes */
        arc_graph_free_searches(graph);
    arc_seats_sift_block(block, to);
}

void arc_graph_free(arc_graph *graph, arc_seat_list *to) {
    while (graph->blocks.first)
        arc_graph_return_block(graph, to);
    while (arc_graph_free_searches(graph))
        continue;
    arc_scratch_free(graph->words);
    arc_scratch_free(graph);
}
