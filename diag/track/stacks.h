/* The program's call stacks, as return addresses, and the sites where objects are made. */
#ifndef ARC_DBG_STACKS_H
#define ARC_DBG_STACKS_H

#include "diag/support/options.h"
#include "diag/track/types.h"

/* The call into the runtime that the thread is in. A hook starts afresh. */
typedef struct arc_dbg_entry {
    const void *caller; /* its return address, or NULL outside the runtime */
    const void *frame;
    uint32_t death_site; /* one stack serves all the deaths of one call; 0 until the first */
    bool stores;         /* it is a strong store */
    bool cascades;       /* its releases are by now those of some object's fields */
    bool unrecorded;     /* Debug made the call itself: history and stats leave it out */
} arc_dbg_entry;

ARC_HIDDEN ARC_THREAD_LOCAL arc_dbg_entry arc_dbg_entered;

/* A stack, innermost first, and the type made there (NULL for any other event). */
typedef struct arc_dbg_site {
    const arc_dbg_type *type;
    size_t depth;
    const void *frames[ARC_DBG_MAX_STACK_DEPTH];
} arc_dbg_site;

/* Under the mutex. Fills in up to `depth` of the program's frames, from its call into the runtime.
 */
void arc_dbg_capture(arc_dbg_site *site, size_t depth);

/* Under the mutex. Sites are numbered from 1, and last for good; 0 means no memory, or no site.
 * A stored site has room for `depth` frames only, and they are *calls*: arc_dbg_call_at has added
 * to each address the number of its module, so that unloaded code keeps its names. */
uint32_t arc_dbg_site_number(const arc_dbg_site *site);
const arc_dbg_site *arc_dbg_site_at(uint32_t number);

/* The number of the current stack. Takes the mutex. */
uint32_t arc_dbg_current_site(size_t depth);

/* Whether a call that returns to `address` is still under way. True also if that is unclear. */
bool arc_dbg_stack_returns_to(const void *address);

#endif
