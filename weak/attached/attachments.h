/* An *attachment* is something to be done when an object, its *subject*, dies: a notice to call, or
 * a weak map's value to release. The subject is observed, and its attachments are listed in the
 * *annex* of its registry entry, under the entry's lock. The entry's shape is then
 * ARC_ATTACHED_SHAPE, so no other death looks at an annex.
 *
 * Step 1 of the death ends the generation and empties the annex in one hold of that lock. So under
 * the lock, an attachment is listed exactly if its subject's bits are current.
 *
 * Locks are taken in this order: a notice's own entry, a subject's entry, a map.
 * Models: notice.pml and weak_map.pml in sanitizer-ci/models. */
#ifndef WEAK_ATTACHED_ATTACHMENTS_H
#define WEAK_ATTACHED_ATTACHMENTS_H

#include "arc/os/lock.h"
#include "weak/registry/registry.h"

typedef struct arc_attachment {
    arc_due due;      /* while the attachment is listed, `next` is the next older one */
    arc_due **link;   /* what points to it */
    uint64_t subject; /* bits; 0 for a subject that cannot die, which lists nothing */
} arc_attachment;

/* As large as an entry, so that a page of these can be discarded with a page of those. */
typedef struct arc_annex {
    arc_due *notices;
    arc_due *pairs; /* see weak/attached/map.h */
} __attribute__((aligned(sizeof(arc_impl_entry)))) arc_annex;

/* Observes an object that is neither static nor dying, so that it can be given an attachment. 0 for
 * want of memory. */
uint64_t arc_attachments_prepare(arc_header *subject);

/* Locks a subject's entry. Returns its annex, or NULL if the subject has died. */
arc_annex *arc_attachments_lock(uint64_t subject);
void arc_attachments_unlock(uint64_t subject);

/* Under that lock. */
void arc_attachment_link(arc_attachment *attachment, arc_due **list);
void arc_attachment_unlink(arc_attachment *attachment);

/* The annex of an entry that has ARC_ATTACHED_SHAPE. */
arc_annex *arc_annex_at(uint32_t index);

/* Step 1 for such an entry: expires it, and moves its attachments to the thread's due list.
 * Returns whether there were any. */
bool arc_attachments_come_due(uint32_t index);

/* Gives back the memory under the annexes of free entries, which fill whole system pages. */
void arc_annexes_discard(uint32_t first, uint32_t count);

/* These locks order the program's own accesses too, so TSan is told of them. Locking returns true
 * if the last holder vanished in a fork. */
bool arc_lock_in_sight(arc_spin *lock);
void arc_unlock_in_sight(arc_spin *lock);

#endif
