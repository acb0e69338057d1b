#include "diag/capture/hidden_edges.h"

#include "diag/capture/garbage.h"
#include "diag/capture/set.h"
#include "diag/track/unlisted.h"

typedef struct hidden_edge {
    uint32_t source;
    uint32_t target;
    size_t offset; /* of the source's member that has the reference, or leads to it */
} hidden_edge;

typedef struct edge_finder {
    arc_dbg_captured *captured;
    arc_os_roots *roots;
    uint32_t source;
    ARC_DBG_VECTOR(hidden_edge) found; /* in the order of their sources */

    /* For each object: the source's words that point to it, less the source's edges to it. */
    int32_t *unexplained;
    arc_dbg_queue touched;                /* the objects for which that may not be 0 */
    ARC_DBG_VECTOR(arc_os_bounds) blocks; /* waiting to be read */
} edge_finder;

static bool is_lost_object(const arc_dbg_captured *captured, uint32_t index) {
    return (*arc_dbg_flags_of(captured, index) &
            (ARC_DBG_IS_MARKED | ARC_DBG_IS_REACHED | ARC_DBG_IS_GONE)) == ARC_DBG_IS_MARKED;
}

static void count_towards(edge_finder *self, uint32_t target, int change) {
    if (!self->unexplained[target])
        arc_dbg_enqueue(self->captured, &self->touched, target);
    self->unexplained[target] += change;
}

/* The scan has marked each block that the program can still reach, which no lost object owns. */
__attribute__((no_sanitize("address", "thread"))) static void
examine_slot(edge_finder *self, const arc_impl_slot *slot, size_t offset) {
    arc_dbg_captured *captured = self->captured;
    arc_dbg_snapshot *snapshot = &captured->snapshot;
    const void *word = *slot;
    uint32_t target = word ? arc_dbg_index_of(captured, word) : ARC_DBG_NONE;
    if (target != ARC_DBG_NONE) {
        count_towards(self, target, 1);
        if (!is_lost_object(captured, target) || !arc_dbg_was_given_reference(slot, word))
            return;
        hidden_edge *added = ARC_DBG_APPEND(&snapshot->arena, self->found);
        snapshot->failed |= !added;
        if (added)
            *added = (hidden_edge){self->source, target, offset};
        return;
    }
    arc_os_extent *block = word ? arc_os_block_at(self->roots, (uintptr_t)word) : NULL;
    if (!block || block->marked || block->use != ARC_OS_MALLOC)
        return;
    block->marked = true;
    arc_os_bounds *waiting = ARC_DBG_APPEND(&snapshot->arena, self->blocks);
    snapshot->failed |= !waiting;
    if (waiting)
        *waiting = (arc_os_bounds){block->start, block->end};
}

static void examine_members(void *context) {
    edge_finder *self = context;
    const size_t word = sizeof(arc_impl_slot);
    uintptr_t start = (uintptr_t)arc_dbg_address_of(&self->captured->directory, self->source);
    size_t size = arc_dbg_size_of(&self->captured->directory, self->source);
    self->blocks.count = 0;
    for (size_t offset = sizeof(arc_header); offset + word <= size; offset += word) {
        examine_slot(self, (const arc_impl_slot *)(start + offset), offset);
        while (self->blocks.count) {
            arc_os_bounds block = self->blocks.items[--self->blocks.count];
            for (uintptr_t at = block.low; at + word <= block.high; at += word)
                examine_slot(self, (const arc_impl_slot *)at, offset);
        }
    }
}

/* A slot that a hook has reported is an edge already. */
static void find_edges_from(edge_finder *self, uint32_t source) {
    size_t kept = self->found.count;
    self->source = source;
    ARC_DBG_EACH_EDGE_OF(edge, self->captured, source)
    count_towards(self, self->captured->snapshot.edges.items[edge].target, -1);
    arc_os_guarded(examine_members, self, INT64_MAX);
    for (size_t i = kept; i < self->found.count; i++)
        if (self->unexplained[self->found.items[i].target]-- > 0)
            self->found.items[kept++] = self->found.items[i];
    self->found.count = kept;
    for (uint32_t target = 0; arc_dbg_dequeue(&self->touched, &target);)
        self->unexplained[target] = 0;
}

/* If more are found than a count has room for, some are stale, and it is not known which. */
static void drop_excess_edges(edge_finder *self) {
    uint32_t *edges = arc_dbg_count_edges_in(self->captured);
    size_t kept = 0;
    for (size_t i = 0; edges && i < self->found.count; i++)
        edges[self->found.items[i].target]++;
    for (size_t i = 0; edges && i < self->found.count; i++) {
        hidden_edge next = self->found.items[i];
        if (edges[next.target] <= arc_dbg_references_of(self->captured, next.target))
            self->found.items[kept++] = next;
    }
    self->found.count = kept;
    arc_dbg_arena_free(&self->captured->snapshot.arena, edges);
}

