#include "arc/death/trail.h"

#include "arc/type/cursor.h"

enum {
    PER_RECORD = ARC_WINDOW / 2
};

typedef struct arc_trail_record {
    struct arc_trail_record *older;
    arc_position positions[PER_RECORD];
} record;

/* The current span of a dying object, if that is compound. */
static const arc_field *compound_field(const arc_header *object) {
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a chain reaches its end */
    uint32_t info = object->info;
    const arc_field *field =
        info & ARC_IMPL_TABLE ? arc_field_at(object->type, info & ARC_IMPL_MASK) : NULL;
    return field && arc_is_compound(field) ? field : NULL;
}

static arc_impl_slot *slot_at(arc_position at) {
    uint32_t info = at.object->info;
    if (!(info & ARC_IMPL_TABLE))
        return arc_impl_masked_slot(at.object, info);
    return arc_span_at(at.object, at.object->type, info & ARC_IMPL_MASK).first + at.element;
}

/* Gives the slot at a position its child back. */
static ARC_COLD void put_back(arc_position at, arc_header *child) {
    const arc_field *field = compound_field(at.object);
    if (!field) {
        ARC_ASSERT(*slot_at(at) == NULL);
        *slot_at(at) = child;
        return;
    }
    /* A bookmark may fall short of its slot. Any empty one on the way serves as well. */
    arc_cursor cursor;
    arc_cursor_resume(&cursor, at.object, field, at.element / 2);
    do {
        arc_slot slot = arc_cursor_slot(&cursor);
        if (slot.bits && !arc_slot_word(slot)) {
            arc_slot_set(slot, child);
            return;
        }
    } while (arc_cursor_next(&cursor));
    ARC_ASSERT(false);
}

/* Takes the child from the first slot that a dying object has left, and moves `*at` there. */
static ARC_COLD arc_header *take_first_left(arc_position *at) {
    const arc_field *field = compound_field(at->object);
    if (!field) {
        arc_impl_slot *slot = slot_at(*at);
        while (!arc_impl_is_object(slot[at->element]))
            at->element++;
        return arc_impl_take(&slot[at->element]);
    }
    arc_header *child = NULL;
    ARC_EACH_SLOT (cursor, at->object, field, 1) {
        if ((child = arc_slot_take(arc_cursor_slot(&cursor)))) {
            at->element = 2 * arc_cursor_bookmark(&cursor).place;
            break;
        }
    }
    return child;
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
    put_back(trail->last[at], trail->first[at + 1]);
    trail->folded = at + 1 < trail->folded ? trail->folded - 1 : at + 1;
    trail->count--;
    /* Not memmove, which nothing else would bring into a small WebAssembly module. */
    for (uint32_t i = at; i < trail->count; i++) {
        trail->last[i] = trail->last[i + 1];
        __asm__ volatile("" ::: "memory");
    }
    for (uint32_t i = at + 1; i < trail->folded; i++) {
        trail->first[i] = trail->first[i + 1];
        trail->rank[i] = trail->rank[i + 1];
        __asm__ volatile("" ::: "memory");
    }
}

void arc_trail_make_room(arc_trail *trail) {
    if (!move_to_record(trail))
        fold(trail);
}

void arc_trail_push_chain(arc_trail *trail, arc_header *first, const arc_header *end) {
    while (first != end) {
        arc_position at = {first, 0};
        first = take_first_left(&at);
        ARC_ASSERT(first && arc_info_is_dying(first->info));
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
