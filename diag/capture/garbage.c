#include "diag/capture/garbage.h"

#include "diag/capture/set.h"
#include "weak/collector/collector.h"

/* Sets a flag on an object and on all that it reaches. */
static void spread_flag(arc_dbg_captured *self, arc_dbg_queue *queue, uint32_t next,
                        unsigned flag) {
    if (*arc_dbg_flags_of(self, next) & flag)
        return;
    *arc_dbg_flags_of(self, next) |= (uint16_t)flag;
    do {
        ARC_DBG_EACH_EDGE_OF(edge, self, next) {
            uint32_t target = self->snapshot.edges.items[edge].target;
            if (*arc_dbg_flags_of(self, target) & flag)
                continue;
            *arc_dbg_flags_of(self, target) |= (uint16_t)flag;
            arc_dbg_enqueue(self, queue, target);
        }
    } while (arc_dbg_dequeue(queue, &next));
}

void arc_dbg_mark_all_but_garbage(arc_dbg_captured *self) {
    const unsigned starts =
        ARC_DBG_IS_ROOT | ARC_DBG_IS_DOUBTFUL | ARC_DBG_HAS_SURPLUS | ARC_DBG_HAS_DEFICIT;
    arc_dbg_queue queue = {0};
    arc_dbg_compare_counts(self);
    for (uint32_t i = 0; i < arc_dbg_object_count(self); i++)
        *arc_dbg_flags_of(self, i) &= (uint16_t)~ARC_DBG_IS_MARKED;
    for (uint32_t i = 0; i < arc_dbg_object_count(self); i++)
        if (*arc_dbg_flags_of(self, i) & starts)
            spread_flag(self, &queue, i, ARC_DBG_IS_MARKED);
    arc_dbg_arena_free(&self->snapshot.arena, queue.items);
}

/* ---- What collectors will free ---- */

typedef struct collector_reader {
    arc_dbg_captured *captured;
    const arc_collector *collector;
    arc_dbg_queue queue;
    bool collects, frees_shared;
    uint32_t *holders; /* for each object: the edges to it that no collection is known to remove */
} collector_reader;

/* By name, since its descriptor would bring the collector into every program. */
static bool is_collector(arc_dbg_captured *self, uint32_t index) {
    const arc_dbg_type *type = arc_dbg_facts_of(self, index).type;
    return type && type->flat.size == sizeof(arc_collector) &&
           strcmp(type->name, "arc_collector") == 0;
}

/* In place, another thread's collector may be changing. */
static bool is_readable_collector(arc_dbg_captured *self, uint32_t index) {
    return is_collector(self, index) &&
           !(*arc_dbg_flags_of(self, index) &
             (ARC_DBG_IS_DOUBTFUL | (self->progress ? 0 : ARC_DBG_IS_FOREIGN)));
}

static bool can_still_collect(const arc_dbg_captured *self, uint32_t collector) {
    unsigned flags = *arc_dbg_flags_of(self, collector);
    return flags & ARC_DBG_IS_MARKED && (flags & ARC_DBG_IS_REACHED || !self->knows_all_roots);
}

/* A collection does not look past a hidden edge, or a shared object that it may not free. */
static void claim(collector_reader *self, uint32_t index) {
    uint16_t *flags = arc_dbg_flags_of(self->captured, index);
    if (*flags & (ARC_DBG_IS_MARKED | ARC_DBG_IS_COLLECTABLE) ||
        (!self->frees_shared && arc_shared(arc_dbg_address_of(&self->captured->directory, index))))
        return;
    *flags |= ARC_DBG_IS_COLLECTABLE;
    arc_dbg_enqueue(self->captured, &self->queue, index);
}

/* Release's arc_dbg_index_of may add an object, and it is too late for that. */
static uint32_t index_of_candidate(arc_dbg_captured *self, const arc_header *object) {
    return ARC_DEBUG ? arc_dbg_index_of(self, object)
                     : arc_dbg_object_around(&self->directory, (uintptr_t)object);
}

static void claim_candidates(void *context) {
    collector_reader *self = context;
    arc_dbg_captured *captured = self->captured;
    for (const arc_seat_block *block = self->collector->seats.newest; block; block = block->older) {
        for (uint32_t i = 0; i < block->count; i++) {
            const arc_header *object =
                block->seats[i] & ARC_SEAT_FOUND ? NULL : arc_seat_object(block->seats[i], true);
            uint32_t index = object ? index_of_candidate(captured, object) : ARC_DBG_NONE;
            if (index == ARC_DBG_NONE)
                continue;
            if (!arc_seat_object(block->seats[i], false))
                *arc_dbg_flags_of(captured, index) |= ARC_DBG_IS_SHARED_CANDIDATE;
            if (self->collects)
                claim(self, index);
        }
    }
}

