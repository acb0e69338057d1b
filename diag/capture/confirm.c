#include "diag/capture/confirm.h"

#include "arc/os/tools.h"
#include "diag/analysis/analysis.h"
#include "diag/track/state.h"

/* A move by plain assignment leaves no trace, so only looking often catches it. */
enum {
    LOOKS_WHILE_IDLE = 2,
    LOOKS_WHILE_BUSY = 16
};

/* An object that looks unreachable, but that another thread might be using. */
typedef struct suspect {
    const arc_header *object;
    uint64_t fingerprint;
} suspect;

typedef struct inquiry {
    arc_dbg_captured *captured;
    arc_dbg_arena arena;
    ARC_DBG_VECTOR(suspect) suspects;
    bool *confirmed; /* for each object of the second snapshot */
    bool failed;
} inquiry;

static uint64_t fingerprint(const arc_header *object, const arc_dbg_record *record) {
    const arc_type *type = &arc_dbg_record_type(record)->flat;
    uint64_t hash = arc_dbg_mix(arc_dbg_mix(0, record->serial), arc_impl_count(object));
    hash = arc_dbg_mix(hash, __atomic_load_n(&record->version, __ATOMIC_RELAXED));
    arc_tools_peek_begin();
    ARC_EACH_SPAN (span, object, type)
        for (size_t i = 0, count = arc_dbg_slots_inside(record, span); i < count; i++)
            hash = arc_dbg_mix(hash, (uintptr_t)__atomic_load_n(&span.first[i], __ATOMIC_RELAXED));
    arc_tools_peek_end();
    return hash;
}

static void add_suspect(uint32_t index, void *context) {
    inquiry *self = context;
    if (!(self->captured->snapshot.objects.items[index].flags & ARC_DBG_IS_FOREIGN))
        return;
    const arc_header *object = self->captured->addresses[index];
    suspect *added = ARC_DBG_APPEND(&self->arena, self->suspects);
    if (added)
        *added = (suspect){object, fingerprint(object, arc_dbg_find(object))};
    self->failed |= !added;
}

static void keep_unchanged(inquiry *self) {
    size_t kept = 0;
    for (size_t i = 0; i < self->suspects.count; i++) {
        suspect next = self->suspects.items[i];
        const arc_dbg_record *record = arc_dbg_find(next.object);
        if (record && arc_dbg_storage_remains(&self->captured->probe, next.object, record) &&
            fingerprint(next.object, record) == next.fingerprint)
            self->suspects.items[kept++] = next;
    }
    self->suspects.count = kept;
}

static void watch_while_others_run(inquiry *self) {
    bool busy = false;
    for (int look = 0; self->suspects.count && look < (busy ? LOOKS_WHILE_BUSY : LOOKS_WHILE_IDLE);
         look++) {
        arc_dbg_unlock();
        busy |= arc_os_let_others_run();
        arc_dbg_lock();
        keep_unchanged(self);
    }
}

static void doubt_unless_confirmed(uint32_t index, void *context) {
    inquiry *self = context;
    arc_dbg_object *object = &self->captured->snapshot.objects.items[index];
    if (object->flags & ARC_DBG_IS_FOREIGN && !self->confirmed[index])
        object->flags |= ARC_DBG_IS_DOUBTFUL;
}

static bool inquire(inquiry *self) {
    arc_dbg_snapshot *snapshot = &self->captured->snapshot;
    if (!arc_dbg_each_unreachable(snapshot, add_suspect, self) || self->failed)
        return false;
    if (self->suspects.count == 0)
        return true;
    watch_while_others_run(self);
    if (!arc_dbg_take_snapshot(self->captured))
        return false;
    keep_unchanged(self);
    self->confirmed = arc_dbg_arena_new(&self->arena, snapshot->objects.count, sizeof(bool));
    if (!self->confirmed)
        return false;
    for (size_t i = 0; i < self->suspects.count; i++)
        self->confirmed[arc_dbg_index_of(self->suspects.items[i].object)] = true;
    return arc_dbg_each_unreachable(snapshot, doubt_unless_confirmed, self);
}

bool arc_dbg_confirm(arc_dbg_captured *captured) {
    inquiry self = {.captured = captured};
    bool finished = inquire(&self);
    arc_dbg_arena_free_all(&self.arena);
    return finished;
}
