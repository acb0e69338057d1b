#include "diag/track/stacks.h"

#include "diag/track/modules.h"
#include "diag/track/threads.h"

/* A site as it is kept: `site.frames` ends after `site.depth`. */
typedef struct kept_site {
    arc_dbg_link link;
    uint32_t number;
    arc_dbg_site site;
} kept_site;

/* A site as it is looked up, with plain return addresses. */
typedef struct walked_site {
    const arc_dbg_type *type;
    size_t depth;
    const void *frames[ARC_DBG_MAX_STACK_DEPTH];
} walked_site;

ARC_THREAD_LOCAL arc_dbg_entry arc_dbg_entered;

const arc_dbg_site **arc_dbg_sites[ARC_DBG_SITE_BLOCK];
static arc_dbg_index by_stack;
static uint32_t last_number; /* atomic */

/* The hash has told apart the modules that were loaded at the same addresses. */
ARC_INLINE bool is_site(const arc_dbg_link *entry, const void *key) {
    const arc_dbg_site *kept = &((const kept_site *)entry)->site;
    const walked_site *site = key;
    if (kept->type != site->type || kept->depth != site->depth)
        return false;
    uint64_t difference = 0;
    for (size_t i = 0; i < site->depth; i++)
        difference |= kept->frames[i] ^ (uintptr_t)site->frames[i];
    return !arc_dbg_call_address(difference);
}

/* The site can be found by its number before any thread can learn that number. */
static ARC_NOINLINE uint32_t add_site(const walked_site *site, uint64_t hash) {
    if (__atomic_load_n(&last_number, __ATOMIC_RELAXED) >= ARC_DBG_MOST_SITES)
        return 0;
    kept_site *added =
        arc_dbg_keep(offsetof(kept_site, site.frames) + site->depth * sizeof(uint64_t));
    if (!added)
        return 0;
    added->number = __atomic_add_fetch(&last_number, 1, __ATOMIC_RELAXED);
    added->site.type = site->type;
    added->site.depth = site->depth;
    for (size_t i = 0; i < site->depth; i++)
        added->site.frames[i] = arc_dbg_call_at(site->frames[i]);
    const arc_dbg_site **block = arc_dbg_keep_in(&arc_dbg_sites[added->number / ARC_DBG_SITE_BLOCK],
                                                 ARC_DBG_SITE_BLOCK * sizeof(void *));
    if (!block)
        return 0;
    block[added->number % ARC_DBG_SITE_BLOCK] = &added->site;
    return ((kept_site *)arc_dbg_index_find(&by_stack, hash, is_site, site, &added->link))->number;
}

uint32_t arc_dbg_find_site(const arc_dbg_type *type, size_t depth, uint64_t key, uint32_t extra) {
    arc_dbg_thread *self = arc_dbg_thread_here();
    const void *frame = self ? arc_dbg_entered.frame : NULL;
    walked_site site;
    /* The memo keeps all of it, and a stale pointer there would hide a leak from LeakSanitizer. */
    arc_footprint footprint = {0};
    arc_trace trace = {0};
#if ARC_OS_SITES_ARE_TOLD
    site.frames[0] = arc_dbg_entered.told;
    if (site.frames[0] && depth)
        trace = (arc_trace){.hash = arc_dbg_mix(0, (uintptr_t)site.frames[0]), .count = 1};
#else
    if (frame)
        trace = arc_unwind(&self->unwinder, frame, site.frames, depth, &footprint);
#endif
    site.type = type;
    site.depth = trace.count;
    uint64_t hash = arc_dbg_mix(trace.hash, (uintptr_t)type);
    const kept_site *found = arc_dbg_index_find(&by_stack, hash, is_site, &site, NULL);
    uint32_t number = ARC_LIKELY(found) ? found->number : add_site(&site, hash);
    if (!ARC_OS_SITES_ARE_TOLD && frame && number)
        arc_stack_remember(&self->memo, &self->unwinder, frame, &footprint, key, number | extra);
    return number;
}

uint32_t arc_dbg_current_site(size_t depth) {
    uint32_t number = arc_dbg_recall_site(depth);
    return ARC_LIKELY(number) ? number : arc_dbg_find_site(NULL, depth, depth, 0);
}