/* snprintf may take a lock. */
static uint32_t step_of_hidden_edge(arc_dbg_captured *captured, hidden_edge edge) {
    char name[sizeof ARC_DBG_HIDDEN_FIELD + 24] = "";
    char *start = &name[sizeof name - 2];
    *start = ')';
    for (size_t rest = edge.offset; rest; rest /= 10)
        *--start = (char)('0' + rest % 10);
    start -= sizeof ARC_DBG_HIDDEN_FIELD - 1;
    memcpy(start, ARC_DBG_HIDDEN_FIELD, sizeof ARC_DBG_HIDDEN_FIELD - 1);
    arc_dbg_snapshot *snapshot = &captured->snapshot;
    arc_dbg_string type = snapshot->sites.items[arc_dbg_named_site_of(captured, edge.source)].type;
    char type_name[256] = ""; /* the text may move */
    const char *text = arc_dbg_string_at(snapshot, type);
    memcpy(type_name, text, strnlen(text, sizeof type_name - 1));
    return arc_dbg_add_step(snapshot, type_name, start);
}

/* In place and backwards. Each goes after its source's own edges. */
static void insert_hidden_edges(edge_finder *self) {
    arc_dbg_captured *captured = self->captured;
    arc_dbg_snapshot *snapshot = &captured->snapshot;
    uint32_t from = (uint32_t)snapshot->edges.count;
    for (size_t i = 0; i < self->found.count; i++)
        ARC_DBG_ADD_ROW(snapshot, edges, {0, 0});
    uint32_t to = (uint32_t)snapshot->edges.count;
    size_t left = self->found.count;
    for (uint32_t object = arc_dbg_object_count(captured); !snapshot->failed && object--;) {
        arc_dbg_listing *listing = &captured->directory.objects.items[object];
        while (left && self->found.items[left - 1].source == object) {
            hidden_edge next = self->found.items[--left];
            snapshot->edges.items[--to] =
                (arc_dbg_edge){next.target, step_of_hidden_edge(captured, next)};
        }
        while (from > listing->first_edge)
            snapshot->edges.items[--to] = snapshot->edges.items[--from];
        listing->first_edge = to;
    }
    captured->counts_compared = false;
}

/* An object that is still lost keeps its finding, and so does what it holds by a hidden edge. */
static void remove_edges_of_the_lost(arc_dbg_captured *captured) {
    arc_dbg_snapshot *snapshot = &captured->snapshot;
    uint32_t kept = 0;
    for (uint32_t object = 0; object < arc_dbg_object_count(captured); object++) {
        uint32_t first = kept;
        bool lost = is_lost_object(captured, object);
        ARC_DBG_EACH_EDGE_OF(edge, captured, object)
        if (!lost || !arc_dbg_is_hidden_step(snapshot, snapshot->edges.items[edge].step))
            snapshot->edges.items[kept++] = snapshot->edges.items[edge];
        captured->directory.objects.items[object].first_edge = first;
    }
    snapshot->edges.count = kept;
    captured->counts_compared = false;
}

/* With jemalloc the heap's areas are blocks from malloc, which no object owns. */
static void pass_over_own_areas(arc_dbg_captured *captured, arc_os_roots *roots) {
    arc_dbg_own_memory own = {0};
    captured->snapshot.failed |= !arc_dbg_list_own_memory(captured, &own);
    for (size_t i = 0; i < own.areas.count; i++) {
        arc_os_extent *block = arc_os_block_at(roots, own.areas.items[i].low);
        if (block)
            block->marked = true;
    }
}

void arc_dbg_add_hidden_edges(arc_dbg_captured *captured, arc_os_roots *roots) {
    arc_dbg_snapshot *snapshot = &captured->snapshot;
    uint32_t count = arc_dbg_object_count(captured);
    edge_finder self = {.captured = captured,
                        .roots = roots,
                        .unexplained = arc_dbg_capture_array(captured, count, sizeof(int32_t))};
    pass_over_own_areas(captured, roots);
    arc_dbg_mark_all_but_garbage(captured);
    for (uint32_t i = 0; i < count && !snapshot->failed; i++)
        if (is_lost_object(captured, i) || *arc_dbg_flags_of(captured, i) & ARC_DBG_IS_COLLECTABLE)
            find_edges_from(&self, i);
    arc_dbg_arena_free(&snapshot->arena, self.unexplained);
    if (!self.found.count)
        return;
    drop_excess_edges(&self);
    insert_hidden_edges(&self);
    if (snapshot->failed)
        return;
    arc_dbg_mark_all_but_garbage(captured);
    remove_edges_of_the_lost(captured);
    arc_dbg_compare_counts(captured);
    arc_dbg_find_collectable(captured);
}
