/* A note on the object's record begins a list of entries that only grows while the object lives. */
#include "diag/track/history.h"

/* Deeper stacks would tell more callers apart, and fill the table sooner. */
enum {
    HISTORY_DEPTH = 4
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
            *added = (line){NULL, {what, 0, site}};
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

void arc_dbg_history_forget(const arc_dbg_record *record) {
    const history *self = arc_dbg_note_find(record, ARC_DBG_HISTORY_NOTE);
    line *next = self ? __atomic_load_n(&self->first, __ATOMIC_ACQUIRE) : NULL;
    arc_dbg_note_remove(record, ARC_DBG_HISTORY_NOTE);
    while (next) {
        line *done = next;
        next = done->next;
        arc_dbg_pool_give(&unused, done);
    }
}

void arc_dbg_history_each(const arc_dbg_record *record,
                          void (*action)(arc_dbg_history_entry, void *), void *context) {
    const history *self = arc_dbg_note_find(record, ARC_DBG_HISTORY_NOTE);
    action((arc_dbg_history_entry){ARC_DBG_MADE, 1, record->site}, context);
    if (!self)
        return;
    for (const line *next = __atomic_load_n(&self->first, __ATOMIC_ACQUIRE); next;
         next = __atomic_load_n(&next->next, __ATOMIC_ACQUIRE))
        action((arc_dbg_history_entry){next->entry.what,
                                       __atomic_load_n(&next->entry.times, __ATOMIC_RELAXED),
                                       next->entry.site},
               context);
    int64_t elsewhere = __atomic_load_n(&self->elsewhere, __ATOMIC_RELAXED);
    if (elsewhere)
        action((arc_dbg_history_entry){elsewhere > 0 ? ARC_DBG_RETAINED : ARC_DBG_RELEASED,
                                       elsewhere, 0},
               context);
}
