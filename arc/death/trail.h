/* A walk's way back: the dying objects above the one that it is at, each stopped at the slot that
 * held the next. The nearest are in a window on the C stack, and older ones in records on the heap.
 *
 * With no memory for a record, positions are *folded*: the slot between two of them gets its value
 * back, so that the second can be found from the first, and the two take one place in the window.
 * A hook may then read the value where it would have read NULL, though never in its nearest owners.
 * Places fold in pairs of equal size, as a binary counter carries, so that a chain of n objects
 * costs n log n steps. */
#ifndef ARC_DEATH_TRAIL_H
#define ARC_DEATH_TRAIL_H

#include "arc/death/steps.h"

enum {
    ARC_WINDOW = 22
};

typedef struct arc_trail {
    struct arc_trail_record *older;
    uint32_t count;
    uint32_t folded; /* the first this many places each stand for several positions */
    arc_position last[ARC_WINDOW];
    arc_header *first[ARC_WINDOW]; /* of a folded place, which ends at `last` */
    uint8_t rank[ARC_WINDOW];      /* of a folded place: it stands for about 2^rank positions */
} arc_trail;

void arc_trail_make_room(arc_trail *trail);
arc_position arc_trail_pop_slow(arc_trail *trail);

ARC_INLINE void arc_trail_push(arc_trail *trail, arc_position at) {
    if (ARC_UNLIKELY(trail->count == ARC_WINDOW))
        arc_trail_make_room(trail);
    trail->last[trail->count++] = at;
}

/* False if the trail is empty. */
ARC_INLINE bool arc_trail_pop(arc_trail *trail, arc_position *at) {
    if (ARC_LIKELY(trail->count > trail->folded))
        *at = trail->last[--trail->count];
    else if (trail->count || trail->older)
        *at = arc_trail_pop_slow(trail);
    else
        return false;
    return true;
}

/* Pushes the objects from `first` up to, but without, `end`. Each holds the next in the first slot
 * that it has left, and that slot is set to NULL. */
void arc_trail_push_chain(arc_trail *trail, arc_header *first, const arc_header *end);

#endif
