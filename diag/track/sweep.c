#include "diag/track/sweep.h"

#include "diag/track/copies.h"
#include "diag/track/quarantine.h"
#include "diag/track/unlisted.h"

/* The copies that are made between two sweeps pay for the second. */
enum {
    FEWEST_COPIES = 1024,
    OBJECTS_FOR_A_COPY = 64
};

static size_t due_at = FEWEST_COPIES; /* atomic */

static bool is_due(void) {
    return arc_dbg_copy_count() >= __atomic_load_n(&due_at, __ATOMIC_RELAXED);
}

static void mark_site(uint32_t site) {
    arc_dbg_mark_copy(arc_dbg_site_at(site)->type);
}

static void mark_object(arc_header *object, arc_dbg_record *record, void *unused) {
    (void)object;
    (void)unused;
    mark_site(record->site);
}

/* A thread that has paused the live set already may be in the middle of a capture. An object is
 * buried before it leaves the live set, so it is found in one of the two. */
void arc_dbg_sweep_if_due(void) {
    if (!is_due() || arc_dbg_my_gate.pauses)
        return;
    arc_dbg_lock();
    if (is_due()) {
        arc_dbg_live_each(mark_object, NULL);
        arc_dbg_each_buried_site(mark_site);
        arc_dbg_each_noted_site(mark_site);
        arc_dbg_free_unmarked_copies(arc_dbg_forget_sites);
        __atomic_store_n(&due_at,
                         arc_dbg_copy_count() / 4 * 5 + FEWEST_COPIES +
                             arc_dbg_live_count() / OBJECTS_FOR_A_COPY,
                         __ATOMIC_RELAXED);
    }
    arc_dbg_unlock();
}
