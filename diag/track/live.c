/* A heap or region object is live while its address has a mark, and any other while its address has
 * a note that holds its record. The gates' counts go up before an object is added and down after it
 * is removed, so at no instant are there more objects than they say. */
#include "diag/track/live.h"

#include "diag/track/gates.h"

_Static_assert(sizeof(arc_dbg_record) == ARC_DBG_NOTE_SIZE, "a note holds a record");

ARC_INLINE void count(arc_dbg_gate *gate, int change) {
    __atomic_store_n(&gate->live, gate->live + (size_t)change, __ATOMIC_RELEASE);
}

bool arc_dbg_live_add(arc_dbg_gate *gate, const arc_header *object) {
    if (ARC_UNLIKELY(!arc_dbg_leaf_of(object) && !arc_dbg_add_leaf(object)))
        return false;
    count(gate, +1);
    arc_dbg_set_mark(object, true);
    return true;
}

bool arc_dbg_live_add_in_table(arc_dbg_gate *gate, const arc_header *object,
                               const arc_dbg_record *record) {
    count(gate, +1);
    if (arc_dbg_note_add(object, ARC_DBG_RECORD_NOTE, record, sizeof *record))
        return true;
    count(gate, -1);
    return false;
}

void arc_dbg_live_remove(arc_dbg_gate *gate, const arc_header *object,
                         const arc_dbg_record *record) {
    if (ARC_LIKELY(record == arc_dbg_record_before(object)))
        arc_dbg_set_mark(object, false);
    else if (!arc_dbg_note_remove(object, ARC_DBG_RECORD_NOTE))
        return;
    count(gate, -1);
}

size_t arc_dbg_live_count(void) {
    size_t sum = 0;
    for (size_t i = 0; i < ARC_DBG_GATES; i++)
        sum += __atomic_load_n(&arc_dbg_gates[i].live, __ATOMIC_RELAXED);
    return sum <= PTRDIFF_MAX ? sum : 0;
}

typedef struct visit {
    void (*action)(arc_header *, arc_dbg_record *, void *);
    void *context;
} visit;

static void visit_marked(void *object, void *context) {
    const visit *self = context;
    self->action(object, arc_dbg_record_before(object), self->context);
}

/* Threads that race to store into a static object may each have added a record for it. */
static void visit_noted(void *object, void *record, void *context) {
    const visit *self = context;
    if (record == arc_dbg_find(object))
        self->action(object, record, self->context);
}

void arc_dbg_live_each(void (*action)(arc_header *, arc_dbg_record *, void *), void *context) {
    arc_dbg_each_mark(visit_marked, &(visit){action, context});
    arc_dbg_each_note(ARC_DBG_RECORD_NOTE, visit_noted, &(visit){action, context});
}
