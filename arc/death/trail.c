#include "arc/death/trail.h"

enum {
    PER_RECORD = ARC_WINDOW / 2
};

typedef struct arc_trail_record {
    struct arc_trail_record *older;
    arc_position positions[PER_RECORD];
} record;

static arc_impl_slot *slot_at(arc_position at) {
    uint32_t info = at.object->info;
    if (!(info & ARC_IMPL_TABLE))
        return arc_impl_masked_slot(at.object, info);
    return arc_span_at(at.object, at.object->type, info & ARC_IMPL_MASK).first + at.element;
}

static bool move_to_record(arc_trail *trail) {
    record *added = trail->folded ? NULL : arc_record_new(sizeof *added);
    if (!added)
        return false;
    added->older = trail->older;
    trail->older = added;
    trail->count -= PER_RECORD;
    memcpy(added->positions, trail->last, sizeof added->positions);
    memcpy(trail->last, trail->last + PER_RECORD, trail->count * sizeof(arc_position));
    return true;
}

/* Joins the oldest two neighbours of equal rank. Ranks never rise towards the newer end, and those
 * past `folded` count as zero. If no two are equal, the oldest two are joined all the same. */
static void fold(arc_trail *trail) {
    for (uint32_t i = trail->folded; i < ARC_WINDOW; i++) {
        trail->first[i] = trail->last[i].object;
        trail->rank[i] = 0;
    }
    uint32_t at = 0;
    while (at + 3 < ARC_WINDOW && trail->rank[at] != trail->rank[at + 1])
        at++;
    if (trail->rank[at] != trail->rank[at + 1])
        at = 0;
    else
        trail->rank[at]++;
    ARC_ASSERT(*slot_at(trail->last[at]) == NULL);
    *slot_at(trail->last[at]) = trail->first[at + 1];
    trail->folded = at + 1 < trail->folded ? trail->folded - 1 : at + 1;
    trail->count--;
    memmove(&trail->last[at], &trail->last[at + 1], (trail->count - at) * sizeof(arc_position));
    for (uint32_t i = at + 1; i < trail->folded; i++) {
        trail->first[i] = trail->first[i + 1];
        trail->rank[i] = trail->rank[i + 1];
    }
}

void arc_trail_make_room(arc_trail *trail) {
    if (!move_to_record(trail))
        fold(trail);
}

void arc_trail_push_chain(arc_trail *trail, arc_header *first, const arc_header *end) {
    while (first != end) {
        arc_position at = {first, 0};
        arc_impl_slot *slot = slot_at(at);
        while (!arc_impl_is_object(slot[at.element]))
            at.element++;
        first = arc_impl_take(&slot[at.element]);
        ARC_ASSERT(arc_info_is_dying(first->info));
        arc_trail_push(trail, at);
    }
}

arc_position arc_trail_pop_slow(arc_trail *trail) {
    if (trail->count > 0) {
        trail->folded = --trail->count;
        arc_position at = trail->last[trail->count];
        arc_trail_push_chain(trail, trail->first[trail->count], at.object);
        return at;
    }
    record *newest = trail->older;
    trail->older = newest->older;
    memcpy(trail->last, newest->positions, sizeof newest->positions);
    arc_record_free(newest, sizeof *newest);
    trail->count = PER_RECORD - 1;
    return trail->last[trail->count];
}
