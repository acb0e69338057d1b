/* Nothing says which retain a release answers, so pairing goes by how programs are written: a
 * field's release answers a store, and any other answers the retain nearest to it in the call
 * graph. The sum of what is left is exact; which sites bear it is a good guess. */
#include "diag/analysis/stages.h"

static const char made[] = "made";
static const char stored[] = "stored";
static const char by_field[] = "released by a field";

static void cancel(int64_t *retains, int64_t *releases) {
    int64_t paired = *retains < -*releases ? *retains : -*releases;
    *retains -= paired;
    *releases += paired;
}

/* How unlikely it is that the release answers the retain. What counts most is the number of calls
 * from the two sites up to a function that they share. Ties go to a retain that ran as often as the
 * release, and then to the birth, so that an extra retain is what is left unbalanced.
 */
static size_t distance(const arc_dbg_balance *retain, const arc_dbg_balance *release) {
    size_t calls = 256; /* more than any two stacks have */
    for (size_t i = 0; i < retain->at.count; i++)
        for (size_t k = 0; k < release->at.count; k++)
            if (i + k < calls &&
                !strcmp(retain->at.items[i].function, release->at.items[k].function))
                calls = i + k;
    return 4 * calls + (retain->times != -release->times ? 2 : 0) + (retain->what != made);
}

static bool cancel_nearest(arc_dbg_ledger *ledger) {
    arc_dbg_balance *end = ledger->items + ledger->count;
    arc_dbg_balance *best[2] = {NULL, NULL};
    size_t least = SIZE_MAX;
    for (arc_dbg_balance *release = ledger->items; release < end; release++) {
        if (release->left >= 0 || release->what == by_field)
            continue;
        for (arc_dbg_balance *retain = ledger->items; retain < end; retain++) {
            size_t apart = retain->left > 0 ? distance(retain, release) : SIZE_MAX;
            if (apart < least) {
                least = apart;
                best[0] = retain;
                best[1] = release;
            }
        }
    }
    if (best[0])
        cancel(&best[0]->left, &best[1]->left);
    return best[0] != NULL;
}

/* Pairs the entries of the kind `what` with releases by fields, and then with the fields that still
 * hold the object, of which there are -`*edges`. */
static void cancel_fields(arc_dbg_ledger *ledger, const char *what, int64_t *edges) {
    for (size_t i = 0; i < ledger->count; i++) {
        if (ledger->items[i].what != what)
            continue;
        for (size_t k = 0; k < ledger->count; k++)
            if (ledger->items[k].what == by_field)
                cancel(&ledger->items[i].left, &ledger->items[k].left);
        cancel(&ledger->items[i].left, edges);
    }
}

arc_dbg_ledger arc_dbg_balance_history(arc_dbg_analysis *self, uint32_t node) {
    static const char *const names[] = {[ARC_DBG_MADE] = made,
                                        [ARC_DBG_RETAINED] = "retained",
                                        [ARC_DBG_STORED] = stored,
                                        [ARC_DBG_RELEASED] = "released",
                                        [ARC_DBG_RELEASED_BY_FIELD] = by_field};
    const arc_dbg_snapshot *snapshot = self->snapshot;
    arc_dbg_object *object = arc_dbg_object_at(&self->graph, node);
    arc_dbg_source *source = self->request.source;
    size_t first = 0;
    if (source && object->flags & ARC_DBG_IS_TRACED) {
        object->flags ^= ARC_DBG_IS_TRACED;
        first = snapshot->changes.count;
        source->add_history(source, node);
        arc_dbg_require_memory(self, !snapshot->failed);
    }
    arc_dbg_ledger ledger = {0};
    for (size_t i = first; i < snapshot->changes.count; i++) {
        arc_dbg_change_row row = snapshot->changes.items[i];
        if (row.object != node)
            continue;
        arc_dbg_frames at = arc_dbg_frames_of(self, row.site);
        *ARC_DBG_PUSH(self, ledger) =
            (arc_dbg_balance){names[row.change], row.times, row.times, at};
    }
    if (ledger.count == 0)
        return ledger;
    int64_t holding = (int64_t)self->graph.nodes[node].outside - object->references;
    cancel_fields(&ledger, stored, &holding);
    while (cancel_nearest(&ledger))
        continue;
    cancel_fields(&ledger, made, &holding);
    return ledger;
}
