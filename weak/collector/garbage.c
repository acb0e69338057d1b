#include "weak/collector/garbage.h"

#include "arc/base/thread.h"
#include "arc/death/death.h"
#include "arc/death/drain.h"
#include "arc/heap/large.h"

/* ---- Sets ---- */

/* Whether an object is garbage: of that cycle, unless that is 0. */
static bool is_on_cycle(const arc_garbage *garbage, const arc_header *object, uint32_t cycle) {
    uint32_t seat = arc_seat_of(garbage->seats, arc_info(object));
    return arc_is_node(garbage, seat) && (!cycle || arc_node_at(seat)->tally == cycle);
}

/* Whether a member owns the type of another. */
static bool owns_a_member(const arc_garbage *garbage, uint32_t cycle) {
    for (size_t i = 0; i < garbage->set.count; i++) {
        const arc_header *owner = arc_type_owner(garbage->set.members[i]->type);
        if (owner && is_on_cycle(garbage, owner, cycle))
            return true;
    }
    return false;
}

/* For the members of that cycle, or with 0 of the first ones. False for want of memory. */
static bool rank_members(arc_garbage *garbage, uint32_t cycle) {
    return !garbage->has_owners || !owns_a_member(garbage, cycle) ||
           arc_set_rank(&garbage->set, garbage->set.count, NULL);
}

static ARC_NOINLINE arc_header *begin_member(arc_header *member) {
    __atomic_store_n(&member->count, arc_impl_count(member) + 1, __ATOMIC_RELAXED);
    arc_death_begin(member);
    if (member->type == &arc_weak_map_type)
        arc_map_condemn((arc_weak_map *)member);
    return member;
}

/* ---- Taking it out of the graph ---- */

void arc_garbage_add_block(arc_garbage *garbage, arc_seat_block *block, arc_seat_list *to) {
    for (uint32_t i = 0, left = block->live; left; i++) {
        if (block->nodes[i].end & ARC_NODE_LIVE) {
            left--;
            garbage->failed |= !arc_seat_sift(block, i, to);
        }
    }
    block->graph = garbage;
    garbage->count += block->count - block->live;
    arc_list_append(&garbage->blocks, block);
}

typedef struct leaf_search {
    arc_children children;
    arc_garbage *garbage;
} leaf_search;

static void seat_leaves(arc_impl_lister *lister) {
    leaf_search *self = (leaf_search *)lister;
    arc_garbage *garbage = self->garbage;
    for (const void **word = self->children.words; word < lister->next; word++) {
        arc_header *child = arc_impl_header(*word);
        if (arc_impl_is_object(child) && !(arc_info(child) & ~ARC_LEAF_INFO) &&
            arc_impl_count(child) == 1)
            garbage->count += arc_seats_add(garbage->seats, &garbage->leaves, child,
                                            ARC_SEAT_FOUND) != ARC_NO_SEAT;
    }
    lister->next = self->children.words;
}

/* A finalizer or a notice may keep a leaf, or its holder. Only a seat will then tell. */
static void watch_leaves(arc_garbage *garbage, arc_header *holder) {
    leaf_search search;
    search.garbage = garbage;
    arc_children_init(&search.children, seat_leaves, false);
    arc_list_children(&search.children, holder, arc_info_shape(arc_info(holder)));
    seat_leaves(&search.children.lister);
}

/* A loop over the garbage's nodes, which declares `block` and the `index` in it. */
#define EACH_NODE(block, index, garbage)                                                           \
    for (const arc_seat_block *block = (garbage)->blocks.first; block; block = block->next)        \
        for (size_t index = 0; index < block->count; index++)                                      \
            if (block->seats[index])

static void count_leaves(arc_garbage *garbage) {
    uintptr_t may_keep = 0;
    size_t leaves = 0;
    EACH_NODE (block, i, garbage) {
        const arc_type *type = arc_seat_object(block->seats[i], true)->type;
        may_keep |= (uintptr_t)(block->seats[i] & ARC_SEAT_OBSERVER) | (uintptr_t)type->finalize |
                    (uintptr_t)type->base;
        leaves += arc_leaves_of(block, &block->nodes[i]);
    }
    if (!may_keep || !leaves) {
        garbage->count += leaves;
        return;
    }
    EACH_NODE (block, i, garbage)
        if (arc_leaves_of(block, &block->nodes[i]))
            watch_leaves(garbage, arc_seat_object(block->seats[i], true));
}

/* Step 1 for the object in that seat, which it returns. */
ARC_INLINE arc_header *begin_seat(arc_seat_block *block, size_t index) {
    uint64_t seat = block->seats[index];
    arc_header *member = (arc_header *)(uintptr_t)(seat & ARC_SEAT_ADDRESS);
    if (ARC_UNLIKELY(seat & ARC_SEAT_OBSERVER) || ARC_UNLIKELY(member->type == &arc_weak_map_type))
        return begin_member(arc_seat_object(seat, true));
    block->seats[index] = 0;
    block->vacated++;
    member->count++;
    member->info = (uint32_t)(seat >> ARC_SEAT_SHAPE_SHIFT) | ARC_IMPL_DYING;
    return member;
}

