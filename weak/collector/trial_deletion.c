#include "weak/collector/trial_deletion.h"

#include "arc/base/fault.h"
#include "arc/death/death.h"
#include "arc/heap/large.h"

enum {
    NODES_AT_ONCE = 8,
    FIRST_WORDS = 2048,
    WORDS_SLACK = ARC_CHILDREN_ROOM + 4 /* what is recorded between two checks for room */
};

void *arc_graph_scratch(size_t size) {
    void *memory = arc_scratch_new(size);
    if (memory)
        arc_scratch_conceal(memory);
    return memory;
}

bool arc_block_add_nodes(arc_seat_block *block, const void *graph) {
    arc_node *nodes = arc_graph_scratch((ARC_BLOCK_SEATS + NODES_AT_ONCE) * sizeof *nodes);
    for (size_t i = 0; nodes && i <= ARC_BLOCK_SEATS; i += NODES_AT_ONCE) {
        memset(nodes + i, 0, NODES_AT_ONCE * sizeof *nodes);
        __asm__("" : "+r"(i)); /* or gcc emits a slow string instruction */
    }
    block->nodes = nodes ? nodes + 1 : NULL;
    block->graph = nodes ? graph : NULL;
    return nodes != NULL;
}

void arc_block_drop_nodes(arc_seat_block *block) {
    block->graph = NULL;
    if (block->nodes)
        arc_scratch_free((arc_node *)arc_impl_take(&block->nodes) - 1);
    if (block->edges)
        arc_scratch_free(arc_impl_take(&block->edges));
}

/* ---- Scanning ---- */

/* After a failure the record is useless, so it starts again at the front. */
static ARC_NOINLINE void grow_record(arc_graph *graph) {
    size_t used = (size_t)(graph->next_word - graph->words);
    uint32_t *larger = graph->failed || used > ARC_NODE_END / 4
                           ? NULL
                           : arc_graph_scratch((2 * used + WORDS_SLACK) * sizeof *larger);
    graph->failed = !larger;
    graph->next_word = graph->words;
    if (!larger)
        return;
    memcpy(larger, graph->words, used * sizeof *larger);
    arc_scratch_free(graph->words);
    graph->words = larger;
    graph->next_word = larger + used;
    graph->last_word = larger + 2 * used;
}

static bool has_room_for_found(arc_graph *graph) {
    if (graph->found_block && graph->found_block->count < ARC_BLOCK_SEATS)
        return true;
    graph->failed = graph->failed || !arc_list_extend(graph->seats, &graph->blocks) ||
                    !arc_block_add_nodes(graph->blocks.last, graph);
    if (graph->failed)
        return false;
    graph->found_block = graph->blocks.last;
    graph->found_block->mixed = true;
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
    if (number != ARC_NO_SEAT || !graph->most_found || !has_room_for_found(graph))
        return arc_is_node(graph, number) ? number : ARC_NO_SEAT;
    graph->most_found--;
    number = arc_seats_add(graph->seats, &graph->blocks, object, ARC_SEAT_FOUND);
    graph->failed |= number == ARC_NO_SEAT;
    return number;
}

/* For a child that is not a node yet. */
ARC_INLINE uint32_t find_node(arc_graph *graph, arc_header *object, uint32_t info) {
    arc_seat_block *block = graph->found_block;
    if (ARC_UNLIKELY(!block || block->count == ARC_BLOCK_SEATS || !graph->most_found) ||
        !arc_can_be_seated(object, info))
        return find_any_node(graph, object);
    graph->most_found--;
    return arc_seat_in(block, object, ARC_SEAT_FOUND);
}

/* Records the children that have been listed, at `next_word`, which has room. Returns the end. */
ARC_INLINE uint32_t *record_children(arc_graph *graph, uint32_t *next_word) {
    const void **end = graph->children.lister.next;
    for (const void **word = graph->children.words; word != end; word++) {
        arc_header *child = arc_impl_header(*word);
        if (!arc_impl_is_object(child))
            continue;
        uint32_t info = arc_info(child);
        uint32_t number = info - ARC_SEATED;
        const arc_seat_block *block = NULL;
        if (!arc_info_is_seated(info) || (block = arc_block_of_seat(number))->graph != graph) {
            if (!(info & ~ARC_LEAF_INFO) && arc_impl_count(child) == 1) {
                graph->leaves++;
                continue;
            }
            if ((block && block->owner == graph->seats) ||
                (number = find_node(graph, child, info)) == ARC_NO_SEAT)
                continue;
            block = arc_block_of_seat(number);
        }
        block->nodes[number % ARC_BLOCK_SEATS].tally--;
        *next_word++ = number;
    }
    graph->children.lister.next = graph->children.words;
    return next_word;
}

ARC_INLINE uint32_t *room_to_record(arc_graph *graph) {
    if (ARC_UNLIKELY(graph->next_word > graph->last_word))
        grow_record(graph);
    return graph->next_word;
}

static void take_graph_children(arc_impl_lister *lister) {
    arc_graph *graph = (arc_graph *)lister;
    graph->next_word = record_children(graph, room_to_record(graph));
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
    room_to_record(graph);
    *graph->next_word++ = ARC_EDGE_EPHEMERON | index;
    *graph->next_word++ = value;
}

