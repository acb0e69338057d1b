/* Unlisted members: pointers to objects that a type's table of fields leaves out. Nothing releases
 * such a member unless a hook does, so it explains a leak of the object that it points to.
 *
 * A member that arc_store has set owns its target. One that was assigned may only borrow it, as a
 * pointer back to a parent does, and so counts only if the target is the younger of the two. */
#ifndef ARC_DBG_TRACK_UNLISTED_H
#define ARC_DBG_TRACK_UNLISTED_H

#include "diag/track/live.h"

typedef struct arc_dbg_member {
    const arc_dbg_type *type;
    size_t offset;
    bool stored; /* by arc_store */
} arc_dbg_member;

/* Whether the word at this offset is a member of the struct that no field accounts for. */
bool arc_dbg_is_unlisted(const arc_type *type, size_t offset);

/* The rest are under the mutex. This calls `action` for each unlisted member of an object that
 * points to a live heap object which no hook has released. */
void arc_dbg_each_unlisted(const arc_header *object, const arc_dbg_record *record,
                           void (*action)(const arc_dbg_record *target, arc_dbg_member member,
                                          void *context),
                           void *context);

/* The object's hooks have run. Remembers what its unlisted members still point to. */
void arc_dbg_unlisted_note_gone(const arc_header *object, const arc_dbg_record *record);

/* The unlisted member that pointed to this object when the member's own object died, or NULL. */
const arc_dbg_member *arc_dbg_abandoned_in(const arc_dbg_record *record);

#endif
