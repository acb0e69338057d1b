/* Young and full collections. Hooks may yield to another context that collects too, so the
 * collector is made consistent before any runs, and only the garbage is kept out of its lists.
 *
 * A pass needs no barrier. It orders a graph in slices, and takes the result as a guess. Then it
 * gives the guessed components, a few at a time and owners first, to an ordinary collection, which
 * is always right. */
#include "arc/heap/usage.h"
#include "weak/collector/collector.h"
#include "weak/collector/garbage.h"

enum {
    LEAST_FOUND = 8192,   /* objects that a young collection may find, beyond two a candidate */
    WORK_PER_SUSPECT = 8, /* in confirming a guess */
};

/* Finds the garbage that `candidates` reach, and takes the seats out of that list. The survivors
 * become old, except that those from the block `first_new` on go to `aged`. */
static arc_findings find_garbage(arc_collector *collector, arc_garbage *garbage,
                                 arc_seat_list *candidates, size_t most_found,
                                 const arc_seat_block *first_new) {
    *garbage =
        (arc_garbage){.seats = &collector->seats, .threads_stopped = collector->threads_stopped};
    arc_findings seen = {.candidates = arc_list_length(candidates)};
    arc_graph *graph = arc_graph_new(&collector->seats, candidates, most_found);
    size_t before = arc_list_length(&collector->old) + arc_list_length(&collector->aged);
    if (graph) {
        arc_graph_advance(graph, SIZE_MAX, arc_may_collect_shared(collector->threads_stopped));
        collector->scanned += seen.work = graph->work;
        seen.outside = graph->children.outside;
        for (arc_seat_list *to = &collector->old; graph->blocks.first;) {
            const arc_seat_block *block = graph->blocks.first;
            to = block == first_new ? &collector->aged : to;
            if (graph->order && block->live < block->count)
                arc_garbage_add_block(garbage, arc_list_pop(&graph->blocks), to);
            else
                arc_graph_return_block(graph, to);
        }
        seen.dead_outside =
            arc_garbage_begin(garbage, graph, arc_is_heavy(seen.outside, seen.candidates));
        arc_graph_free(graph, &collector->old);
    }
    arc_seats_sift(candidates, &collector->old);
    seen.survivors = arc_list_length(&collector->old) + arc_list_length(&collector->aged) - before;
    seen.survivors = arc_min(seen.survivors, seen.candidates);
    return seen;
}

static size_t kill_garbage(arc_collector *collector, arc_garbage *garbage) {
    size_t freed = arc_garbage_kill(garbage);
    arc_garbage_end(garbage);
    arc_collector_lock(collector);
    arc_seats_sift(&garbage->blocks, &collector->old);
    collector->freed += freed;
    arc_collector_unlock(collector);
    return freed;
}

size_t arc_collect_young(arc_collector *collector) {
    arc_schedule *schedule = &collector->schedule;
    size_t live = arc_usage_charged();
    size_t old = arc_list_length(&collector->old);
    arc_seat_list young = {0};
    arc_list_join(&young, &collector->aged);
    const arc_seat_block *first_new = schedule->backoff ? NULL : collector->nursery.first;
    arc_list_join(&young, &collector->nursery);
    if (arc_schedule_skips(schedule, arc_list_length(&young))) {
        arc_seats_sift(&young, &collector->old);
        arc_schedule_young(schedule, NULL, live);
        return 0;
    }
    arc_garbage garbage;
    size_t most_found = LEAST_FOUND + 2 * arc_list_length(&young);
    arc_findings seen = find_garbage(collector, &garbage, &young, most_found, first_new);
    schedule->promoted += arc_list_length(&collector->old) - old;
    collector->collections++;
    arc_schedule_young(schedule, &seen, live);
    return kill_garbage(collector, &garbage);
}

static arc_seat_list take_all_candidates(arc_collector *collector) {
    arc_seat_list all = {0};
    arc_list_join(&all, &collector->old);
    arc_list_join(&all, &collector->aged);
    arc_list_join(&all, &collector->nursery);
    return all;
}

static size_t confirm_suspects(arc_collector *collector, size_t budget);

static bool has_suspects(const arc_graph *graph) {
    return graph && graph->phase == ARC_ORDERED && graph->order && !graph->failed;
}

