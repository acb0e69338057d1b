/* Nothing says which retain a release answers, so pairing goes by how programs are written: a
 * field's release answers a store, and any other answers the retain nearest to it in the call
 * graph. The sum of what is left is exact; which sites bear it is a good guess. */
#include "diag/track/history.h"

#include "diag/track/state.h"

#include <string.h>

/* Deeper stacks would tell more callers apart, and fill the table sooner. */
enum {
    HISTORY_DEPTH = 4
};

static const char made[] = "made";
static const char stored[] = "stored";
static const char by_field[] = "released by a field";

typedef struct entry {
    const char *what;
    int64_t times;
    uint32_t site;
} entry;

typedef struct history {
    ARC_DBG_VECTOR(entry) entries;
    int64_t elsewhere;
} history;

static arc_dbg_map by_serial;

static history *history_of(const arc_dbg_record *record) {
    history *found = arc_dbg_map_get(&by_serial, record->serial);
    if (found)
        return found;
    found = arc_dbg_arena_new(&arc_dbg_lasting, 1, sizeof *found);
    if (found && arc_dbg_map_put(&arc_dbg_lasting, &by_serial, record->serial, found))
        return found;
    arc_dbg_arena_free(&arc_dbg_lasting, found);
    return NULL;
}

static entry *entry_for(history *self, const char *what, uint32_t site) {
    for (size_t i = 0; i < self->entries.count; i++)
        if (self->entries.items[i].site == site && self->entries.items[i].what == what)
            return &self->entries.items[i];
    entry *added = self->entries.count < ARC_DBG_HISTORY_SITES
                       ? ARC_DBG_APPEND(&arc_dbg_lasting, self->entries)
                       : NULL;
    if (added)
        *added = (entry){what, 0, site};
    return added;
}

void arc_dbg_history_note(const arc_dbg_record *record, int change, arc_holder holder) {
    static const char *const names[2][2] = {{"released", "retained"}, {by_field, stored}};
    uint32_t site = arc_dbg_current_site(HISTORY_DEPTH);
    arc_dbg_lock();
    history *self = history_of(record);
    if (self) {
        entry *found = entry_for(self, names[holder == ARC_BY_SLOT][change > 0], site);
        *(found ? &found->times : &self->elsewhere) += change;
    }
    arc_dbg_unlock();
}

void arc_dbg_history_forget(const arc_dbg_record *record) {
    history *self = arc_dbg_map_remove(&by_serial, record->serial);
    if (self)
        arc_dbg_arena_free(&arc_dbg_lasting, self->entries.items);
    arc_dbg_arena_free(&arc_dbg_lasting, self);
}

static void cancel(int64_t *retains, int64_t *releases) {
    int64_t paired = *retains < -*releases ? *retains : -*releases;
    *retains -= paired;
    *releases += paired;
}

/* Lower is likelier: the calls from each site up to a function that they share; then a retain that
 * ran as often as the release; then the birth, so that of equals it is the extra retain that shows.
 */
static size_t distance(const arc_dbg_balance *retain, const arc_dbg_balance *release) {
    size_t calls = (size_t)4 * ARC_DBG_MAX_STACK_DEPTH;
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

/* Sets the fields' releases, and then the fields that still hold the object, against `what`. */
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

static bool add_balance(arc_dbg_symbols *symbols, arc_dbg_ledger *ledger, entry counted) {
    arc_dbg_balance *added = ARC_DBG_APPEND(symbols->arena, *ledger);
    if (added)
        *added = (arc_dbg_balance){counted.what, counted.times, counted.times, {0}};
    return added && arc_dbg_symbolize(symbols, arc_dbg_site_at(counted.site), &added->at);
}

bool arc_dbg_history_balance(arc_dbg_symbols *symbols, const arc_dbg_record *record, size_t edges,
                             arc_dbg_ledger *ledger) {
    const history *self = arc_dbg_map_get(&by_serial, record->serial);
    bool complete = add_balance(symbols, ledger, (entry){made, 1, record->site});
    for (size_t i = 0; self && i < self->entries.count; i++)
        complete = complete && add_balance(symbols, ledger, self->entries.items[i]);
    if (self && self->elsewhere)
        complete = complete && add_balance(symbols, ledger,
                                           (entry){self->elsewhere > 0 ? "retained" : "released",
                                                   self->elsewhere, 0});
    if (!complete)
        return false;
    int64_t holding = -(int64_t)edges;
    cancel_fields(ledger, stored, &holding);
    while (cancel_nearest(ledger))
        continue;
    cancel_fields(ledger, made, &holding);
    return true;
}
