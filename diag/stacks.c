#include "diag/stacks.h"

#include "arc/tools.h"
#include "diag/map.h"
#include "diag/state.h"

#define UNW_LOCAL_ONLY
#include <libunwind.h>
#include <string.h>

/* How many of the runtime's own frames to expect above the program's: usually, and at most. */
enum {
    FEW_OWN_FRAMES = 4,
    MOST_OWN_FRAMES = 32
};

ARC_THREAD_LOCAL diag_entry diag_entered;

static diag_atoms sites;

ARC_INLINE size_t unwind(void **frames, size_t most) {
    arc_tools_hide_begin();
    int count = unw_backtrace(frames, (int)most);
    arc_tools_hide_end();
    return count > 0 ? (size_t)count : 0;
}

void diag_capture(diag_site *site, size_t depth) {
    site->type = NULL;
    site->frames[0] = diag_entered.caller;
    site->depth = depth > 0 && diag_entered.caller;
    void *frames[MOST_OWN_FRAMES + DIAG_MAX_STACK_DEPTH];
    for (size_t own = FEW_OWN_FRAMES; depth > 1 && own <= MOST_OWN_FRAMES; own *= 2) {
        size_t count = unwind(frames, own + depth);
        for (size_t first = 0; first <= own && first < count; first++) {
            if (frames[first] != diag_entered.caller)
                continue;
            site->depth = count - first < depth ? count - first : depth;
            memcpy(site->frames, frames + first, site->depth * sizeof(void *));
            return;
        }
    }
}

uint32_t diag_site_number(const diag_site *site) {
    size_t size = offsetof(diag_site, frames) + site->depth * sizeof(void *);
    const diag_atom *atom = diag_intern(&diag_lasting, &sites, site, size);
    return atom ? atom->number : 0;
}

const diag_site *diag_site_at(uint32_t number) {
    static const diag_site nowhere;
    return number ? (const diag_site *)(void *)diag_atom_at(&sites, number)->bytes : &nowhere;
}

uint32_t diag_current_site(size_t depth) {
    diag_site site;
    diag_capture(&site, depth);
    diag_lock();
    uint32_t number = diag_site_number(&site);
    diag_unlock();
    return number;
}

bool diag_stack_returns_to(const void *address) {
    enum {
        MOST = 256
    };
    void *frames[MOST];
    size_t count = unwind(frames, MOST);
    for (size_t i = 0; i < count; i++)
        if (frames[i] == address)
            return true;
    return count == 0 || count == MOST;
}