/* Lists the cycles that no other garbage owns as members, and perhaps takes step 1 for them. */
ARC_INLINE void list_first_cycles(arc_garbage *garbage, bool begin) {
    arc_header **member = garbage->set.members;
    for (arc_seat_block *block = garbage->blocks.first; block; block = block->next) {
        const arc_node *nodes = block->nodes;
#pragma GCC unroll 2
        for (size_t i = 0, count = block->count; i < count; i++) {
            if (!(nodes[i].tally & ARC_ORDER_CYCLIC))
                continue;
            if (ARC_UNLIKELY(nodes[i].tally & ARC_ORDER_OWNED)) {
                garbage->has_later_cycles = true;
                continue;
            }
            *member++ = begin ? begin_seat(block, i) : arc_seat_object(block->seats[i], true);
        }
    }
    garbage->set.count = (size_t)(member - garbage->set.members);
}

size_t arc_garbage_begin(arc_garbage *garbage, const arc_graph *graph, bool weigh) {
    if (!garbage->count || garbage->failed ||
        !(garbage->set.members = arc_scratch_new(garbage->count * sizeof(void *))))
        return 0;
    size_t outside = 0;
    if (weigh)
        EACH_NODE (block, i, garbage)
            outside += arc_weigh(arc_seat_object(block->seats[i], true), 1);
    garbage->order = graph->order;
    garbage->has_owners = graph->children.has_owners;
    if (graph->has_leaves)
        count_leaves(garbage);
    arc_graph_spread_owned(graph);
    if (garbage->has_owners)
        list_first_cycles(garbage, false);
    if (rank_members(garbage, 0))
        list_first_cycles(garbage, true);
    else
        garbage->set.count = 0;
    return outside;
}

/* ---- Later cycles ---- */

typedef struct cycle_check {
    arc_children children;
    const arc_garbage *garbage;
    uint32_t cycle;
    uint64_t inner_edges;
} cycle_check;

static bool is_member(const cycle_check *self, const arc_header *object) {
    return (!arc_shared(object) || self->children.shared_too) &&
           is_on_cycle(self->garbage, object, self->cycle);
}

static void count_inner_edges(arc_impl_lister *lister) {
    cycle_check *self = (cycle_check *)lister;
    for (const void **word = self->children.words; word < lister->next; word++)
        self->inner_edges += arc_impl_is_object(*word) && is_member(self, *word);
    lister->next = self->children.words;
}

static void count_inner_ephemeron(arc_children *children, const arc_pair *pair, bool from_key) {
    cycle_check *self = (cycle_check *)children;
    self->inner_edges += is_member(self, pair->value) &&
                         (from_key || pair->map == pair->key || !pair->attachment.subject ||
                          !is_member(self, arc_undisguise(pair->key)));
}

/* Trial deletion of the set alone: whether its own edges are all of its references. */
static bool is_still_garbage(const arc_garbage *garbage, uint32_t cycle) {
    cycle_check check;
    arc_children_init(&check.children, count_inner_edges,
                      arc_may_collect_shared(garbage->threads_stopped));
    check.children.meet = count_inner_ephemeron;
    check.garbage = garbage;
    check.cycle = cycle;
    check.inner_edges = 0;
    uint64_t references = 0;
    for (size_t i = 0; i < garbage->set.count; i++) {
        arc_header *member = garbage->set.members[i];
        references += arc_number(member) + (arc_shared(member) && arc_hazards_name(member));
        arc_list_children(&check.children, member, arc_info_shape(arc_info(member)));
        count_inner_edges(&check.children.lister);
    }
    return references == check.inner_edges;
}

/* The tallies of a cycle's nodes become its first number, when its turn comes. */
static void kill_later_cycles(arc_garbage *garbage) {
    arc_set *set = &garbage->set;
    for (uint32_t number = garbage->order; number;) {
        uint32_t cycle = number;
        bool is_cycle = arc_node_at(number)->tally & ARC_ORDER_CYCLIC;
        set->count = 0;
        do {
            arc_node *node = arc_node_at(number);
            arc_header *member = arc_seat_object(*arc_seat_at(number),
                                                 arc_may_collect_shared(garbage->threads_stopped));
            if (member && is_cycle)
                set->members[set->count++] = member;
            number = node->tally & ARC_ORDER_NEXT;
            node->tally = cycle;
        } while (number && !(arc_node_at(number)->tally & ARC_ORDER_FIRST));
        if (set->count && is_still_garbage(garbage, cycle) && rank_members(garbage, cycle)) {
            for (size_t i = 0; i < set->count; i++)
                begin_member(set->members[i]);
            arc_set_kill(set);
        }
    }
}

/* ---- Killing ---- */

static size_t seats_taken_in(const arc_seat_list *list) {
    size_t taken = 0;
    for (const arc_seat_block *block = list->first; block; block = block->next)
        taken += block->count - arc_seats_emptied(block);
    return taken;
}

/* The garbage does not wait in a defer scope, and what was waiting there is not hurried. */
size_t arc_garbage_kill(arc_garbage *garbage) {
    if (!garbage->set.count)
        return 0;
    arc_context *context = arc_here();
    arc_queue waiting = context->deferred;
    context->deferred.first = 0;
    garbage->set.drains = garbage->set.may_have_finalizers = true;
    arc_set_kill(&garbage->set);
    if (garbage->has_later_cycles)
        kill_later_cycles(garbage);
    arc_queue_append(&context->deferred, waiting);
    if (waiting.first && !context->scopes) /* a hook has ended the scope */
        arc_drain(&context->deferred, SIZE_MAX);
    return garbage->count - seats_taken_in(&garbage->blocks) - seats_taken_in(&garbage->leaves);
}

void arc_garbage_end(arc_garbage *garbage) {
    for (arc_seat_block *block = garbage->blocks.first; block; block = block->next)
        arc_block_drop_nodes(block);
    arc_list_join(&garbage->blocks, &garbage->leaves);
    if (garbage->set.members)
        arc_scratch_free(garbage->set.members);
}
