/* Queues of deaths that wait, for the end of a defer scope or for a hook to return.
 *
 * An *entry* is a pointer with its kind in the low bits. A dying object normally has a record,
 * which keeps its progress. But a release cannot fail, so with no memory for one the object is
 * itself the entry, and its header holds the link. */
#ifndef ARC_DEATH_QUEUE_H
#define ARC_DEATH_QUEUE_H

#include "arc/base/registry_seam.h"
#include "arc/base/thread.h"

/* A dying object, and the part of its progress that does not fit in its info. */
typedef struct arc_position {
    arc_header *object;
    uint64_t element; /* the current slot of the current span; see steps.h for a compound span */
} arc_position;

typedef struct arc_waiter {
    uintptr_t next;
    arc_position position;
} arc_waiter;

typedef enum arc_entry_kind {
    ARC_ENTRY_WAITER,
    ARC_ENTRY_ATTACHMENT, /* an arc_due */
    ARC_ENTRY_BEGUN,      /* an object that has had only step 1 */
    ARC_ENTRY_EMPTIED     /* an object that has only step 6 left */
} arc_entry_kind;

ARC_INLINE arc_entry_kind arc_entry_kind_of(uintptr_t entry) {
    return (arc_entry_kind)(entry & 3);
}

ARC_INLINE void *arc_entry_pointer(uintptr_t entry) {
    return (void *)(entry & ~(uintptr_t)3);
}

/* Adds an entry at the end. An object's header must have its info. */
void arc_queue_add(arc_queue *queue, void *pointer, arc_entry_kind kind);

/* Adds the attachments that step 1 has left on the thread's list. */
void arc_queue_add_due(arc_queue *queue);

/* Moves all of `more` to the end of the queue. */
void arc_queue_append(arc_queue *queue, arc_queue more);

/* Takes the first entry. An object gets back a header from which its death can go on. */
uintptr_t arc_queue_take(arc_queue *queue);

ARC_INLINE void arc_queue_put_first(arc_queue *queue, arc_waiter *waiter) {
    waiter->next = queue->first;
    queue->last = queue->first ? queue->last : (uintptr_t)waiter;
    queue->first = (uintptr_t)waiter;
}

#endif
