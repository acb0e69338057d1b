#include "arc/type/cursor.h"

enum {
    BOOKMARK_BITS = 63
};

/* Finds the elements of a frame's field. */
static void load(const arc_cursor *cursor, arc_frame *frame) {
    frame->first = NULL;
    frame->count = 1;
    if (ARC_UNLIKELY(!frame->holder))
        return;
    arc_span span = arc_span_of(frame->holder, frame->field);
    if (ARC_UNLIKELY(cursor->limit) && span.traits.place != ARC_IN_MEMBER) {
        size_t room = arc_excess((uintptr_t)cursor->limit, (uintptr_t)span.first);
        size_t most = room / arc_max(arc_stride_of(frame->field), 1);
        span.count = span.traits.place == ARC_IN_BUFFER ? 0 : arc_min(span.count, most);
    }
    if (span.count) {
        frame->first = (char *)span.first;
        frame->count = span.count;
    }
}

/* The value that a frame stands at. */
ARC_INLINE const char *value_at(const arc_frame *frame, const arc_type *layout) {
    return frame->first ? frame->first + frame->index * layout->size : NULL;
}

/* Adds a frame, still to be loaded, for the value that the cursor stands at. NULL at a slot. */
static arc_frame *enter_layout(arc_cursor *cursor) {
    arc_frame *frame = &cursor->frames[cursor->depth];
    if (!arc_embeds(frame->field))
        return NULL;
    const arc_type *layout = arc_layout_of(frame->field, cursor->depth);
    if (!layout->field_count)
        frame->first = NULL;
    if (!layout->field_count || (frame->holder && !frame->first))
        return NULL;
    cursor->depth++;
    frame[1].holder = value_at(frame, layout);
    frame[1].table = frame[1].field = layout->fields;
    frame[1].end = arc_member(layout->fields, layout->field_count * sizeof(arc_field));
    frame[1].index = 0;
    return &frame[1];
}

static void descend(arc_cursor *cursor) {
    for (arc_frame *frame = NULL; (frame = enter_layout(cursor));)
        load(cursor, frame);
}

static arc_frame *first_frame(arc_cursor *cursor, const void *holder, const arc_field *fields,
                              size_t count, const void *limit) {
    cursor->limit = limit;
    cursor->depth = 0;
    cursor->frames[0] = (arc_frame){.holder = holder,
                                    .table = fields,
                                    .field = fields,
                                    .end = arc_member(fields, count * sizeof *fields)};
    return cursor->frames;
}

bool arc_cursor_start(arc_cursor *cursor, const void *holder, const arc_field *fields, size_t count,
                      const void *limit) {
    if (count == 0)
        return false;
    load(cursor, first_frame(cursor, holder, fields, count, limit));
    descend(cursor);
    return true;
}

bool arc_cursor_next(arc_cursor *cursor) {
    for (arc_frame *frame = &cursor->frames[cursor->depth]; ++frame->index >= frame->count;
         frame--, cursor->depth--) {
        if (++frame->field < frame->end) {
            frame->index = 0;
            load(cursor, frame);
            break;
        }
        if (cursor->depth == 0)
            return false;
    }
    descend(cursor);
    return true;
}

void arc_cursor_refresh(arc_cursor *cursor) {
    for (size_t depth = 0; depth <= cursor->depth; depth++) {
        arc_frame *frame = &cursor->frames[depth];
        load(cursor, frame);
        if (!frame->first || frame->index >= frame->count)
            cursor->depth = depth;
        if (depth < cursor->depth)
            frame[1].holder = value_at(frame, arc_layout_of(frame->field, depth));
    }
}

/* A bookmark's *digits* are, for each frame from the outermost, the entry of the table and then the
 * element. Each takes as many bits as its range needs, from the low end. One that finds too few
 * left keeps its high bits. */
typedef struct digits {
    arc_bookmark mark;
    unsigned used; /* bits */
} digits;

typedef struct digit_bits {
    unsigned kept, lost;
} digit_bits;

ARC_INLINE digit_bits bits_for(const digits *self, size_t range) {
    unsigned needed = range > 1 ? 64 - (unsigned)__builtin_clzll(range - 1) : 0;
    unsigned kept = (unsigned)arc_min(needed, BOOKMARK_BITS - self->used);
    return (digit_bits){kept, needed - kept};
}

ARC_INLINE void put_digit(digits *self, uint64_t digit, size_t range) {
    digit_bits bits = bits_for(self, range);
    self->mark.place |= digit >> bits.lost << self->used;
    self->mark.exact &= digit >> bits.lost << bits.lost == digit;
    self->used += bits.kept;
}

ARC_INLINE size_t take_digit(digits *self, size_t range) {
    digit_bits bits = bits_for(self, range);
    uint64_t digit = self->mark.place >> self->used & (((uint64_t)1 << bits.kept) - 1);
    self->used += bits.kept;
    return (size_t)(digit << bits.lost);
}

arc_bookmark arc_cursor_bookmark(const arc_cursor *cursor) {
    digits made = {{0, true}, 0};
    for (const arc_frame *frame = cursor->frames; frame <= &cursor->frames[cursor->depth];
         frame++) {
        put_digit(&made, (size_t)(frame->field - frame->table),
                  (size_t)(frame->end - frame->table));
        put_digit(&made, frame->index, frame->count);
    }
    return made.mark;
}

void arc_cursor_resume(arc_cursor *cursor, const void *holder, const arc_field *field,
                       uint64_t place) {
    digits left = {{place, true}, 0};
    for (arc_frame *frame = first_frame(cursor, holder, field, 1, NULL); frame;
         frame = enter_layout(cursor)) {
        frame->field += take_digit(&left, (size_t)(frame->end - frame->table));
        load(cursor, frame);
        frame->index = take_digit(&left, frame->count);
    }
}

static size_t append(arc_path *path, size_t length, const char *text) {
    size_t added = strnlen(text, sizeof path->text - 1 - length);
    memcpy(path->text + length, text, added);
    path->text[length + added] = '\0';
    return length + added;
}

const char *arc_cursor_path(const arc_cursor *cursor, arc_path *path) {
    size_t length = 0;
    for (size_t depth = 0; depth <= cursor->depth; depth++) {
        const arc_frame *frame = &cursor->frames[depth];
        const arc_field *field = frame->field;
        bool is_whole_value = depth > 0 && frame->end == frame->table + 1 &&
                              arc_is_compound(field) && !arc_embeds(field);
        if (is_whole_value)
            break;
        length = append(path, append(path, length, depth ? "." : ""), arc_field_name(field));
        if (arc_traits_of(field).place != ARC_IN_MEMBER && (depth > 0 || arc_embeds(field)))
            length = append(path, length, "[]");
    }
    return path->text;
}
