/* A heap or region object is live while its address has a mark, and any other while its address has
 * a note that holds its record. The gates' counts go up before an object is added and down after it
 * is removed, so at no instant are there more objects than they say. */
#include "diag/track/live.h"

#include "diag/track/gates.h"
#include "diag/track/probe.h"

_Static_assert(sizeof(arc_dbg_record) == ARC_DBG_NOTE_SIZE, "a note holds a record");

bool arc_dbg_live_add_in_table(arc_dbg_gate *gate, const arc_header *object,
                               const arc_dbg_record *record) {
    arc_dbg_count_live(gate, +1);
    if (arc_dbg_note_add(object, ARC_DBG_RECORD_NOTE, record, sizeof *record))
        return true;
    arc_dbg_count_live(gate, -1);
    return false;
}

size_t arc_dbg_objects_moving;

bool arc_dbg_storage_remains(arc_os_probe *probe, const arc_header *object,
                             const arc_dbg_record *record) {
    if (!(arc_dbg_has(record, ARC_DBG_IN_TABLE)))
        return true;
    arc_header header = {0};
    char last = 0;
    return arc_os_probe_read(probe, &header, object, sizeof header) &&
           arc_os_probe_read(probe, &last, (const char *)object + arc_dbg_size(record) - 1, 1) &&
           header.type == arc_dbg_record_type(record)->original &&
           (record->serial ? header.count & ARC_IMPL_CHECKED : arc_dbg_is_static(&header));
}

size_t arc_dbg_live_count(void) {
    size_t sum = 0;
    for (size_t i = 0; i <= ARC_DBG_GATES; i++)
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