static void claim_for(collector_reader *self, uint32_t collector) {
    arc_dbg_captured *captured = self->captured;
    const char *single_threaded = captured->runtime->single_threaded;
    self->collector = (const arc_collector *)arc_dbg_address_of(&captured->directory, collector);
    self->collects = can_still_collect(captured, collector);
    self->frees_shared = self->collector->threads_stopped || (single_threaded && *single_threaded);
#if ARC_OS_MAKES_COPIES
    if (captured->progress)
        arc_os_guarded(claim_candidates, self, INT64_MAX);
    else
#endif
        claim_candidates(self);
    for (uint32_t next = 0; arc_dbg_dequeue(&self->queue, &next);) {
        ARC_DBG_EACH_EDGE_OF(i, captured, next) {
            arc_dbg_edge edge = captured->snapshot.edges.items[i];
            if (arc_dbg_is_hidden_step(&captured->snapshot, edge.step))
                continue;
            self->holders[edge.target]--;
            claim(self, edge.target);
        }
    }
}

static void free_if_unheld(collector_reader *self, uint32_t index) {
    uint16_t *flags = arc_dbg_flags_of(self->captured, index);
    if (self->holders[index] || *flags & (ARC_DBG_IS_MARKED | ARC_DBG_IS_COLLECTABLE))
        return;
    *flags |= ARC_DBG_IS_COLLECTABLE;
    arc_dbg_enqueue(self->captured, &self->queue, index);
}

/* Counting frees what hangs from garbage that is known to be freed. */
static void free_by_counting(collector_reader *self) {
    arc_dbg_captured *captured = self->captured;
    for (uint32_t i = 0; i < arc_dbg_object_count(captured); i++)
        free_if_unheld(self, i);
    for (uint32_t next = 0; arc_dbg_dequeue(&self->queue, &next);) {
        ARC_DBG_EACH_EDGE_OF(edge, captured, next) {
            uint32_t target = captured->snapshot.edges.items[edge].target;
            self->holders[target]--;
            free_if_unheld(self, target);
        }
    }
}

static bool has_collector(arc_dbg_captured *self) {
    for (uint32_t i = 0; i < arc_dbg_object_count(self); i++)
        if (is_collector(self, i))
            return true;
    return false;
}

uint32_t arc_dbg_find_collectable(arc_dbg_captured *self) {
    uint32_t count = arc_dbg_object_count(self);
    if (self->snapshot.failed || !has_collector(self))
        return 0;
    arc_dbg_mark_all_but_garbage(self);
    collector_reader reader = {.captured = self,
                               .holders = arc_dbg_capture_array(self, count, sizeof(uint32_t))};
    if (self->snapshot.failed)
        return 0;
    for (uint32_t i = 0; i < count; i++) {
        ARC_DBG_EACH_EDGE_OF(edge, self, i)
        reader.holders[self->snapshot.edges.items[edge].target] +=
            !(*arc_dbg_flags_of(self, i) & ARC_DBG_IS_COLLECTABLE);
    }
    free_by_counting(&reader);
    for (uint32_t i = 0; i < count; i++)
        if (is_readable_collector(self, i))
            claim_for(&reader, i);
    free_by_counting(&reader);
    /* Whatever has a holder even then stays, with all that it reaches. */
    for (uint32_t i = 0; i < count; i++)
        if (reader.holders[i])
            spread_flag(self, &reader.queue, i, ARC_DBG_IS_MARKED);
    uint32_t found = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint16_t *flags = arc_dbg_flags_of(self, i);
        *flags = (uint16_t)(*flags & ARC_DBG_IS_MARKED ? *flags & ~ARC_DBG_IS_COLLECTABLE
                                                       : *flags | ARC_DBG_IS_COLLECTABLE);
        found += !(*flags & ARC_DBG_IS_MARKED);
    }
    arc_dbg_arena_free(&self->snapshot.arena, reader.holders);
    arc_dbg_arena_free(&self->snapshot.arena, reader.queue.items);
    return found;
}