/* A borrow holds no count, so its hazard pointer stands in for one. */
static ARC_NOINLINE uint32_t references_to(const arc_header *object) {
    ARC_DEBUG_CALL(touch(object, "a collection"));
    return arc_number(object) + (arc_shared(object) && arc_hazards_name(object));
}

ARC_INLINE void scan_node(arc_graph *graph, arc_node *node, uint64_t seat) {
    arc_header *object = (arc_header *)(uintptr_t)(seat & ARC_SEAT_ADDRESS);
    uint32_t shape = (uint32_t)(seat >> ARC_SEAT_SHAPE_SHIFT);
    if (ARC_LIKELY(seat && !(seat & ARC_SEAT_OBSERVER))) {
        node->tally += object->count;
    } else if ((object = arc_seat_object(seat, graph->children.shared_too))) {
        node->tally += references_to(object);
        shape = arc_seat_shape(seat);
    } else {
        node->end = ARC_NODE_SCANNED | ARC_NODE_LIVE | (uint32_t)(graph->next_word - graph->words);
        return;
    }
    arc_list_children(&graph->children, object, shape);
    uint32_t *next_word = record_children(graph, room_to_record(graph));
    if (graph->leaves) {
        *next_word++ = ARC_EDGE_LEAVES | graph->leaves;
        graph->children.elements += graph->leaves;
        graph->leaves = 0;
        graph->has_leaves = true;
    }
    graph->next_word = next_word;
    node->end = ARC_NODE_SCANNED | (uint32_t)(next_word - graph->words);
}

/* Scans a few nodes, and returns the work that it took. */
static ARC_NOINLINE size_t scan_some(arc_graph *graph, arc_seat_block *block, size_t most) {
    size_t before = graph->children.elements + (size_t)(graph->next_word - graph->words);
    size_t count = arc_min(block->count - graph->index, most);
    const uint64_t *seat = block->seats + graph->index;
    for (arc_node *node = block->nodes + graph->index, *end = node + count; node != end; node++)
        scan_node(graph, node, *seat++);
    graph->index += (uint32_t)count;
    size_t after = graph->children.elements + (size_t)(graph->next_word - graph->words);
    return count + arc_excess(after, before);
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
        size_t size = (size_t)(graph->next_word - graph->words) * sizeof(uint32_t);
        if ((block->edges = arc_graph_scratch(size + sizeof(uint32_t))))
            memcpy(block->edges, graph->words, size);
        graph->failed |= !block->edges;
        graph->next_word = graph->words;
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
static ARC_NOINLINE size_t mark_nodes(arc_graph *graph, size_t budget) {
    arc_seat_block *const *blocks = __atomic_load_n(&arc_seat_blocks, __ATOMIC_ACQUIRE);
    uint32_t stack = graph->stack;
    size_t work = 0;
    while (work < budget && (stack || graph->block)) {
        if (!stack) {
            arc_seat_block *block = graph->block;
            for (uint32_t i = block->count; i-- > 0;) {
                if (block->nodes[i].tally && !(block->nodes[i].end & ARC_NODE_LIVE)) {
                    block->nodes[i] = (arc_node){stack, block->nodes[i].end | ARC_NODE_LIVE};
                    stack = block->first + i;
                }
            }
            work += 1 + block->count / 4;
            graph->block = block->next;
            continue;
        }
        const arc_seat_block *block = blocks[stack / ARC_BLOCK_SEATS];
        const arc_node *node = &block->nodes[stack % ARC_BLOCK_SEATS];
        const uint32_t *word = block->edges + arc_edges_start(node);
        const uint32_t *end = block->edges + (node->end & ARC_NODE_END);
        work += 1 + (size_t)(end - word);
        for (stack = node->tally; word != end; word++) {
            if (*word >= ARC_EDGE_LEAVES) {
                word += *word & ARC_EDGE_EPHEMERON && !other_end_is_live(graph, *word);
                continue;
            }
            arc_node *child = &blocks[*word / ARC_BLOCK_SEATS]->nodes[*word % ARC_BLOCK_SEATS];
            if (!(child->end & ARC_NODE_LIVE)) {
                *child = (arc_node){stack, child->end | ARC_NODE_LIVE};
                stack = *word;
            }
        }
    }
    graph->stack = stack;
    return arc_excess(budget, work);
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
    graph->words = graph->next_word = words;
    graph->last_word = words + FIRST_WORDS;
    arc_list_join(&graph->blocks, candidates);
    graph->block = graph->blocks.first;
    return graph;
}

static size_t prepare_nodes(arc_graph *graph, size_t budget) {
    for (; graph->block && budget && !graph->failed; graph->block = graph->block->next) {
        graph->failed = !arc_block_add_nodes(graph->block, graph);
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
    while (graph->phase != ARC_ORDERED && !graph->failed) {
        if (ARC_DEBUG && at_once && graph->phase == ARC_MARK)
            check_tallies(graph);
        budget = graph->phase == ARC_PREPARE ? prepare_nodes(graph, budget)
                 : graph->phase == ARC_SCAN  ? scan_nodes(graph, budget)
                 : graph->phase == ARC_MARK  ? mark_nodes(graph, budget)
                                             : arc_graph_order(graph, budget);
        if (!budget)
            return graph->failed;
        graph->phase++;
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
    for (size_t i = 0; i < 3; i++) /* enough for a search record for each of its nodes */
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
