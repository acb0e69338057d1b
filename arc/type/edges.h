/* The one enumeration of an object's edges.
 *
 * An *edge* is a reference that an object holds. A *span* is a run of adjacent slots that hold
 * edges of one sort. Death, publication, teardown, regions and Debug all go through an object span
 * by span, and lint reads the same traits. Only this file and edges.c name the kinds of field, so a
 * new kind is added here and in the public header. A new way to encode a slot needs cursor.h too.
 *
 * A *compound* span is one whose slots are not simply an array of words: a tagged or boxed word, or
 * a run of embedded values. Its slots are reached through cursor.h. A *holder* is the object or the
 * value whose table has the field. */
#ifndef ARC_TYPE_EDGES_H
#define ARC_TYPE_EDGES_H

#include "arc/type/descriptor.h"

/* What a slot holds. */
typedef enum arc_holding {
    ARC_HOLDS_STRONG,   /* a counted reference, NULL or an immediate */
    ARC_HOLDS_ATOMIC,   /* the same, but other threads may replace it under its lock */
    ARC_HOLDS_OBSERVER, /* the bits of an arc_weak or an arc_unowned */
    ARC_HOLDS_TAGGED,   /* as STRONG, while another member is in a range */
    ARC_HOLDS_BOXED,    /* as STRONG in its low bits, while its high bits are in a range */
    ARC_HOLDS_VALUES    /* no slot of its own: the elements are structs with a layout */
} arc_holding;

/* Observers and boxed words have 64 bits, however many a pointer has. */
ARC_INLINE size_t arc_slot_size(arc_holding holding) {
    if (holding == ARC_HOLDS_OBSERVER || holding == ARC_HOLDS_BOXED)
        return sizeof(uint64_t);
    return sizeof(void *);
}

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

/* Tests in order of frequency: a switch would become an indirect jump. */
ARC_INLINE arc_traits arc_traits_of(const arc_field *field) {
    uint32_t kind = field->kind;
    if (kind == ARC_FIELD_STRONG_ARRAY)
        return (arc_traits){ARC_HOLDS_STRONG, ARC_IN_ARRAY};
    if (kind <= ARC_FIELD_STRONG)
        return (arc_traits){ARC_HOLDS_STRONG, ARC_IN_MEMBER};
    if (kind <= ARC_FIELD_UNOWNED) {
        if (kind == ARC_FIELD_STRONG_BUFFER)
            return (arc_traits){ARC_HOLDS_STRONG, ARC_IN_BUFFER};
        return (arc_traits){kind == ARC_FIELD_ATOMIC ? ARC_HOLDS_ATOMIC : ARC_HOLDS_OBSERVER,
                            ARC_IN_MEMBER};
    }
    if (kind == ARC_FIELD_EMBEDDED)
        return (arc_traits){ARC_HOLDS_VALUES, ARC_IN_MEMBER};
    if (kind == ARC_FIELD_STRONG_WHEN)
        return (arc_traits){ARC_HOLDS_TAGGED, ARC_IN_MEMBER};
    if (kind == ARC_FIELD_EMBEDDED_BUFFER)
        return (arc_traits){ARC_HOLDS_VALUES, ARC_IN_BUFFER};
    if (kind == ARC_FIELD_EMBEDDED_ARRAY)
        return (arc_traits){ARC_HOLDS_VALUES, ARC_IN_ARRAY};
    return (arc_traits){kind == ARC_FIELD_STRONG_BOXED ? ARC_HOLDS_BOXED : ARC_HOLDS_STRONG,
                        ARC_IN_MEMBER};
}

ARC_INLINE bool arc_kind_is_known(const arc_field *field) {
    return field->kind >= ARC_FIELD_STRONG && field->kind <= ARC_FIELD_EMBEDDED_BUFFER;
}

ARC_INLINE bool arc_is_compound(const arc_field *field) {
    return field->kind >= ARC_FIELD_STRONG_WHEN && arc_kind_is_known(field);
}

ARC_INLINE bool arc_embeds(const arc_field *field) {
    return field->kind >= ARC_FIELD_EMBEDDED && arc_kind_is_known(field);
}

ARC_INLINE bool arc_embeds_one(const arc_field *field) {
    return field->kind == ARC_FIELD_EMBEDDED;
}

