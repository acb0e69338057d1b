#include "diag/capture/confirm.h"

#include "diag/analysis/analysis.h"
#include "diag/track/state.h"

enum {
    /* Enough if the other threads are idle, or have no pointer to any suspect. */
    FEW_LOOKS = 2,
    MANY_LOOKS = 24,
    /* Looks at a large heap are slow, and far apart. */
    LOOKS_IF_SLOW = 4,
    /* A look that caught a thread in a change, or holding a hook's lock, is taken again. */
    MOST_RETAKES = 16
};

#define SLOW_NANOSECONDS INT64_C(3000000000)

/* A *suspect* is a foreign object that looks leaked. */
typedef struct inquiry {
    arc_dbg_snapshot *snapshot;
    arc_dbg_arena arena;
    arc_dbg_map earlier; /* fingerprints by serial number, of the suspects of every look so far */
    arc_dbg_map latest;  /* the same, with this look */
    size_t looks;
    bool within_reach; /* another thread may have a pointer to one of the latest */
    bool failed;
} inquiry;

static void *fingerprint(const arc_dbg_snapshot *snapshot, uint32_t index) {
    const arc_dbg_object *object = &snapshot->objects.items[index];
    uint64_t hash = arc_dbg_mix(0, object->references);
    for (uint32_t i = object->first_edge; i < arc_dbg_edges_end(snapshot, index); i++) {
        arc_dbg_edge edge = snapshot->edges.items[i];
        hash = arc_dbg_mix(hash, snapshot->objects.items[edge.target].serial);
        for (const char *at = arc_dbg_string_at(snapshot, snapshot->steps.items[edge.step].field);
             *at; at++)
            hash = arc_dbg_mix(hash, (unsigned char)*at);
    }
    return (void *)(uintptr_t)(hash | 1);
}

static bool is_out_of_reach(const arc_dbg_snapshot *snapshot, const arc_dbg_object *object) {
    return snapshot->summary.scanned && snapshot->summary.settled &&
           !(object->flags & ARC_DBG_IS_REACHED);
}

static void add_suspect(uint32_t index, void *context) {
    inquiry *self = context;
    const arc_dbg_object *object = &self->snapshot->objects.items[index];
    if (!(object->flags & ARC_DBG_IS_FOREIGN))
        return;
    void *print = fingerprint(self->snapshot, index);
    if (self->looks && arc_dbg_map_get(&self->earlier, object->serial) != print)
        return;
    self->failed |= !arc_dbg_map_put(&self->arena, &self->latest, object->serial, print);
    self->within_reach |= !is_out_of_reach(self->snapshot, object);
}

static bool add_look(inquiry *self) {
    arc_dbg_arena_free(&self->arena, self->earlier.pairs);
    self->earlier = self->latest;
    self->latest = (arc_dbg_map){0};
    self->within_reach = false;
    for (uint32_t i = 0; i < self->snapshot->objects.count; i++)
        if (is_out_of_reach(self->snapshot, &self->snapshot->objects.items[i]))
            add_suspect(i, self);
    bool added = arc_dbg_each_unreachable(self->snapshot, add_suspect, self) && !self->failed;
    self->looks++;
    return added;
}

static bool is_unconfirmed(const inquiry *self, const arc_dbg_object *object) {
    return object->flags & ARC_DBG_IS_FOREIGN && !arc_dbg_map_get(&self->latest, object->serial);
}

static void doubt_unless_confirmed(uint32_t index, void *context) {
    const inquiry *self = context;
    arc_dbg_object *object = &self->snapshot->objects.items[index];
    if (is_unconfirmed(self, object) && !is_out_of_reach(self->snapshot, object))
        object->flags |= ARC_DBG_IS_DOUBTFUL;
}

static bool conclude(inquiry *self) {
    bool concluded = arc_dbg_each_unreachable(self->snapshot, doubt_unless_confirmed, self);
    for (uint32_t i = 0; i < self->snapshot->objects.count; i++)
        if (is_unconfirmed(self, &self->snapshot->objects.items[i]))
            self->snapshot->objects.items[i].flags |= ARC_DBG_IS_REACHED;
    return concluded;
}

static bool inquire(inquiry *self, arc_dbg_captured *captured) {
    int64_t deadline = arc_os_nanoseconds() + SLOW_NANOSECONDS;
    bool busy = false;
    for (size_t retakes = 0;;) {
        if (!arc_dbg_look(captured))
            return false;
        bool slow = arc_os_nanoseconds() > deadline;
        if (self->snapshot->summary.disturbed && !slow &&
            retakes < (busy ? MOST_RETAKES : FEW_LOOKS)) {
            retakes++;
        } else {
            if (!add_look(self))
                return false;
            size_t needed = !busy || !self->within_reach ? FEW_LOOKS
                            : slow                       ? LOOKS_IF_SLOW
                                                         : MANY_LOOKS;
            if (self->latest.count == 0 || self->looks >= needed)
                return conclude(self);
            retakes = busy ? 0 : retakes;
        }
        arc_dbg_end_look(captured);
        busy |= arc_os_let_others_run();
    }
}

bool arc_dbg_look_until_sure(arc_dbg_captured *captured) {
    inquiry self = {.snapshot = &captured->snapshot};
    bool sure = captured->options.others_run ? inquire(&self, captured) : arc_dbg_look(captured);
    arc_dbg_arena_free_all(&self.arena);
    return sure;
}
