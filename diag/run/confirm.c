/* Classifying while other threads run. A snapshot is read a word at a time, so a reference that is
 * being moved can be seen twice, and a live cycle can look unreachable. A real leak never changes:
 * what other threads could reach is believed only after they have run and left it as it was. */
#include "diag/analysis/analysis.h"

#include "arc/os/tools.h"
#include "diag/track/state.h"
#include "diag/track/threads.h"

/* A move by plain assignment leaves no trace, so only looking often catches it. */
enum {
    LOOKS_WHILE_IDLE = 2,
    LOOKS_WHILE_BUSY = 16
};

typedef struct suspect {
    const arc_header *object;
    uint64_t fingerprint;
} suspect;

typedef ARC_DBG_VECTOR(suspect) suspects;

static uint64_t fingerprint(const arc_header *object, const arc_dbg_record *record) {
    const arc_dbg_type *type = arc_dbg_record_type(record);
    uint64_t hash = arc_dbg_mix(arc_dbg_mix(0, record->serial), arc_impl_count(object));
    hash = arc_dbg_mix(hash, __atomic_load_n(&record->version, __ATOMIC_RELAXED));
    arc_tools_peek_begin();
    for (size_t i = 0; i < type->field_count; i++) {
        arc_slots slots = arc_dbg_inline_slots(object, record, &type->fields[i]);
        for (size_t k = 0; k < slots.count; k++)
            hash = arc_dbg_mix(hash, (uintptr_t)__atomic_load_n(&slots.first[k], __ATOMIC_RELAXED));
    }
    arc_tools_peek_end();
    return hash;
}

static bool is_suspect(const arc_dbg_node *node) {
    return node->class == ARC_DBG_GARBAGE && node->foreign;
}

static void keep_unchanged(arc_dbg_analysis *self, suspects *list) {
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        suspect next = list->items[i];
        const arc_dbg_record *record = arc_dbg_find(next.object);
        if (record && arc_dbg_storage_remains(&self->probe, next.object, record) &&
            fingerprint(next.object, record) == next.fingerprint)
            list->items[kept++] = next;
    }
    list->count = kept;
}

/* Gives up the mutex, so the graph is stale afterwards. */
static void observe(arc_dbg_analysis *self, suspects *list) {
    bool busy = false;
    for (int look = 0; list->count && look < (busy ? LOOKS_WHILE_BUSY : LOOKS_WHILE_IDLE); look++) {
        arc_dbg_unlock();
        busy |= arc_dbg_let_others_run();
        arc_dbg_lock();
        keep_unchanged(self, list);
    }
}

/* Whatever else looks unreachable in the new snapshot casts doubt on all that it holds. */
static void believe_only(arc_dbg_analysis *self, const suspects *list) {
    arc_dbg_graph *graph = &self->graph;
    for (size_t i = 0; i < list->count; i++)
        graph->nodes[arc_dbg_find(list->items[i].object)->node].mark = 0;
    for (arc_dbg_node *node = graph->nodes; node < graph->nodes + graph->count; node++) {
        node->doubtful |= is_suspect(node) && node->mark == ARC_DBG_NONE;
        node->class = ARC_DBG_GARBAGE;
        node->mark = ARC_DBG_NONE;
    }
    arc_dbg_classify(self);
}

void arc_dbg_confirm(arc_dbg_analysis *self) {
    suspects list = {0};
    for (uint32_t i = 0; i < self->graph.count; i++) {
        const arc_dbg_node *node = &self->graph.nodes[i];
        if (is_suspect(node))
            *ARC_DBG_PUSH(self, list) =
                (suspect){node->object, fingerprint(node->object, node->record)};
    }
    if (list.count == 0)
        return;
    observe(self, &list);
    arc_dbg_build_graph(self);
    arc_dbg_classify(self);
    keep_unchanged(self, &list);
    believe_only(self, &list);
    arc_dbg_arena_free(&self->arena, list.items);
}
