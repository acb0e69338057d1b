#include "diag/capture/pairs.h"

#include <string.h>

typedef struct pair_end {
    uint32_t edges_in;
    uint32_t first_link; /* twice a pair's index, plus which end this is, plus one; 0 for none */
    bool live;
} pair_end;

typedef struct pair_search {
    arc_dbg_snapshot *snapshot;
    arc_dbg_keyed_edge *pairs;
    pair_end *objects;
    bool *is_pair; /* for each edge */
    uint32_t *queue;
    uint32_t queued;
    uint32_t done;
} pair_search;

static void reach_for_pairs(pair_search *self, uint32_t object) {
    if (self->objects[object].live)
        return;
    self->queue[self->queued++] = object;
    self->objects[object].live = true;
}

static void spread_through_pairs(pair_search *self) {
    const arc_dbg_snapshot *snapshot = self->snapshot;
    while (self->done < self->queued) {
        uint32_t object = self->queue[self->done++];
        for (uint32_t edge = snapshot->objects.items[object].first_edge;
             edge < arc_dbg_edges_end(snapshot, object); edge++)
            if (!self->is_pair[edge])
                reach_for_pairs(self, snapshot->edges.items[edge].target);
        for (uint32_t link = self->objects[object].first_link; link--;) {
            arc_dbg_keyed_edge *pair = &self->pairs[link / 2];
            /* With one end live, the other is the later, whether or not it is ever reached. */
            if (++pair->live_ends == 1)
                pair->key_is_later = link % 2 == 0;
            else
                reach_for_pairs(self, snapshot->edges.items[pair->edge].target);
            link = pair->next[link % 2];
        }
    }
}

/* In the order of the classes: from roots, from doubtful objects, from those held from outside. */
static void find_later_ends(pair_search *self) {
    const arc_dbg_snapshot *snapshot = self->snapshot;
    static const unsigned starts[] = {ARC_DBG_IS_ROOT, ARC_DBG_IS_DOUBTFUL, 0};
    for (size_t round = 0; round < sizeof starts / sizeof *starts; round++) {
        for (uint32_t i = 0; i < snapshot->objects.count; i++) {
            const arc_dbg_object *object = &snapshot->objects.items[i];
            if (starts[round] ? object->flags & starts[round]
                              : object->references != self->objects[i].edges_in)
                reach_for_pairs(self, i);
        }
        spread_through_pairs(self);
    }
}

/* Writes the edges again into `moved`, each object's own and then those that it has as a key. */
static void move_edges_to_keys(pair_search *self, size_t count, arc_dbg_edge *moved) {
    arc_dbg_snapshot *snapshot = self->snapshot;
    for (size_t i = 0; i < count; i++)
        self->is_pair[self->pairs[i].edge] = self->pairs[i].key_is_later;
    uint32_t written = 0;
    for (uint32_t object = 0; object < snapshot->objects.count; object++) {
        uint32_t edge = snapshot->objects.items[object].first_edge;
        snapshot->objects.items[object].first_edge = written;
        for (; edge < arc_dbg_edges_end(snapshot, object); edge++)
            if (!self->is_pair[edge])
                moved[written++] = snapshot->edges.items[edge];
        for (uint32_t link = self->objects[object].first_link; link--;) {
            const arc_dbg_keyed_edge *pair = &self->pairs[link / 2];
            if (link % 2 && pair->key_is_later)
                moved[written++] =
                    (arc_dbg_edge){snapshot->edges.items[pair->edge].target, pair->key_step};
            link = pair->next[link % 2];
        }
    }
    memcpy(snapshot->edges.items, moved, written * sizeof *moved);
}

void arc_dbg_assign_pairs(arc_dbg_snapshot *snapshot, arc_dbg_keyed_edge *pairs, size_t count) {
    if (count == 0 || snapshot->failed)
        return;
    arc_dbg_arena arena = {.memory = snapshot->arena.memory};
    pair_search self = {
        .snapshot = snapshot,
        .pairs = pairs,
        .objects = arc_dbg_arena_new(&arena, snapshot->objects.count, sizeof(pair_end)),
        .is_pair = arc_dbg_arena_new(&arena, snapshot->edges.count, sizeof(bool)),
        .queue = arc_dbg_arena_new(&arena, snapshot->objects.count, sizeof(uint32_t))};
    arc_dbg_edge *moved = arc_dbg_arena_new(&arena, snapshot->edges.count, sizeof *moved);
    snapshot->failed =
        !self.objects || !self.is_pair || !self.queue || !moved || count >= UINT32_MAX / 2;
    if (!snapshot->failed) {
        for (size_t i = 0; i < snapshot->edges.count; i++)
            self.objects[snapshot->edges.items[i].target].edges_in++;
        for (uint32_t link = 0; link < 2 * count; link++) {
            arc_dbg_keyed_edge *pair = &pairs[link / 2];
            self.is_pair[pair->edge] = true;
            pair->next[link % 2] = self.objects[pair->ends[link % 2]].first_link;
            self.objects[pair->ends[link % 2]].first_link = link + 1;
        }
        find_later_ends(&self);
        move_edges_to_keys(&self, count, moved);
    }
    arc_dbg_arena_free_all(&arena);
}
