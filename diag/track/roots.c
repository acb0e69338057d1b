#include "diag/track/roots.h"

#include "arc/base/fault.h"
#include "diag/support/map.h"
#include "diag/track/state.h"

static arc_dbg_map roots;

void arc_diag_root(const void *slot) {
    arc_dbg_start();
    arc_dbg_lock();
    bool added = !slot || arc_dbg_map_put(&arc_dbg_lasting, &roots, arc_dbg_hide(slot), &roots);
    arc_dbg_unlock();
    if (!added)
        arc_raise(ARC_FAULT_OUT_OF_MEMORY, NULL, "out of memory in arc_diag_root");
}

void arc_diag_unroot(const void *slot) {
    arc_dbg_lock();
    arc_dbg_map_remove(&roots, arc_dbg_hide(slot));
    arc_dbg_unlock();
}

void arc_dbg_each_root(void (*action)(const void *, void *), void *context) {
    for (size_t i = 0; i < roots.capacity; i++)
        if (roots.pairs[i].value)
            action(arc_dbg_unhide(roots.pairs[i].key), context);
}
