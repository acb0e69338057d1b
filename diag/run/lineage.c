#include "diag/run/lineage.h"

#include "diag/os/inspect.h"
#include "diag/os/server.h"
#include "diag/support/cli_protocol.h"
#include "diag/track/state.h"

#include <errno.h>

/* A process that has forked, in memory that it shares with its descendants. */
typedef struct ancestor {
    const struct ancestor *parent;
    uint64_t fork_serial;
    int process;
    bool reported; /* atomic */
} ancestor;

static ancestor *latest; /* atomic: this process's own if it has forked, and else its parent's */

static ancestor *own(ancestor *record) {
    return record && record->process == arc_os_process_id() ? record : NULL;
}

static void before_fork(void) {
    ancestor *known = __atomic_load_n(&latest, __ATOMIC_ACQUIRE);
    int saved_errno = errno;
    ancestor *added = own(known) ? NULL : arc_os_share(ARC_DBG_LINEAGE, sizeof *added);
    errno = saved_errno;
    if (!added)
        return;
    *added = (ancestor){known, arc_dbg_fork_serial, arc_os_process_id(), false};
    __atomic_compare_exchange_n(&latest, &known, added, false, __ATOMIC_RELEASE, __ATOMIC_RELAXED);
}

void arc_dbg_follow_lineage(void) {
    (void)arc_os_at_fork(before_fork, NULL, NULL);
}

static const ancestor *own_parent(void) {
    ancestor *known = __atomic_load_n(&latest, __ATOMIC_ACQUIRE);
    return own(known) ? known->parent : known;
}

static bool ended_without_report(const ancestor *record, bool is_parent) {
    return record && arc_os_ancestor_has_ended(record->process, is_parent) &&
           !__atomic_load_n(&record->reported, __ATOMIC_RELAXED);
}

bool arc_dbg_answers_for_parent(void) {
    return ended_without_report(own_parent(), true);
}

uint64_t arc_dbg_ancestors_serial(void (*inherit)(int)) {
    const ancestor *parent = own_parent();
    uint64_t serial = arc_dbg_fork_serial;
    for (const ancestor *next = parent; ended_without_report(next, next == parent);
         next = next->parent) {
        serial = next->fork_serial;
        if (inherit)
            inherit(next->process);
    }
    return serial;
}

void arc_dbg_note_reported(void) {
    ancestor *record = own(__atomic_load_n(&latest, __ATOMIC_ACQUIRE));
    if (record)
        __atomic_store_n(&record->reported, true, __ATOMIC_RELAXED);
}
