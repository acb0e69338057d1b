#include "diag/track/history.h"

#include "diag/support/map.h"
#include "diag/track/state.h"

/* Deeper stacks would tell more callers apart, and fill the table sooner. */
enum {
    HISTORY_DEPTH = 4
};

typedef struct history {
    ARC_DBG_VECTOR(arc_dbg_history_entry) entries;
    int64_t elsewhere; /* the sum of the changes at sites that did not fit */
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

static arc_dbg_history_entry *entry_for(history *self, arc_dbg_change what, uint32_t site) {
    for (size_t i = 0; i < self->entries.count; i++)
        if (self->entries.items[i].site == site && self->entries.items[i].what == what)
            return &self->entries.items[i];
    arc_dbg_history_entry *added = self->entries.count < ARC_DBG_HISTORY_SITES
                                       ? ARC_DBG_APPEND(&arc_dbg_lasting, self->entries)
                                       : NULL;
    if (added)
        *added = (arc_dbg_history_entry){what, 0, site};
    return added;
}

void arc_dbg_history_note(const arc_dbg_record *record, int change, arc_holder holder) {
    static const arc_dbg_change changes[2][2] = {{ARC_DBG_RELEASED, ARC_DBG_RETAINED},
                                                 {ARC_DBG_RELEASED_BY_FIELD, ARC_DBG_STORED}};
    uint32_t site = arc_dbg_current_site(HISTORY_DEPTH);
    arc_dbg_lock();
    history *self = history_of(record);
    if (self) {
        arc_dbg_history_entry *found =
            entry_for(self, changes[holder == ARC_BY_SLOT][change > 0], site);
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

void arc_dbg_history_each(const arc_dbg_record *record,
                          void (*action)(arc_dbg_history_entry, void *), void *context) {
    const history *self = arc_dbg_map_get(&by_serial, record->serial);
    action((arc_dbg_history_entry){ARC_DBG_MADE, 1, record->site}, context);
    for (size_t i = 0; self && i < self->entries.count; i++)
        action(self->entries.items[i], context);
    if (self && self->elsewhere)
        action((arc_dbg_history_entry){self->elsewhere > 0 ? ARC_DBG_RETAINED : ARC_DBG_RELEASED,
                                       self->elsewhere, 0},
               context);
}