ARC_INLINE bool arc_embeds_many(const arc_field *field) {
    return field->kind > ARC_FIELD_EMBEDDED;
}

/* A field's `target` has two meanings, and is read only through the functions below. */

/* The type that the field is declared to own, or NULL. */
ARC_INLINE const arc_type *arc_target_of(const arc_field *field) {
    return arc_embeds(field) ? NULL : field->target;
}

ARC_INLINE bool arc_has_layout(const arc_field *field) {
    return arc_embeds(field) && field->target;
}

_Noreturn void arc_refuse_layout(const arc_field *field);

/* The layout of a field that embeds values, and is itself inside `depth` layouts. Faults if there
 * is none, or it lies too deep. */
ARC_INLINE const arc_type *arc_layout_of(const arc_field *field, size_t depth) {
    if (ARC_UNLIKELY(depth >= ARC_MAX_LAYOUT_DEPTH || !field->target))
        arc_refuse_layout(field);
    return field->target;
}

/* The tags that make a word strong: `first`, and `more` after it, counting modulo the tag's width.
 * That serves signed and unsigned tags alike. */
typedef struct arc_tags {
    uint64_t first;
    uint64_t more;
    uint64_t mask; /* as many ones as the tag has bits */
} arc_tags;

/* Of a tagged word. A boxed one's `length_size` is the number of its address bits. */
ARC_INLINE size_t arc_tag_offset(const arc_field *field) {
    return field->length_size >> 8;
}

ARC_INLINE uint32_t arc_tag_size(const arc_field *field) {
    return field->length_size & UINT8_MAX;
}

ARC_INLINE arc_tags arc_tags_of(const arc_field *field) {
    uint64_t range = field->length_offset;
    uint32_t unused_bits =
        field->kind == ARC_FIELD_STRONG_BOXED ? field->length_size : 64 - 8 * arc_tag_size(field);
    return (arc_tags){(uint64_t)(int32_t)range, (uint32_t)((range >> 32) - range),
                      UINT64_MAX >> unused_bits % 64};
}

ARC_INLINE bool arc_tags_include(arc_tags tags, uint64_t tag) {
    return ((tag - tags.first) & tags.mask) <= tags.more;
}

/* The size of one of a field's elements, which is the distance from one to the next. */
ARC_INLINE size_t arc_stride_of(const arc_field *field) {
    if (arc_embeds(field))
        return arc_layout_of(field, 0)->size;
    return arc_slot_size(arc_traits_of(field).holding);
}

ARC_INLINE uint64_t arc_read_integer(const void *member, uint32_t size) {
    uint64_t value = 0;
    if (size == 8)
        memcpy(&value, member, 8);
    else if (size == 4)
        memcpy(&value, member, 4);
    else if (size == 2)
        memcpy(&value, member, 2);
    else
        memcpy(&value, member, 1);
    return value;
}

/* Of an array or a buffer. */
ARC_INLINE size_t arc_length_offset(const arc_field *field) {
    return (size_t)field->length_offset;
}

/* The member that says how many elements of an array or a buffer are in use. */
ARC_INLINE size_t arc_length_of(const void *object, const arc_field *field) {
    return (size_t)arc_read_integer(arc_member(object, arc_length_offset(field)),
                                    field->length_size);
}

ARC_INLINE void arc_set_length(void *object, const arc_field *field, uint64_t length) {
    void *member = arc_member(object, arc_length_offset(field));
    if (field->length_size == 8)
        memcpy(member, &length, 8);
    else if (field->length_size == 4)
        memcpy(member, &length, 4);
    else
        memcpy(member, &length, field->length_size);
}

typedef struct arc_span {
    const arc_field *field; /* NULL past the object's last span */
    arc_traits traits;
    arc_impl_slot *first; /* or the first value */
    size_t count;
} arc_span;

ARC_INLINE arc_span arc_span_of(const void *holder, const arc_field *field) {
    arc_span span = {field, arc_traits_of(field), arc_member(holder, field->offset), 1};
    if (span.traits.place == ARC_IN_BUFFER)
        span.first = *span.first;
    if (span.traits.place != ARC_IN_MEMBER)
        span.count = span.first ? arc_length_of(holder, field) : 0;
    return span;
}

