#include "diag/roots.h"

#include "arc/fault.h"
#include "diag/map.h"
#include "diag/state.h"

static diag_map roots;

void arc_diag_root(const void *slot) {
    diag_start();
    diag_lock();
    bool added = !slot || diag_map_put(&diag_lasting, &roots, diag_hide(slot), &roots);
    diag_unlock();
    if (!added)
        arc_raise(ARC_FAULT_OUT_OF_MEMORY, NULL, "out of memory in arc_diag_root");
}

void arc_diag_unroot(const void *slot) {
    diag_lock();
    diag_map_remove(&roots, diag_hide(slot));
    diag_unlock();
}

void diag_each_root(void (*action)(const void *, void *), void *context) {
    for (size_t i = 0; i < roots.capacity; i++)
        if (roots.pairs[i].value)
            action(diag_unhide(roots.pairs[i].key), context);
}
