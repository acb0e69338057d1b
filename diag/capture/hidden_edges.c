#include "diag/capture/hidden_edges.h"

#include "diag/capture/garbage.h"
#include "diag/capture/holder_rows.h"
#include "diag/capture/set.h"

#if ARC_DEBUG
#include "diag/track/unlisted.h"
#endif

typedef struct hidden_edge {
    uint32_t source;
    uint32_t target;
    size_t offset; /* of the source's member that has the reference, or leads to it */
} hidden_edge;

typedef struct edge_tally {
    int32_t unexplained;  /* the source's words that point to the object, less its edges to it */
    uint32_t first_found; /* the index of the first hidden edge from the object */
} edge_tally;

typedef struct edge_finder {
    arc_dbg_captured *captured;
    arc_os_roots *roots;
    bool (*may_be_edge)(const arc_dbg_captured *, const arc_impl_slot *slot, uint32_t target);
    uint32_t source;
    ARC_DBG_VECTOR(hidden_edge) found; /* those from one source are together */
    edge_tally *tallies;               /* for each object */
    uint32_t *edges_in;                /* for each object */
    arc_dbg_queue touched;             /* the objects for which `unexplained` may not be 0 */
    ARC_DBG_VECTOR(uint32_t) blocks;   /* the numbers of those that the search has marked */
} edge_finder;

static bool is_lost_object(const arc_dbg_captured *captured, uint32_t index) {
    return (*arc_dbg_flags_of(captured, index) &
            (ARC_DBG_IS_MARKED | ARC_DBG_IS_REACHED | ARC_DBG_IS_GONE)) == ARC_DBG_IS_MARKED;
}

/* ---- Reading an object's members ---- */

static void count_towards(edge_finder *self, uint32_t target, int change) {
    if (!self->tallies[target].unexplained)
        arc_dbg_enqueue(self->captured, &self->touched, target);
    self->tallies[target].unexplained += change;
}

/* Release's arc_dbg_index_of may add an object, and it is too late for that. */
static uint32_t target_of_word(arc_dbg_captured *captured, const void *word) {
    uint32_t target = ARC_DEBUG ? arc_dbg_index_of(captured, word) : ARC_DBG_NONE;
    if (target == ARC_DBG_NONE)
        target = arc_dbg_object_around(&captured->directory, (uintptr_t)word);
    return target == ARC_DBG_NONE ? arc_dbg_boxed_object(&captured->directory, (uintptr_t)word)
                                  : target;
}

/* The scan has marked each block that the program can still reach, which no such object owns. */
__attribute__((no_sanitize("address", "thread"))) static void
examine_slot(edge_finder *self, const arc_impl_slot *slot, size_t offset) {
    arc_dbg_snapshot *snapshot = &self->captured->snapshot;
    const void *word = *slot;
    if (!word)
        return;
    uint32_t target = target_of_word(self->captured, word);
    if (target != ARC_DBG_NONE) {
        count_towards(self, target, 1);
        if (!self->may_be_edge(self->captured, slot, target))
            return;
        hidden_edge *added = ARC_DBG_APPEND(&snapshot->arena, self->found);
        snapshot->failed |= !added;
        if (added)
            *added = (hidden_edge){self->source, target, offset};
        return;
    }
    arc_os_extent *block = arc_os_block_at(self->roots, (uintptr_t)word);
    if (!block || block->marked || block->use == ARC_OS_FREED || block->use == ARC_OS_UNKNOWN)
        return;
    block->marked = true;
    uint32_t *waiting = ARC_DBG_APPEND(&snapshot->arena, self->blocks);
    snapshot->failed |= !waiting;
    if (waiting)
        *waiting = (uint32_t)(block - self->roots->blocks.items);
}

static void examine_block(edge_finder *self, arc_os_extent block, size_t offset) {
    const size_t word = sizeof(arc_impl_slot);
    for (arc_os_bounds used = {.high = block.start};
         (used = arc_os_used_from(self->roots, used.high)).low < block.end;)
        for (uintptr_t at = used.low; at + word <= arc_min(used.high, block.end); at += word)
            examine_slot(self, (const arc_impl_slot *)at, offset);
}