/* Span number `index` of an object, in the order of release. `type` is the object's descriptor, or
 * Debug's copy of it. This reads only the first type->size bytes of the object, and no slot. */
ARC_INLINE arc_span arc_span_at(const void *object, const arc_type *type, size_t index) {
    const arc_field *field = arc_field_at(type, index);
    return field ? arc_span_of(object, field) : (arc_span){0};
}

/* A field whose values are each one tagged word, as a dynamic language's are. These are so common,
 * and mostly so short, that death and the collector read them directly. */
typedef struct arc_tagged_run {
    char *value;
    size_t count;
    size_t stride;
    const arc_field *word;
} arc_tagged_run;

/* False for any other field, and for a tag of less than 4 bytes. */
ARC_INLINE bool arc_tagged_run_of(const void *holder, const arc_field *field, arc_tagged_run *run) {
    uint32_t kind = field->kind;
    const arc_type *layout = field->target;
    if (kind < ARC_FIELD_EMBEDDED || !layout || layout->field_count != 1 ||
        layout->fields->kind != ARC_FIELD_STRONG_WHEN || arc_tag_size(layout->fields) < 4)
        return false;
    *run = (arc_tagged_run){arc_member(holder, field->offset), 1, layout->size, layout->fields};
    if (kind == ARC_FIELD_EMBEDDED_BUFFER)
        run->value = *(arc_impl_slot *)(void *)run->value;
    if (kind != ARC_FIELD_EMBEDDED)
        run->count = run->value ? arc_length_of(holder, field) : 0;
    return true;
}

ARC_INLINE bool arc_embeds_buffer(const arc_field *field) {
    return field->kind == ARC_FIELD_EMBEDDED_BUFFER;
}

/* The word of the run's current value if that is strong, and otherwise NULL. */
ARC_INLINE arc_impl_slot *arc_tagged_word(const arc_tagged_run *run) {
    const char *tag = run->value + arc_tag_offset(run->word);
    uint32_t low = (uint32_t)arc_read_integer(tag, 4);
    uint32_t first = (uint32_t)run->word->length_offset;
    if (low - first > (uint32_t)(run->word->length_offset >> 32) - first ||
        (arc_tag_size(run->word) == 8 && arc_read_integer(tag, 8) != (uint64_t)(int32_t)low))
        return NULL;
    return arc_member(run->value, run->word->offset);
}

/* A loop over an object's spans, which declares `span` and its number `span_index`. */
#define ARC_EACH_SPAN(span, object, type)                                                          \
    for (size_t span##_index = 0, span##_once = 1; span##_once; span##_once = 0)                   \
        for (arc_span span; (span = arc_span_at(object, type, span##_index)).field; span##_index++)

ARC_INLINE bool arc_span_is_compound(arc_span span) {
    return span.traits.holding > ARC_HOLDS_OBSERVER;
}

/* How many of a span's slots are strong: all of them, or none. None, if it is compound. */
ARC_INLINE size_t arc_strong_count(arc_span span) {
    return span.traits.holding >= ARC_HOLDS_OBSERVER ? 0 : span.count;
}

/* `strong` is given objects only. `observer`, which may be NULL, is given non-empty observers.
 * With a NULL `strong`, this is an arc_impl_lister instead, which only traverse hooks are given. */
struct arc_visitor {
    void (*strong)(arc_visitor *visitor, arc_header *child, const char *name);
    void (*observer)(arc_visitor *visitor, const uint64_t *slot, const char *name);
    const void **next, **end; /* NULL, so that inline code takes it for a lister that is full */
};

/* Visits every edge of a live object: its spans, then what each traverse hook reports, and last the
 * owner of its type, under this name. An edge in a compound span has the name of the span's field.
 */
#define ARC_OWNER_EDGE "(owner)"
void arc_visit_edges(const arc_header *object, arc_visitor *visitor);

/* The same, but such an edge is named by its path, which lasts only as long as the visit. */
void arc_visit_paths(const arc_header *object, arc_visitor *visitor);

/* The part of those that comes after the spans. */
void arc_visit_beyond_table(const arc_header *object, arc_visitor *visitor);

/* Visits the edges of a value. */
void arc_visit_value(const arc_type *layout, const void *value, arc_visitor *visitor);

#endif
