#include "diag/track/probe.h"

#include "diag/os/tracking.h"

#include <string.h>

bool arc_dbg_probe_is_static(arc_os_probe *probe, const void *address) {
    arc_header header = {0};
    return arc_os_probe_read(probe, &header, address, sizeof header) && arc_dbg_is_static(&header);
}

/* Release has this file for its snapshots, but not arc_os_segment_of. */
#if ARC_DEBUG
enum {
    RECENT_STATICS = 256
};

/* Atomic: the addresses of static objects that were seen lately, inverted so that a leak checker
 * does not follow them. */
static uintptr_t recent_statics[RECENT_STATICS];

bool arc_dbg_points_to_static(const arc_header *address) {
    uintptr_t *recent = &recent_statics[(uintptr_t)address / sizeof *address % RECENT_STATICS];
    if (__atomic_load_n(recent, __ATOMIC_RELAXED) == ~(uintptr_t)address)
        return arc_dbg_is_static(address);
    bool found = arc_os_segment_of(address + 1) && arc_os_segment_of(address)
                     ? arc_dbg_is_static(address)
                     : arc_dbg_probe_is_static(&(arc_os_probe){0}, address);
    if (found)
        __atomic_store_n(recent, ~(uintptr_t)address, __ATOMIC_RELAXED);
    return found;
}
#endif

size_t arc_dbg_readable_slots(arc_os_probe *probe, const arc_impl_slot *first, size_t count) {
    size_t readable = 0;
    void *word = NULL;
    while (readable < count && arc_os_probe_read(probe, &word, &first[readable], sizeof word))
        readable +=
            (ARC_OS_LEAST_PAGE - (uintptr_t)&first[readable] % ARC_OS_LEAST_PAGE) / sizeof word;
    return count < readable ? count : readable;
}

static bool is_mapped(arc_os_probe *probe, uintptr_t code) {
    char byte = 0;
    return !code || arc_os_probe_read(probe, &byte, (const void *)code, 1);
}

bool arc_dbg_descriptor_remains(arc_os_probe *probe, const arc_dbg_type *type) {
    for (; type; type = type->base) {
        arc_type now = {0};
        if (!arc_os_probe_read(probe, &now, type->original, sizeof now) ||
            memcmp(&now, &type->image, sizeof now) != 0 ||
            !is_mapped(probe, (uintptr_t)now.traverse) ||
            !is_mapped(probe, (uintptr_t)now.describe))
            return false;
    }
    return true;
}
