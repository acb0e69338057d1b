/* The program's call stacks, as return addresses, and the sites where objects are made. */
#ifndef ARC_DBG_STACKS_H
#define ARC_DBG_STACKS_H

#include "diag/os/told.h"
#include "diag/support/options.h"
#include "diag/track/lasting.h"
#include "diag/track/threads.h"
#include "diag/track/types.h"

/* The call into the runtime that the thread is in. A hook starts afresh. */
typedef struct arc_dbg_entry {
    const void *frame;   /* of the function that the program called, or NULL outside the runtime */
    uint32_t death_site; /* one stack serves all the deaths of one call; 0 until the first */
    uint32_t number;     /* of the current context, or 0 if that must be looked up */
    bool plain;          /* it is known to be in no hook, and stats are off */
    bool stores;         /* it is a strong store */
    bool cascades;       /* its releases are by now those of some object's fields */
    bool unrecorded;     /* Debug made the call itself: history and stats leave it out */
#if ARC_OS_SITES_ARE_TOLD
    const arc_told_site *told; /* or NULL */
#endif
} arc_dbg_entry;

ARC_HIDDEN ARC_THREAD_LOCAL arc_dbg_entry arc_dbg_entered;

/* A stack, innermost first, and the type made there (NULL for any other event). */
typedef struct arc_dbg_site {
    const arc_dbg_type *type;
    size_t depth;
    uint64_t frames[ARC_DBG_MAX_STACK_DEPTH];
} arc_dbg_site;

/* The number of the site that has no type, and up to `depth` of the program's frames from its call
 * into the runtime. Sites are numbered from 1, and last as long as their type. 0 means no memory,
 * or no site. */
uint32_t arc_dbg_current_site(size_t depth);

/* The same with a type. The thread's memo may then keep the number under `key`, together with
 * `extra`, whose bits lie above ARC_DBG_SITE_MASK. Keys up to ARC_DBG_MAX_STACK_DEPTH are taken. */
uint32_t arc_dbg_find_site(const arc_dbg_type *type, size_t depth, uint64_t key, uint32_t extra);

/* Under arc_dbg_lock, for a copy that is about to be freed. Other sites will get the numbers. */
void arc_dbg_forget_sites(const arc_dbg_type *type);

/* Whether arc_dbg_site_at may be given the number. */
bool arc_dbg_is_site(uint32_t number);

/* What the memo has for the current stack under `key`, or 0. */
ARC_INLINE uint32_t arc_dbg_recall_site(uint64_t key) {
    const arc_dbg_thread *self = arc_dbg_self;
    return !ARC_OS_SITES_ARE_TOLD && ARC_LIKELY(self && arc_dbg_entered.frame)
               ? arc_stack_recall(&self->memo, &self->unwinder, arc_dbg_entered.frame, key)
               : 0;
}

enum {
    ARC_DBG_SITE_BLOCK = 1 << 14,
    ARC_DBG_SITE_MASK = ARC_DBG_SITE_BLOCK * ARC_DBG_SITE_BLOCK - 1,
    ARC_DBG_MOST_SITES = ARC_DBG_SITE_BLOCK * (ARC_DBG_SITE_BLOCK - 1)
};

ARC_HIDDEN const arc_dbg_site **arc_dbg_sites[ARC_DBG_SITE_BLOCK];

/* The result has room for `depth` frames only, and they are *calls*: arc_dbg_call_at has added to
 * each address the number of its module, so that unloaded code keeps its names. */
ARC_INLINE const arc_dbg_site *arc_dbg_site_at(uint32_t number) {
    static const arc_dbg_site nowhere;
    if (!number)
        return &nowhere;
    return __atomic_load_n(&arc_dbg_sites[number / ARC_DBG_SITE_BLOCK],
                           __ATOMIC_RELAXED)[number % ARC_DBG_SITE_BLOCK];
}

#endif
