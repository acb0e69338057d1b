/* Nothing says which retain a release answers, so pairing goes by how programs are written: a
 * field's release answers a store, and any other answers the retain nearest to it in the call
 * graph. The sum of what is left is exact; which sites bear it can be a guess, and then the ledger
 * marks the other retains that could bear it instead. */
#include "diag/analysis/stages.h"

static const char made[] = "made";
static const char stored[] = "stored";
static const char by_field[] = "released by a field";

static bool in_one_function(const arc_dbg_balance *a, const arc_dbg_balance *b) {
    return a->at.count && b->at.count && strcmp(a->at.items[0].function, "?") != 0 &&
           strcmp(a->at.items[0].function, b->at.items[0].function) == 0;
}

/* Two sites in one function that ran equally often are taken to be a pair beyond doubt. */
static bool is_evident_pair(const arc_dbg_balance *retain, const arc_dbg_balance *release) {
    return retain->times == -release->times && retain->left == retain->times &&
           release->left == release->times && in_one_function(retain, release);
}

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
    if (!best[0])
        return false;
    best[0]->candidate |= !is_evident_pair(best[0], best[1]);
    cancel(&best[0]->left, &best[1]->left);
    return true;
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

/* Whether the release that answered `paired` could as well have answered `open`. Until mark_guesses
 * ends, `candidate` says that an ordinary release answered the entry, and not evidently. */
static bool could_swap(const arc_dbg_balance *open, const arc_dbg_balance *paired) {
    if (open == paired || open->left <= 0 || paired->times <= 0 || paired->left == paired->times)
        return false;
    if (paired->what == stored && !paired->candidate)
        return open->what == stored;
    return paired->candidate || in_one_function(open, paired);
}

static void mark_guesses(arc_dbg_ledger *ledger) {
    for (size_t i = 0; i < ledger->count; i++) {
        bool swappable = false;
        for (size_t k = 0; k < ledger->count; k++)
            if (could_swap(&ledger->items[k], &ledger->items[i]))
                swappable = ledger->items[k].guessed = true;
        ledger->items[i].candidate = swappable;
    }
}

/* The index of the node's first change; past the end if it has none. */
static size_t first_change(arc_dbg_analysis *self, uint32_t node) {
    const arc_dbg_snapshot *snapshot = self->snapshot;
    while (self->changes_indexed < snapshot->changes.count) {
        uint32_t object = snapshot->changes.items[self->changes_indexed++].object;
        if (!arc_dbg_map_get(&self->histories, object))
            arc_dbg_require_memory(self, arc_dbg_map_put(&self->arena, &self->histories, object,
                                                         (void *)self->changes_indexed));
    }
    return (uintptr_t)arc_dbg_map_get(&self->histories, node) - 1;
}

arc_dbg_ledger arc_dbg_balance_history(arc_dbg_analysis *self, uint32_t node) {
    static const char *const names[] = {[ARC_DBG_MADE] = made,
                                        [ARC_DBG_RETAINED] = "retained",
                                        [ARC_DBG_STORED] = stored,
                                        [ARC_DBG_RELEASED] = "released",
                                        [ARC_DBG_RELEASED_BY_FIELD] = by_field};
    const arc_dbg_snapshot *snapshot = self->snapshot;
    arc_dbg_ledger ledger = {0};
    for (size_t i = first_change(self, node); i < snapshot->changes.count; i++) {
        arc_dbg_change_row row = snapshot->changes.items[i];
        if (row.object != node)
            break;
        arc_dbg_frames at = arc_dbg_frames_of(self, row.site);
        *ARC_DBG_PUSH(self, ledger) = (arc_dbg_balance){
            .what = names[row.change], .times = row.times, .left = row.times, .at = at};
    }
    if (ledger.count == 0)
        return ledger;
    int64_t holding = (int64_t)self->graph.nodes[node].outside -
                      arc_dbg_object_at(&self->graph, node)->references;
    cancel_fields(&ledger, stored, &holding);
    while (cancel_nearest(&ledger))
        continue;
    cancel_fields(&ledger, made, &holding);
    mark_guesses(&ledger);
    return ledger;
}
