#include "weak/collector/garbage.h"

#include "arc/base/thread.h"
#include "arc/death/death.h"
#include "arc/death/drain.h"
#include "arc/heap/large.h"

/* ---- Sets ---- */

/* Whether a member owns the type of another. */
static bool owns_a_member(const arc_garbage *garbage, const void *graph, uint32_t cycle) {
    for (size_t i = 0; i < garbage->set.count; i++) {
        const arc_header *owner = arc_type_owner(garbage->set.members[i]->type);
        uint32_t seat = owner ? arc_seat_of(garbage->seats, arc_info(owner)) : ARC_NO_SEAT;
        if (arc_is_node(graph, seat) &&
            (cycle ? arc_node_at(seat)->tally == cycle : !(arc_node_at(seat)->end & ARC_NODE_LIVE)))
            return true;
    }
    return false;
}

/* Step 1 for the members. They are nodes of `graph`: those of that cycle, or with 0 its garbage.
 * For want of memory, it empties the set instead. */
static void begin_set(arc_garbage *garbage, const void *graph, uint32_t cycle) {
    arc_set *set = &garbage->set;
    if (garbage->has_owners && owns_a_member(garbage, graph, cycle) &&
        !arc_set_rank(set, set->count, NULL))
        set->count = 0;
    uintptr_t hooks = 0;
    for (arc_header **next = set->members, **end = next + set->count; next != end; next++) {
        arc_header *member = *next;
        __atomic_store_n(&member->count, arc_impl_count(member) + 1, __ATOMIC_RELAXED);
        if (ARC_LIKELY(arc_info_is_seated(member->info)))
            member->info = arc_unseat(member->info) | ARC_IMPL_DYING;
        else
            arc_death_begin(member);
        hooks |= (uintptr_t)member->type->finalize | (uintptr_t)member->type->base;
        if (ARC_UNLIKELY(member->type == &arc_weak_map_type))
            arc_map_condemn((arc_weak_map *)member);
    }
    set->may_have_finalizers = hooks != 0;
}

/* ---- Taking it out of the graph ---- */

ARC_INLINE bool has_room_for_owned(arc_garbage *garbage) {
    return (arc_list_has_room(&garbage->owned) && garbage->owned.last->nodes) ||
           (arc_list_extend(garbage->seats, &garbage->owned) &&
            arc_block_add_nodes(garbage->owned.last, garbage));
}

typedef struct leaf_search {
    arc_children children;
    arc_garbage *garbage;
} leaf_search;

