/* A note on the object's record begins a list of entries that only grows while the object lives. */
#include "diag/track/history.h"

#include "arc/os/lock.h"
#include "diag/support/map.h"

enum {
    HISTORY_DEPTH = 4, /* deeper stacks would tell more callers apart, and fill the table sooner */
    HISTORIES_OF_THE_DEAD = 4096
};

typedef struct line {
    struct line *next;           /* atomic */
    arc_dbg_history_entry entry; /* `times` is atomic */
} line;

typedef struct history {
    line *first;              /* atomic */
    arc_atomic_i64 elsewhere; /* atomic: the sum of the changes at sites that did not fit */
} history;

static arc_dbg_pool unused;

bool arc_dbg_history_begin(const arc_dbg_record *record) {
    return arc_dbg_note_add(record, ARC_DBG_HISTORY_NOTE, &(history){0}, sizeof(history)) != NULL;
}

/* Where changes of this kind at this site are summed. */
static arc_atomic_i64 *sum_for(history *self, arc_dbg_change what, uint32_t site) {
    line **link = &self->first;
    for (size_t count = 0; count < ARC_DBG_HISTORY_SITES; count++) {
        line *next = __atomic_load_n(link, __ATOMIC_ACQUIRE);
        line *added = next ? NULL : arc_dbg_pool_take(&unused, sizeof *added);
        if (added) {
            *added = (line){NULL, {0, what, site}};
            if (__atomic_compare_exchange_n(link, &next, added, false, __ATOMIC_ACQ_REL,
                                            __ATOMIC_ACQUIRE))
                return &added->entry.times;
            arc_dbg_pool_give(&unused, added);
        }
        if (!next)
            break;
        if (next->entry.site == site && next->entry.what == what)
            return &next->entry.times;
        link = &next->next;
    }
    return &self->elsewhere;
}

void arc_dbg_history_note(const arc_dbg_record *record, int change, arc_holder holder) {
    static const arc_dbg_change changes[2][2] = {{ARC_DBG_RELEASED, ARC_DBG_RETAINED},
                                                 {ARC_DBG_RELEASED_BY_FIELD, ARC_DBG_STORED}};
    history *self = arc_dbg_note_find(record, ARC_DBG_HISTORY_NOTE);
    if (self)
        __atomic_fetch_add(sum_for(self, changes[holder == ARC_BY_SLOT][change > 0],
                                   arc_dbg_current_site(HISTORY_DEPTH)),
                           change, __ATOMIC_RELAXED);
}

static history take_history(const arc_dbg_record *record) {
    const history *self = arc_dbg_note_find(record, ARC_DBG_HISTORY_NOTE);
    history taken = {0};
    if (self)
        taken = (history){__atomic_load_n(&self->first, __ATOMIC_ACQUIRE),
                          __atomic_load_n(&self->elsewhere, __ATOMIC_RELAXED)};
    arc_dbg_note_remove(record, ARC_DBG_HISTORY_NOTE);
    return taken;
}

static void free_lines(line *next) {
    while (next) {
        line *done = next;
        next = done->next;
        arc_dbg_pool_give(&unused, done);
    }
}

void arc_dbg_history_forget(const arc_dbg_record *record) {
    free_lines(take_history(record).first);
}

static void each_change(const history *self, void (*action)(arc_dbg_history_entry, void *),
                        void *context) {
    for (const line *next = __atomic_load_n(&self->first, __ATOMIC_ACQUIRE); next;
         next = __atomic_load_n(&next->next, __ATOMIC_ACQUIRE))
        action((arc_dbg_history_entry){__atomic_load_n(&next->entry.times, __ATOMIC_RELAXED),
                                       next->entry.what, next->entry.site},
               context);
    int64_t elsewhere = __atomic_load_n(&self->elsewhere, __ATOMIC_RELAXED);
    if (elsewhere)
        action((arc_dbg_history_entry){elsewhere,
                                       elsewhere > 0 ? ARC_DBG_RETAINED : ARC_DBG_RELEASED, 0},
               context);
}

void arc_dbg_history_each(const arc_dbg_record *record,
                          void (*action)(arc_dbg_history_entry, void *), void *context) {
    const history *self = arc_dbg_note_find(record, ARC_DBG_HISTORY_NOTE);
    action((arc_dbg_history_entry){1, ARC_DBG_MADE, record->site}, context);
    if (self)
        each_change(self, action, context);
}

/* ---- The dead ---- */

typedef struct buried_history {
    uint64_t hidden_object;
    uint32_t site;
    history history;
} buried_history;

static struct {
    arc_spin lock;
    size_t count; /* of all that there have been */
    buried_history latest[HISTORIES_OF_THE_DEAD];
} buried;

/* If a fork interrupted a change, the child starts afresh. */
static void lock_buried(void) {
    if (arc_spin_lock(&buried.lock))
        buried.count = 0;
}

void arc_dbg_history_bury(const arc_header *object, const arc_dbg_record *record) {
    buried_history added = {arc_dbg_hide(object), record->site, take_history(record)};
    lock_buried();
    buried_history *place = &buried.latest[buried.count % HISTORIES_OF_THE_DEAD];
    line *oldest = buried.count++ >= HISTORIES_OF_THE_DEAD ? place->history.first : NULL;
    *place = added;
    arc_spin_unlock(&buried.lock);
    free_lines(oldest);
}

static void copy_entry(arc_dbg_history_entry entry, void *cursor) {
    *(*(arc_dbg_history_entry **)cursor)++ = entry;
}

size_t arc_dbg_history_of_dead(const arc_header *object, uint32_t site,
                               arc_dbg_history_entry entries[ARC_DBG_HISTORY_SITES + 1]) {
    arc_dbg_history_entry *end = entries;
    lock_buried();
    for (size_t age = 1; age <= arc_min(buried.count, HISTORIES_OF_THE_DEAD); age++) {
        const buried_history *next = &buried.latest[(buried.count - age) % HISTORIES_OF_THE_DEAD];
        if (next->hidden_object == arc_dbg_hide(object) && next->site == site) {
            each_change(&next->history, copy_entry, &end);
            break;
        }
    }
    arc_spin_unlock(&buried.lock);
    return (size_t)(end - entries);
}
