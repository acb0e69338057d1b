/* The one enumeration of an object's edges.
 *
 * An *edge* is a reference that an object holds. A *span* is a run of adjacent slots that hold
 * edges of one sort. Death, publication, teardown, regions and Debug all go through an object span
 * by span, and lint reads the same traits. Only this file and edges.c name the kinds of field, so a
 * new kind is added here and in the public header, and nowhere else. */
#ifndef ARC_OBJECT_EDGES_H
#define ARC_OBJECT_EDGES_H

#include "arc/object/type.h"

/* What a slot holds. */
typedef enum arc_holding {
    ARC_HOLDS_STRONG,  /* a counted reference, NULL or an immediate */
    ARC_HOLDS_ATOMIC,  /* the same, but other threads may replace it under its lock */
    ARC_HOLDS_OBSERVER /* the bits of an arc_weak or an arc_unowned */
} arc_holding;

/* Where a field's slots are. */
typedef enum arc_place {
    ARC_IN_MEMBER, /* the member is the one slot */
    ARC_IN_ARRAY,  /* the member is an array, which may run on past type->size */
    ARC_IN_BUFFER  /* the member points to an array that the object owns */
} arc_place;

typedef struct arc_traits {
    arc_holding holding;
    arc_place place;
} arc_traits;

ARC_INLINE arc_traits arc_traits_of(const arc_field *field) {
    switch (field->kind) {
    case ARC_FIELD_STRONG_ARRAY:
        return (arc_traits){ARC_HOLDS_STRONG, ARC_IN_ARRAY};
    case ARC_FIELD_STRONG_BUFFER:
        return (arc_traits){ARC_HOLDS_STRONG, ARC_IN_BUFFER};
    case ARC_FIELD_ATOMIC:
        return (arc_traits){ARC_HOLDS_ATOMIC, ARC_IN_MEMBER};
    case ARC_FIELD_WEAK:
    case ARC_FIELD_UNOWNED:
        return (arc_traits){ARC_HOLDS_OBSERVER, ARC_IN_MEMBER};
    default:
        return (arc_traits){ARC_HOLDS_STRONG, ARC_IN_MEMBER};
    }
}

/* What is wrong with an entry of the type's table, as the end of a sentence; or NULL. */
const char *arc_field_flaw(const arc_type *type, const arc_field *field);

/* The member that says how many elements of an array or a buffer are in use. */
ARC_INLINE size_t arc_length_of(const void *object, const arc_field *field) {
    const void *member = arc_member(object, field->length_offset);
    size_t length = 0;
    if (field->length_size == 8)
        memcpy(&length, member, 8);
    else if (field->length_size == 4)
        memcpy(&length, member, 4);
    else if (field->length_size == 2)
        memcpy(&length, member, 2);
    else
        memcpy(&length, member, 1);
    return length;
}

ARC_INLINE void arc_set_length(void *object, const arc_field *field, size_t length) {
    memcpy(arc_member(object, field->length_offset), &length, field->length_size);
}

typedef struct arc_span {
    const arc_field *field; /* NULL past the object's last span */
    arc_traits traits;
    arc_impl_slot *first;
    size_t count;
} arc_span;

/* Span number `index` of an object, in the order of release. `type` is the object's descriptor, or
 * Debug's copy of it. This reads only the first type->size bytes of the object, and no slot. */
ARC_INLINE arc_span arc_span_at(const void *object, const arc_type *type, size_t index) {
    const arc_field *field = arc_field_at(type, index);
    if (!field)
        return (arc_span){0};
    arc_span span = {field, arc_traits_of(field), arc_member(object, field->offset), 1};
    if (span.traits.place == ARC_IN_BUFFER)
        span.first = *span.first;
    if (span.traits.place != ARC_IN_MEMBER)
        span.count = span.first ? arc_length_of(object, field) : 0;
    return span;
}

/* A loop over an object's spans, which declares `span` and its number `span_index`. */
#define ARC_EACH_SPAN(span, object, type)                                                          \
    for (size_t span##_index = 0, span##_once = 1; span##_once; span##_once = 0)                   \
        for (arc_span span; (span = arc_span_at(object, type, span##_index)).field; span##_index++)

/* How many of a span's slots are strong: all of them, or none. */
ARC_INLINE size_t arc_strong_count(arc_span span) {
    return span.traits.holding == ARC_HOLDS_OBSERVER ? 0 : span.count;
}

/* Frees the buffers of a dying object whose elements are all released, and zeroes their lengths. */
void arc_free_buffers(arc_header *object);

/* `strong` is given objects only. `observer`, which may be NULL, is given non-empty observers. */
struct arc_visitor {
    void (*strong)(arc_visitor *visitor, arc_header *child, const char *name);
    void (*observer)(arc_visitor *visitor, const uint64_t *slot, const char *name);
};

/* Visits every edge of a live object: its spans, then what each traverse hook reports, and last the
 * owner of its type, under this name. */
#define ARC_OWNER_EDGE "(owner)"
void arc_visit_edges(const arc_header *object, arc_visitor *visitor);

#endif