static void examine_members(void *context) {
    edge_finder *self = context;
    const size_t word = sizeof(arc_impl_slot);
    uintptr_t start = (uintptr_t)arc_dbg_address_of(&self->captured->directory, self->source);
    size_t size = arc_dbg_size_of(&self->captured->directory, self->source);
    size_t next = self->blocks.count;
    for (size_t offset = sizeof(arc_header); offset + word <= size; offset += word) {
        examine_slot(self, (const arc_impl_slot *)(start + offset), offset);
        for (; next < self->blocks.count; next++)
            examine_block(self, self->roots->blocks.items[self->blocks.items[next]], offset);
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
        if (self->tallies[self->found.items[i].target].unexplained-- > 0)
            self->found.items[kept++] = self->found.items[i];
    self->found.count = kept;
    for (uint32_t target = 0; arc_dbg_dequeue(&self->touched, &target);)
        self->tallies[target].unexplained = 0;
}

/* ---- Changing the table of edges ---- */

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
    for (size_t i = self->found.count; i--;) {
        self->tallies[self->found.items[i].source].first_found = (uint32_t)i;
        ARC_DBG_ADD_ROW(snapshot, edges, {0, 0});
    }
    uint32_t to = (uint32_t)snapshot->edges.count;
    for (uint32_t object = arc_dbg_object_count(captured); !snapshot->failed && object--;) {
        arc_dbg_listing *listing = &captured->directory.objects.items[object];
        size_t first = self->tallies[object].first_found;
        size_t end = first;
        while (end < self->found.count && self->found.items[end].source == object)
            end++;
        while (end > first) {
            hidden_edge next = self->found.items[--end];
            snapshot->edges.items[--to] =
                (arc_dbg_edge){next.target, step_of_hidden_edge(captured, next)};
        }
        while (from > listing->first_edge)
            snapshot->edges.items[--to] = snapshot->edges.items[--from];
        listing->first_edge = to;
    }
    captured->counts_compared = false;
}

/* An object that has ARC_DBG_IS_MARKED stays, and so does what it holds by a hidden edge. */
static void remove_edges_of_the_marked(arc_dbg_captured *captured) {
    arc_dbg_snapshot *snapshot = &captured->snapshot;
    uint32_t kept = 0;
    for (uint32_t object = 0; object < arc_dbg_object_count(captured); object++) {
        uint32_t first = kept;
        bool marked = *arc_dbg_flags_of(captured, object) & ARC_DBG_IS_MARKED;
        ARC_DBG_EACH_EDGE_OF(edge, captured, object)
        if (!marked || !arc_dbg_is_hidden_step(snapshot, snapshot->edges.items[edge].step))
            snapshot->edges.items[kept++] = snapshot->edges.items[edge];
        captured->directory.objects.items[object].first_edge = first;
    }
    snapshot->edges.count = kept;
    captured->counts_compared = false;
    arc_dbg_compare_counts(captured);
}

/* ---- What garbage will release ---- */

static bool has_surplus(const arc_dbg_captured *captured, const arc_impl_slot *slot,
                        uint32_t target) {
    (void)slot;
    return *arc_dbg_flags_of(captured, target) & ARC_DBG_HAS_SURPLUS;
}

/* Of the words that point to a lost object, the first are kept, as many as its count has room for.
 * One that points to an object in use is no edge, but explains a reference. */
static void presume_edges_from(edge_finder *self, uint32_t source) {
    arc_dbg_captured *captured = self->captured;
    const arc_dbg_type *type = arc_dbg_facts_of(captured, source).type;
    size_t kept = self->found.count;
    if (type && type->may_release)
        find_edges_from(self, source);
    for (size_t i = kept; i < self->found.count; i++) {
        uint32_t target = self->found.items[i].target;
        if (!is_lost_object(captured, target)) {
            arc_dbg_count_pointer(captured, target);
        } else if (self->edges_in[target] < arc_dbg_references_of(captured, target)) {
            self->edges_in[target]++;
            self->found.items[kept++] = self->found.items[i];
        }
    }
    self->found.count = kept;
}

static void visit_once(edge_finder *self, arc_dbg_queue *queue, bool *seen, uint32_t index) {
    if (seen[index] ||
        *arc_dbg_flags_of(self->captured, index) & (ARC_DBG_IS_REACHED | ARC_DBG_IS_GONE))
        return;
    seen[index] = true;
    arc_dbg_enqueue(self->captured, queue, index);
}

