#include "diag/track/stacks.h"

#include "arc/os/tools.h"
#include "diag/support/map.h"
#include "diag/track/modules.h"
#include "diag/track/state.h"

#define UNW_LOCAL_ONLY
#include <libunwind.h>
#include <string.h>
#include <unwind.h>

/* How many of the runtime's own frames to expect above the program's: usually, and at most. */
enum {
    FEW_OWN_FRAMES = 3,
    MOST_OWN_FRAMES = 48
};

ARC_THREAD_LOCAL arc_dbg_entry arc_dbg_entered;

static arc_dbg_atoms sites;

typedef struct trace {
    void **frames;
    size_t count;
    size_t most;
} trace;

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *argument) {
    trace *self = argument;
    void *address = (void *)_Unwind_GetIP(context);
    if (address)
        self->frames[self->count++] = address;
    return self->count < self->most ? _URC_NO_REASON : _URC_END_OF_STACK;
}

/* Under the mutex, so that no thread is inside libunwind's or the loader's locks at a fork.
 * libunwind is ten times as fast as the compiler's unwinder, but it has cancellation points, probes
 * addresses in a way that Valgrind reports, and frees its cache so late that TSan crashes. */
ARC_INLINE size_t unwind(void **frames, size_t most) {
    if (ARC_UNLIKELY(arc_under_tsan() || arc_under_valgrind())) {
        trace found = {frames, 0, most};
        _Unwind_Backtrace(add_frame, &found);
        return found.count;
    }
    int cancellation = arc_os_forbid_cancellation();
    int count = unw_backtrace(frames, (int)most);
    arc_os_restore_cancellation(cancellation);
    return count > 0 ? (size_t)count : 0;
}

void arc_dbg_capture(arc_dbg_site *site, size_t depth) {
    site->type = NULL;
    site->frames[0] = arc_dbg_entered.caller;
    site->depth = depth > 0 && arc_dbg_entered.caller;
    void *frames[MOST_OWN_FRAMES + ARC_DBG_MAX_STACK_DEPTH];
    for (size_t own = FEW_OWN_FRAMES; depth > 1 && own <= MOST_OWN_FRAMES; own *= 2) {
        size_t count = unwind(frames, own + depth);
        for (size_t first = 0; first <= own && first < count; first++) {
            if (frames[first] != arc_dbg_entered.caller)
                continue;
            site->depth = count - first < depth ? count - first : depth;
            memcpy(site->frames, frames + first, site->depth * sizeof(void *));
            return;
        }
    }
}

uint32_t arc_dbg_site_number(const arc_dbg_site *site) {
    size_t size = offsetof(arc_dbg_site, frames) + site->depth * sizeof(void *);
    arc_dbg_site stored;
    memcpy(&stored, site, size);
    for (size_t i = 0; i < site->depth; i++)
        stored.frames[i] = (const void *)(uintptr_t)arc_dbg_call_at(site->frames[i]);
    const arc_dbg_atom *atom = arc_dbg_intern(&arc_dbg_lasting, &sites, &stored, size);
    return atom ? atom->number : 0;
}

const arc_dbg_site *arc_dbg_site_at(uint32_t number) {
    static const arc_dbg_site nowhere;
    return number ? (const arc_dbg_site *)(void *)arc_dbg_atom_at(&sites, number)->bytes : &nowhere;
}

uint32_t arc_dbg_current_site(size_t depth) {
    arc_dbg_site site;
    arc_dbg_lock();
    arc_dbg_capture(&site, depth);
    uint32_t number = arc_dbg_site_number(&site);
    arc_dbg_unlock();
    return number;
}

bool arc_dbg_stack_returns_to(const void *address) {
    enum {
        MOST = 256
    };
    void *frames[MOST];
    arc_dbg_lock();
    size_t count = unwind(frames, MOST);
    arc_dbg_unlock();
    for (size_t i = 0; i < count; i++)
        if (frames[i] == address)
            return true;
    return count == 0 || count == MOST;
}
