#include "diag/track/stacks.h"

#include "arc/os/tools.h"
#include "diag/track/copies.h"
#include "diag/track/modules.h"
#include "diag/track/threads.h"

/* A site as it is kept: `site.frames` ends after `site.depth`. Its number stays with its memory. */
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
static uint32_t last_number;                             /* atomic */
static arc_dbg_pool unused[ARC_DBG_MAX_STACK_DEPTH + 1]; /* by depth */

/* The type of an unused site, for the message of a fault that still has its number. */
static const arc_dbg_type forgotten = {.name = "forgotten type", .is_constant = true};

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
static bool give_number(kept_site *added) {
    if (__atomic_load_n(&last_number, __ATOMIC_RELAXED) >= ARC_DBG_MOST_SITES)
        return false;
    uint32_t number = __atomic_add_fetch(&last_number, 1, __ATOMIC_RELAXED);
    const arc_dbg_site **block = arc_dbg_keep_in(&arc_dbg_sites[number / ARC_DBG_SITE_BLOCK],
                                                 ARC_DBG_SITE_BLOCK * sizeof(void *));
    if (!block)
        return false;
    __atomic_store_n(&block[number % ARC_DBG_SITE_BLOCK], &added->site, __ATOMIC_RELEASE);
    added->number = number;
    return true;
}

static void free_site(kept_site *freed) {
    size_t depth = freed->site.depth;
    freed->site.type = &forgotten;
    freed->site.depth = 0;
    arc_dbg_pool_give(&unused[depth], freed);
}

/* The sites of a copy that may be freed are in a tree of its own, and go with it. */
ARC_INLINE arc_dbg_link **tree_for(const arc_dbg_type *type, uint64_t hash) {
    return type && !type->is_constant ? &arc_dbg_copy_of(type)->sites
                                      : arc_dbg_bucket(&by_stack, hash);
}

static uint32_t fill_site(kept_site *added, const walked_site *site, uint64_t hash) {
    added->site.type = site->type;
    added->site.depth = site->depth;
    for (size_t i = 0; i < site->depth; i++)
        added->site.frames[i] = arc_dbg_call_at(site->frames[i]);
    const kept_site *found =
        added->number || give_number(added)
            ? arc_dbg_tree_find(tree_for(site->type, hash), hash, is_site, site, &added->link)
            : NULL;
    if (found != added)
        free_site(added);
    return found ? found->number : 0;
}

/* TSan would not see what orders the reuse of the memory after other threads' reads. */
static ARC_NOINLINE uint32_t add_site(const walked_site *site, uint64_t hash) {
    arc_tools_hide_begin();
    kept_site *added = arc_dbg_pool_take(&unused[site->depth], offsetof(kept_site, site.frames) +
                                                                   site->depth * sizeof(uint64_t));
    uint32_t number = added ? fill_site(added, site, hash) : 0;
    arc_tools_hide_end();
    return number;
}

static void free_tree(arc_dbg_link *root) {
    if (!root)
        return;
    free_tree(root->below[0]);
    free_tree(root->below[1]);
    free_site((kept_site *)root);
}

void arc_dbg_forget_sites(const arc_dbg_type *type) {
    free_tree(arc_dbg_copy_of(type)->sites);
}

bool arc_dbg_is_site(uint32_t number) {
    const arc_dbg_site **block =
        number <= ARC_DBG_SITE_MASK
            ? __atomic_load_n(&arc_dbg_sites[number / ARC_DBG_SITE_BLOCK], __ATOMIC_ACQUIRE)
            : NULL;
    return block && __atomic_load_n(&block[number % ARC_DBG_SITE_BLOCK], __ATOMIC_ACQUIRE);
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
    const kept_site *found = arc_dbg_tree_find(tree_for(type, hash), hash, is_site, &site, NULL);
    uint32_t number = ARC_LIKELY(found) ? found->number : add_site(&site, hash);
    if (!ARC_OS_SITES_ARE_TOLD && frame && number)
        arc_stack_remember(&self->memo, &self->unwinder, frame, &footprint, key, number | extra);
    return number;
}

uint32_t arc_dbg_current_site(size_t depth) {
    uint32_t number = arc_dbg_recall_site(depth);
    return ARC_LIKELY(number) ? number : arc_dbg_find_site(NULL, depth, depth, 0);
}
