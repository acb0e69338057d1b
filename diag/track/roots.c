#include "diag/track/roots.h"

#include "arc/base/fault.h"
#include "diag/track/addresses.h"

void arc_diag_root(const void *slot) {
    if (slot && !arc_dbg_note_find(slot, ARC_DBG_ROOT_NOTE) &&
        !arc_dbg_note_add(slot, ARC_DBG_ROOT_NOTE, NULL, 0))
        arc_raise(ARC_FAULT_OUT_OF_MEMORY, NULL, "out of memory in arc_diag_root");
}

void arc_diag_unroot(const void *slot) {
    arc_dbg_note_remove(slot, ARC_DBG_ROOT_NOTE);
}

typedef struct visit {
    void (*action)(const void *, void *);
    void *context;
} visit;

static void visit_root(void *slot, void *data, void *context) {
    (void)data;
    const visit *self = context;
    self->action(slot, self->context);
}

void arc_dbg_each_root(void (*action)(const void *, void *), void *context) {
    arc_dbg_each_note(ARC_DBG_ROOT_NOTE, visit_root, &(visit){action, context});
}