/* Breadth first from the garbage, so that an owner is read before what may point back to it. The
 * scan has read the objects that it reached. */
static void add_edges_of_garbage(edge_finder *self) {
    arc_dbg_captured *captured = self->captured;
    uint32_t count = arc_dbg_object_count(captured);
    bool *seen = arc_dbg_capture_array(captured, count, sizeof *seen);
    arc_dbg_queue queue = {0};
    self->may_be_edge = has_surplus;
    for (uint32_t i = 0; seen && i < count; i++)
        if (*arc_dbg_flags_of(captured, i) & ARC_DBG_IS_COLLECTABLE)
            visit_once(self, &queue, seen, i);
    for (uint32_t next = 0; arc_dbg_dequeue(&queue, &next);) {
        size_t first = self->found.count;
        presume_edges_from(self, next);
        for (size_t i = first; i < self->found.count; i++)
            visit_once(self, &queue, seen, self->found.items[i].target);
        ARC_DBG_EACH_EDGE_OF(edge, captured, next)
        visit_once(self, &queue, seen, captured->snapshot.edges.items[edge].target);
    }
    arc_dbg_arena_free(&captured->snapshot.arena, queue.items);
    arc_dbg_arena_free(&captured->snapshot.arena, seen);
    if (!self->found.count)
        return;
    insert_hidden_edges(self);
    for (uint32_t before = 0, now = 0; (now = arc_dbg_find_collectable(captured)) > before;)
        before = now;
    if (!captured->snapshot.failed)
        remove_edges_of_the_marked(captured);
}

/* ---- Cycles among lost objects ---- */

#if ARC_DEBUG
static bool was_given(const arc_dbg_captured *captured, const arc_impl_slot *slot,
                      uint32_t target) {
    return is_lost_object(captured, target) && arc_dbg_find(*slot) &&
           arc_dbg_was_given_reference(slot, *slot);
}

/* If more are found than a count has room for, some are stale, and it is not known which. */
static void add_edges_of_the_lost(edge_finder *self) {
    arc_dbg_captured *captured = self->captured;
    self->may_be_edge = was_given;
    for (uint32_t i = 0; i < arc_dbg_object_count(captured); i++)
        if (is_lost_object(captured, i))
            find_edges_from(self, i);
    size_t kept = 0;
    for (size_t i = 0; i < self->found.count; i++)
        self->edges_in[self->found.items[i].target]++;
    for (size_t i = 0; i < self->found.count; i++) {
        hidden_edge next = self->found.items[i];
        if (self->edges_in[next.target] <= arc_dbg_references_of(captured, next.target))
            self->found.items[kept++] = next;
    }
    if (!(self->found.count = kept))
        return;
    insert_hidden_edges(self);
    if (captured->snapshot.failed)
        return;
    arc_dbg_mark_all_but_garbage(captured);
    remove_edges_of_the_marked(captured);
}
#endif

/* ---- Either search ---- */

static void search_for_edges(arc_dbg_captured *captured, arc_os_roots *roots,
                             void (*add_edges)(edge_finder *)) {
    arc_dbg_arena *arena = &captured->snapshot.arena;
    edge_finder self = {.captured = captured,
                        .roots = roots,
                        .tallies = arc_dbg_capture_array(captured, arc_dbg_object_count(captured),
                                                         sizeof(edge_tally)),
                        .edges_in = arc_dbg_count_edges_in(captured)};
    arc_dbg_mark_all_but_garbage(captured);
    if (!captured->snapshot.failed)
        add_edges(&self);
    for (size_t i = 0; i < self.blocks.count; i++)
        roots->blocks.items[self.blocks.items[i]].marked = false;
    arc_dbg_arena_free(arena, self.blocks.items);
    arc_dbg_arena_free(arena, self.found.items);
    arc_dbg_arena_free(arena, self.edges_in);
    arc_dbg_arena_free(arena, self.tallies);
}

void arc_dbg_add_edges_of_garbage(arc_dbg_captured *captured, arc_os_roots *roots) {
    search_for_edges(captured, roots, add_edges_of_garbage);
}

#if ARC_DEBUG
void arc_dbg_add_edges_of_the_lost(arc_dbg_captured *captured, arc_os_roots *roots) {
    search_for_edges(captured, roots, add_edges_of_the_lost);
}
#endif
