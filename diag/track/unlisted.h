/* Unlisted members: pointers to objects that a type's table of fields leaves out. Nothing releases
 * such a member unless a hook does, so it explains a leak of the object that it points to.
 *
 * A member that arc_store has set owns its target. One that was assigned may only borrow it, as a
 * pointer back to a parent does, and so counts only if the target is the younger of the two. */
#ifndef ARC_DBG_TRACK_UNLISTED_H
#define ARC_DBG_TRACK_UNLISTED_H

#include "diag/track/live.h"

typedef struct arc_dbg_member {
    uint32_t site; /* of the object that has the member */
    uint32_t offset;
    bool stored; /* by arc_store */
} arc_dbg_member;

/* The program is about to store into a slot of `holder`, whose record is `record`. `value` is the
 * record of what it stores, or NULL. */
void arc_dbg_unlisted_note_store(const arc_header *holder, arc_dbg_record *record, const void *slot,
                                 arc_dbg_record *value);

/* A slot that no table lists has been given a reference to the object whose record is `value`. With
 * no memory, a cycle through that slot is reported as lost. */
void arc_dbg_note_given_reference(const void *slot, const arc_dbg_record *value);

/* Whether the latest reference that such a slot was given is to this live object. */
bool arc_dbg_was_given_reference(const void *slot, const arc_header *target);

/* Under arc_dbg_lock. Calls `action` for each unlisted member of an object that
 * points to a live heap object which no hook has released. */
void arc_dbg_each_unlisted(const arc_header *object, const arc_dbg_record *record,
                           void (*action)(const arc_dbg_record *target, arc_dbg_member member,
                                          void *context),
                           void *context);

/* The object's hooks have run. Remembers what its unlisted members still point to. */
void arc_dbg_unlisted_note_gone(const arc_header *object, const arc_dbg_record *record);

/* Under arc_dbg_lock. The unlisted member of a dead object, or the unlisted buffer, that holds
 * `target`; or NULL. */
const arc_dbg_member *arc_dbg_noted_member(const arc_dbg_record *target);

/* Under arc_dbg_lock. Calls `action` with the site of each member that is noted. */
void arc_dbg_each_noted_site(void (*action)(uint32_t site));

#endif