static void seat_leaves(arc_impl_lister *lister) {
    leaf_search *self = (leaf_search *)lister;
    for (const void **word = self->children.words; word < lister->next; word++) {
        arc_header *child = arc_impl_header(*word);
        if (arc_impl_is_object(child) && !(arc_info(child) & ~ARC_LEAF_INFO) &&
            arc_impl_count(child) == 1 && has_room_for_owned(self->garbage))
            arc_seats_add(self->garbage->seats, &self->garbage->owned, child, ARC_SEAT_FOUND);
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

/* Whether the death of some garbage will run code that may keep an object. */
static bool may_keep_objects(const arc_graph *graph) {
    for (uint32_t number = graph->order; number; number = arc_next_in_order(number)) {
        uint64_t seat = *arc_seat_at(number);
        const arc_type *type = arc_seat_object(seat, true)->type;
        if (seat & ARC_SEAT_OBSERVER || type->finalize || type->base)
            return true;
    }
    return false;
}

/* Lists the component that starts at `*number` as members, and moves on past it. False, with
 * nothing done, if other garbage owns it. */
ARC_INLINE bool take_first_cycle(arc_set *set, uint32_t *number) {
    arc_header **member = set->members + set->count;
    uint32_t at = *number;
    for (bool first = true; at; first = false) {
        const arc_seat_block *block = arc_block_of_seat(at);
        uint32_t tally = block->nodes[at % ARC_BLOCK_SEATS].tally;
        if (tally & ARC_ORDER_FIRST && !first)
            break;
        if (tally & ARC_ORDER_OWNED)
            return false;
        *member++ = arc_seat_object(block->seats[at % ARC_BLOCK_SEATS], true);
        at = tally & ARC_ORDER_NEXT;
    }
    set->count = (size_t)(member - set->members);
    *number = at;
    return true;
}

/* Returns how many leaves are sure to die with the garbage. */
static size_t account_for_leaves(arc_garbage *garbage, const arc_graph *graph) {
    bool watches = may_keep_objects(graph);
    size_t leaves = 0;
    for (uint32_t number = graph->order; number; number = arc_next_in_order(number)) {
        uint32_t its_leaves = arc_leaves_of(arc_block_of_seat(number), arc_node_at(number));
        if (its_leaves && watches)
            watch_leaves(garbage, arc_seat_object(*arc_seat_at(number), true));
        else
            leaves += its_leaves;
    }
    return leaves;
}

void arc_garbage_take(arc_garbage *garbage, arc_graph *graph) {
    arc_set *set = &garbage->set;
    if (!graph->order || !(set->members = arc_scratch_new(graph->unmarked * sizeof(void *))))
        return;
    garbage->has_owners = graph->children.has_owners;
    size_t leaves = graph->has_leaves ? account_for_leaves(garbage, graph) : 0;
    for (uint32_t number = graph->order, cycle = 0; number;) {
        uint32_t tally = arc_node_at(number)->tally;
        if (tally & ARC_ORDER_FIRST) {
            cycle = tally & ARC_ORDER_CYCLIC ? number : 0;
            if (cycle && take_first_cycle(set, &number))
                continue;
            garbage->has_later_cycles |= cycle != 0;
        }
        if (!has_room_for_owned(garbage)) {
            set->count = 0;
            break;
        }
        garbage->owned.last->nodes[garbage->owned.last->count].tally = cycle;
        arc_seat_move(number, &garbage->owned);
        number = tally & ARC_ORDER_NEXT;
    }
    begin_set(garbage, graph, 0);
    garbage->has_later_cycles &= set->count > 0;
    garbage->freed = set->count ? set->count + leaves : 0;
}

/* ---- Later cycles ---- */

typedef struct cycle_check {
    arc_children children;
    const arc_garbage *garbage;
    uint32_t cycle;
    uint64_t inner_edges;
} cycle_check;

static bool is_on_cycle(const cycle_check *self, const arc_header *object) {
    if (arc_shared(object) && !self->children.shared_too)
        return false;
    uint32_t seat = arc_seat_of(self->garbage->seats, arc_info(object));
    return arc_is_node(self->garbage, seat) && arc_node_at(seat)->tally == self->cycle;
}

static void count_inner_edges(arc_impl_lister *lister) {
    cycle_check *self = (cycle_check *)lister;
    for (const void **word = self->children.words; word < lister->next; word++)
        self->inner_edges += arc_impl_is_object(*word) && is_on_cycle(self, *word);
    lister->next = self->children.words;
}

static void count_inner_ephemeron(arc_children *children, const arc_pair *pair, bool from_key) {
    cycle_check *self = (cycle_check *)children;
    self->inner_edges += is_on_cycle(self, pair->value) &&
                         (from_key || pair->map == pair->key || !pair->attachment.subject ||
                          !is_on_cycle(self, arc_undisguise(pair->key)));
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

static void kill_later_cycle(arc_garbage *garbage, uint32_t cycle) {
    if (garbage->set.count && is_still_garbage(garbage, cycle)) {
        begin_set(garbage, garbage, cycle);
        arc_set_kill(&garbage->set);
    }
    garbage->set.count = 0;
}

static void kill_later_cycles(arc_garbage *garbage) {
    uint32_t cycle = 0;
    garbage->set.count = 0;
    for (const arc_seat_block *block = garbage->owned.first; block; block = block->next) {
        for (uint32_t i = 0; i < block->count; i++) {
            if (!block->nodes[i].tally)
                continue;
            if (block->nodes[i].tally != cycle)
                kill_later_cycle(garbage, cycle);
            cycle = block->nodes[i].tally;
            arc_header *member =
                arc_seat_object(block->seats[i], arc_may_collect_shared(garbage->threads_stopped));
            if (member)
                garbage->set.members[garbage->set.count++] = member;
        }
    }
    kill_later_cycle(garbage, cycle);
}

/* ---- Killing ---- */

/* The garbage does not wait in a defer scope, and what was waiting there is not hurried. */
size_t arc_garbage_kill(arc_garbage *garbage) {
    if (!garbage->set.count)
        return 0;
    arc_context *context = arc_here();
    arc_queue waiting = context->deferred;
    context->deferred.first = 0;
    garbage->set.drains = true;
    arc_set_kill(&garbage->set);
    if (garbage->has_later_cycles)
        kill_later_cycles(garbage);
    arc_queue_append(&context->deferred, waiting);
    if (waiting.first && !context->scopes) /* a hook has ended the scope */
        arc_drain(&context->deferred, SIZE_MAX);
    size_t freed = garbage->freed;
    for (const arc_seat_block *block = garbage->owned.first; block; block = block->next)
        freed += arc_seats_emptied(block);
    return freed;
}

void arc_garbage_end(arc_garbage *garbage) {
    for (arc_seat_block *block = garbage->owned.first; block; block = block->next)
        arc_block_drop_nodes(block);
    if (garbage->set.members)
        arc_scratch_free(garbage->set.members);
}