size_t arc_collect_fully(arc_collector *collector) {
    size_t freed = 0;
    /* A suspect whose owner has died may be out of every candidate's reach. */
    while (has_suspects(collector->pass.graph))
        freed += confirm_suspects(collector, SIZE_MAX);
    arc_pass_abandon(collector);
    arc_garbage garbage;
    arc_seat_list all = take_all_candidates(collector);
    size_t seats = arc_list_length(&all);
    arc_seats_sift(&all, &all);
    arc_findings seen = find_garbage(collector, &garbage, &all, SIZE_MAX, NULL);
    seen.candidates = seats;
    collector->collections++;
    collector->full_collections++;
    arc_schedule_full(&collector->schedule, &seen, SIZE_MAX);
    return freed + kill_garbage(collector, &garbage);
}

/* ---- Passes ---- */

void arc_pass_begin(arc_collector *collector) {
    arc_seat_list all = take_all_candidates(collector);
    size_t live = arc_usage_charged();
    collector->pass =
        (arc_pass){.findings = {.candidates = arc_list_length(&all)}, .floor = live, .paid = live};
    collector->pass.graph = arc_graph_new(&collector->seats, &all, SIZE_MAX);
    arc_list_join(&collector->old, &all);
    if (!collector->pass.graph)
        arc_schedule_full(&collector->schedule, &collector->pass.findings, live);
}

void arc_pass_abandon(arc_collector *collector) {
    if (collector->pass.graph)
        arc_graph_free(arc_impl_take(&collector->pass.graph), &collector->old);
}

/* Collects the next components of the guess. A suspect that has died by now hung from an earlier
 * one, and is counted here. */
static size_t confirm_suspects(arc_collector *collector, size_t budget) {
    arc_pass *pass = &collector->pass;
    arc_graph *graph = pass->graph;
    arc_seat_list suspects = {0};
    size_t freed = 0;
    for (size_t work = 0; graph->order; work += WORK_PER_SUSPECT) {
        uint32_t number = graph->order;
        const arc_node *node = arc_node_at(number);
        if (work >= budget && node->tally & ARC_ORDER_FIRST)
            break;
        graph->order = node->tally & ARC_ORDER_NEXT;
        uint32_t leaves = arc_leaves_of(arc_block_of_seat(number), node);
        work += (node->end & ARC_NODE_END) - arc_edges_start(node) + leaves;
        if (!arc_seat_is_taken(*arc_seat_at(number)))
            freed += 1 + leaves;
        else if (arc_list_has_room(&suspects) || arc_list_extend(&collector->seats, &suspects))
            arc_seat_move(number, &suspects);
    }
    collector->freed += freed;
    arc_garbage garbage;
    arc_findings seen = find_garbage(collector, &garbage, &suspects, 0, NULL);
    pass->findings.survivors += seen.survivors;
    pass->findings.dead_outside += seen.dead_outside;
    size_t before = arc_usage_charged();
    freed += kill_garbage(collector, &garbage);
    pass->floor = arc_excess(pass->floor, arc_excess(before, arc_usage_charged()));
    return freed;
}

static void return_survivors(arc_collector *collector, size_t budget) {
    arc_pass *pass = &collector->pass;
    size_t before = arc_list_length(&collector->old);
    for (size_t work = 0; work < budget && pass->graph->blocks.first; work += ARC_BLOCK_SEATS)
        arc_graph_return_block(pass->graph, &collector->old);
    pass->findings.survivors += arc_list_length(&collector->old) - before;
    if (pass->graph->blocks.first)
        return;
    collector->scanned += pass->findings.work = pass->graph->work;
    pass->findings.outside = pass->graph->children.outside;
    arc_pass_abandon(collector);
    collector->collections++;
    collector->full_collections++;
    arc_schedule_full(&collector->schedule, &pass->findings, pass->floor);
}

size_t arc_pass_slice(arc_collector *collector, size_t budget) {
    arc_graph *graph = collector->pass.graph;
    if (graph->phase != ARC_ORDERED && !graph->failed)
        arc_graph_advance(graph, budget, arc_may_collect_shared(collector->threads_stopped));
    else if (graph->order && !graph->failed)
        return confirm_suspects(collector, budget);
    else
        return_survivors(collector, budget);
    return 0;
}
