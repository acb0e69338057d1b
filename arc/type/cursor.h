/* Going through the slots of any field, and of the values that it embeds, in the order of release.
 *
 * A *cursor* stands at one slot. It has a *frame* for the table that it was started on, and one for
 * each layout that it is inside. It also stops once at an array or a buffer that has no element, at
 * a slot that holds nothing, so that each move takes a bounded time. */
#ifndef ARC_TYPE_CURSOR_H
#define ARC_TYPE_CURSOR_H

#include "arc/type/edges.h"

/* ---- One slot ---- */

typedef struct arc_slot {
    arc_impl_slot *word;
    uintptr_t bits; /* those of the word that are a strong reference at present: perhaps none */
    arc_holding holding;
} arc_slot;

/* The slot at `word` of a field that embeds no values. */
ARC_INLINE arc_slot arc_slot_at(const void *holder, const arc_field *field, arc_impl_slot *word) {
    arc_slot slot = {word, UINTPTR_MAX, arc_traits_of(field).holding};
    if (slot.holding == ARC_HOLDS_TAGGED) {
        uint64_t tag =
            arc_read_integer(arc_member(holder, arc_tag_offset(field)), arc_tag_size(field));
        if (!arc_tags_include(arc_tags_of(field), tag))
            slot.bits = 0;
    } else if (slot.holding == ARC_HOLDS_BOXED) {
        unsigned width = field->length_size % 64;
        bool strong = arc_tags_include(arc_tags_of(field), arc_read_integer(word, 8) >> width);
        slot.bits = strong ? (uintptr_t)(((uint64_t)1 << width) - 1) : 0;
    } else if (slot.holding == ARC_HOLDS_OBSERVER) {
        slot.bits = 0;
    }
    return slot;
}

/* An object, NULL or an immediate. */
ARC_INLINE void *arc_slot_word(arc_slot slot) {
    return slot.bits ? (void *)((uintptr_t)*slot.word & slot.bits) : NULL;
}

ARC_INLINE arc_header *arc_slot_object(arc_slot slot) {
    void *word = arc_slot_word(slot);
    return arc_impl_is_object(word) ? word : NULL;
}

/* Changes no count. The slot has some `bits`. */
ARC_INLINE void arc_slot_set(arc_slot slot, const void *object) {
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a slot with bits has a word */
    *slot.word = (void *)(((uintptr_t)*slot.word & ~slot.bits) | (uintptr_t)object);
}

/* Takes the object out of a slot, and returns it or NULL. */
ARC_INLINE arc_header *arc_slot_take(arc_slot slot) {
    arc_header *object = arc_slot_object(slot);
    if (object)
        arc_slot_set(slot, NULL);
    return object;
}

/* Most fields of a language's cells and variables are one slot: a member, or a member's tagged
 * union or box. They need no cursor. False for any other field. */
ARC_INLINE bool arc_only_slot(const void *holder, const arc_field *field, arc_slot *slot) {
    if (arc_embeds_one(field) && arc_layout_of(field, 0)->field_count == 1) {
        holder = arc_member(holder, field->offset);
        field = arc_layout_of(field, 0)->fields;
    }
    arc_traits traits = arc_traits_of(field);
    if (traits.place != ARC_IN_MEMBER || traits.holding == ARC_HOLDS_VALUES)
        return false;
    *slot = arc_slot_at(holder, field, arc_member(holder, field->offset));
    return true;
}

/* ---- Moving ---- */

typedef struct arc_frame {
    const char *holder;
    const arc_field *table, *field, *end;
    char *first; /* of the field's elements; NULL if it has none, and `count` is then 1 */
    size_t index, count;
} arc_frame;

typedef struct arc_cursor {
    const char *limit;
    size_t depth;
    arc_frame frames[ARC_MAX_LAYOUT_DEPTH + 1];
} arc_cursor;

/* Goes to the first slot of `count` adjacent entries of the holder's table. False if there is none.
 *
 * With a NULL holder, the cursor stands once at each entry instead. With a `limit`, it reads
 * nothing but the holder up to that address: buffers count as empty, and arrays end there. */
bool arc_cursor_start(arc_cursor *cursor, const void *holder, const arc_field *fields, size_t count,
                      const void *limit);

/* False past the last slot. */
bool arc_cursor_next(arc_cursor *cursor);

/* Must precede the next move if the program may have moved, grown or shrunk an array. */
void arc_cursor_refresh(arc_cursor *cursor);

/* Loops that declare `cursor`. */
#define ARC_EACH_SLOT(cursor, holder, fields, count)                                               \
    ARC_EACH_SLOT_BELOW (cursor, holder, fields, count, NULL)
#define ARC_EACH_SLOT_BELOW(cursor, holder, fields, count, limit)                                  \
    for (arc_cursor cursor, *cursor##_once = &(cursor); cursor##_once; cursor##_once = NULL)       \
        for (bool cursor##_more = arc_cursor_start(&(cursor), holder, fields, count, limit);       \
             cursor##_more; cursor##_more = arc_cursor_next(&(cursor)))

ARC_INLINE const arc_field *arc_cursor_field(const arc_cursor *cursor) {
    return cursor->frames[cursor->depth].field;
}

ARC_INLINE arc_slot arc_cursor_slot(const arc_cursor *cursor) {
    const arc_frame *top = &cursor->frames[cursor->depth];
    if (!top->first)
        return (arc_slot){NULL, 0, ARC_HOLDS_STRONG};
    return arc_slot_at(top->holder, top->field, (arc_impl_slot *)top->first + top->index);
}

/* ---- Stopping, and going on later ---- */

/* A cursor's place in one field, in 63 bits; zero is the start. It is good while no length changes.
 * Where many long arrays nest, it loses its last digits, and stands for an earlier slot. */
typedef struct arc_bookmark {
    uint64_t place;
    bool exact;
} arc_bookmark;

arc_bookmark arc_cursor_bookmark(const arc_cursor *cursor);
void arc_cursor_resume(arc_cursor *cursor, const void *holder, const arc_field *field,
                       uint64_t place);

/* ---- Naming ---- */

typedef struct arc_path {
    char text[256];
} arc_path;

/* The name of the cursor's slot, such as `slots[].value`. It is made in `path`, cut to fit. */
const char *arc_cursor_path(const arc_cursor *cursor, arc_path *path);

#endif
