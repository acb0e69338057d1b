#include "diag/capture/pairs.h"

/* While the search lasts, this bit of an edge's step says that it is a pair's. */
#define IS_PAIR_EDGE (UINT32_C(1) << 31)

typedef struct pair_search {
    arc_dbg_captured *captured;
    arc_dbg_keyed_edge *pairs;
    /* For each object: twice a pair's index, plus which end the object is, plus 1; or 0. */
    uint32_t *first_link;
    arc_dbg_queue queue; /* of the objects that are live, and marked so */
} pair_search;

static void reach_for_pairs(pair_search *self, uint32_t object) {
    uint16_t *flags = arc_dbg_flags_of(self->captured, object);
    if (!(*flags & ARC_DBG_IS_MARKED))
        arc_dbg_enqueue(self->captured, &self->queue, object);
    *flags |= ARC_DBG_IS_MARKED;
}

static void spread_through_pairs(pair_search *self) {
    const arc_dbg_edge *edges = self->captured->snapshot.edges.items;
    for (uint32_t object = 0; arc_dbg_dequeue(&self->queue, &object);) {
        ARC_DBG_EACH_EDGE_OF(edge, self->captured, object)
        if (!(edges[edge].step & IS_PAIR_EDGE))
            reach_for_pairs(self, edges[edge].target);
        for (uint32_t link = self->first_link[object]; link--;) {
            arc_dbg_keyed_edge *pair = &self->pairs[link / 2];
            /* With one end live, the other is the later, whether or not it is ever reached. */
            if (++pair->live_ends == 1)
                pair->key_is_later = link % 2 == 0;
            else
                reach_for_pairs(self, pair->value);
            link = pair->next[link % 2];
        }
    }
}

/* In the order of the classes: from roots, from doubtful objects, from those held from outside. */
static void find_later_ends(pair_search *self) {
    static const unsigned starts[] = {ARC_DBG_IS_ROOT, ARC_DBG_IS_DOUBTFUL,
                                      ARC_DBG_HAS_SURPLUS | ARC_DBG_HAS_DEFICIT};
    for (size_t round = 0; round < sizeof starts / sizeof *starts; round++) {
        for (uint32_t i = 0; i < arc_dbg_object_count(self->captured); i++)
            if (*arc_dbg_flags_of(self->captured, i) & starts[round])
                reach_for_pairs(self, i);
        spread_through_pairs(self);
    }
    for (uint32_t i = 0; i < arc_dbg_object_count(self->captured); i++)
        *arc_dbg_flags_of(self->captured, i) &= (uint16_t)~ARC_DBG_IS_MARKED;
}

/* In place, in two passes. The first takes out the edges that move. The second goes backwards, and
 * puts each after its key's own edges. */
static void move_edges_to_keys(pair_search *self) {
    arc_dbg_captured *captured = self->captured;
    arc_dbg_listing *objects = captured->directory.objects.items;
    arc_dbg_edge *edges = captured->snapshot.edges.items;
    uint32_t kept = 0;
    for (uint32_t object = 0; object < arc_dbg_object_count(captured); object++) {
        uint32_t first = kept;
        ARC_DBG_EACH_EDGE_OF(edge, captured, object)
        if (!(edges[edge].step & IS_PAIR_EDGE))
            edges[kept++] = edges[edge];
        objects[object].first_edge = first;
    }
    uint32_t end = (uint32_t)captured->snapshot.edges.count;
    for (uint32_t object = arc_dbg_object_count(captured); object--;) {
        for (uint32_t link = self->first_link[object]; link--;) {
            const arc_dbg_keyed_edge *pair = &self->pairs[link / 2];
            if (link % 2 && pair->key_is_later)
                edges[--end] = (arc_dbg_edge){pair->value, pair->key_step};
            link = pair->next[link % 2];
        }
        while (kept > objects[object].first_edge)
            edges[--end] = edges[--kept];
        objects[object].first_edge = end;
    }
}

void arc_dbg_assign_pairs(arc_dbg_captured *captured, arc_dbg_keyed_edge *pairs, size_t count) {
    arc_dbg_snapshot *snapshot = &captured->snapshot;
    snapshot->failed |= count >= UINT32_MAX / 2 || snapshot->steps.count >= IS_PAIR_EDGE;
    if (count == 0 || snapshot->failed)
        return;
    arc_dbg_compare_counts(captured);
    pair_search self = {.captured = captured,
                        .pairs = pairs,
                        .first_link = arc_dbg_capture_array(
                            captured, arc_dbg_object_count(captured), sizeof(uint32_t))};
    if (snapshot->failed)
        return;
    for (uint32_t link = 0; link < 2 * count; link++) {
        arc_dbg_keyed_edge *pair = &pairs[link / 2];
        snapshot->edges.items[pair->edge].step |= IS_PAIR_EDGE;
        pair->value = snapshot->edges.items[pair->edge].target;
        pair->next[link % 2] = self.first_link[pair->ends[link % 2]];
        self.first_link[pair->ends[link % 2]] = link + 1;
    }
    find_later_ends(&self);
    for (size_t i = 0; i < count; i++)
        if (!pairs[i].key_is_later)
            snapshot->edges.items[pairs[i].edge].step &= ~IS_PAIR_EDGE;
    move_edges_to_keys(&self);
    arc_dbg_arena_free(&snapshot->arena, self.first_link);
    arc_dbg_arena_free(&snapshot->arena, self.queue.items);
}
