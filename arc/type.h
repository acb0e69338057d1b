/* Reading descriptors: inheritance, shapes, and the edges of an object. */
#ifndef ARC_TYPE_H
#define ARC_TYPE_H

#include "arc/core.h"

#include <stdlib.h>
#include <string.h>

/* What an allocation needs to know about a type and its bases together. */
typedef struct arc_summary {
    uint32_t shape;
    bool shared;
    arc_header *owner;
} arc_summary;

/* Faults if the type is past a limit, or does not fit in `size` bytes. */
arc_summary arc_summarize(const arc_type *type, size_t size);

arc_header *arc_type_owner(const arc_type *type);

/* The most derived level that has a reclaim hook, or NULL. */
const arc_type *arc_reclaiming_level(const arc_type *type);

const arc_field *arc_inherited_field(const arc_type *type, size_t index);

/* Entry `index` of the whole table, bases first, or NULL past its end. */
ARC_INLINE const arc_field *arc_field_at(const arc_type *type, size_t index) {
    if (ARC_UNLIKELY(type->base && (type->base->field_count || type->base->base)))
        return arc_inherited_field(type, index);
    return index < type->field_count ? &type->fields[index] : NULL;
}

ARC_INLINE void *arc_member(const void *object, size_t offset) {
    return (char *)arc_impl_header(object) + offset;
}

ARC_INLINE bool arc_field_is_run(const arc_field *field) {
    return field->kind == ARC_FIELD_STRONG_ARRAY || field->kind == ARC_FIELD_STRONG_BUFFER;
}

ARC_INLINE bool arc_field_observes(const arc_field *field) {
    return field->kind == ARC_FIELD_WEAK || field->kind == ARC_FIELD_UNOWNED;
}

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__ || __SIZEOF_POINTER__ != 8
#error "arcrt needs a 64-bit, little-endian target"
#endif

ARC_INLINE size_t arc_run_length(const void *object, const arc_field *field) {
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

ARC_INLINE void arc_set_run_length(void *object, const arc_field *field, size_t length) {
    memcpy(arc_member(object, field->length_offset), &length, field->length_size);
}

ARC_INLINE void arc_free_buffer(void *object, const arc_field *field) {
    free(arc_impl_take(arc_member(object, field->offset)));
    arc_set_run_length(object, field, 0);
}

/* The strong slots of one field: none for an observer. */
typedef struct arc_slots {
    arc_impl_slot *first;
    size_t count;
} arc_slots;

ARC_INLINE arc_slots arc_slots_of(const void *object, const arc_field *field) {
    arc_impl_slot *member = arc_member(object, field->offset);
    if (!arc_field_is_run(field))
        return (arc_slots){member, !arc_field_observes(field)};
    arc_impl_slot *first = field->kind == ARC_FIELD_STRONG_BUFFER ? *member : member;
    return (arc_slots){first, first ? arc_run_length(object, field) : 0};
}

/* `strong` is given objects only. `observer`, which may be NULL, is given non-empty observers. */
struct arc_visitor {
    void (*strong)(arc_visitor *visitor, arc_header *child, const char *name);
    void (*observer)(arc_visitor *visitor, const uint64_t *slot, const char *name);
};

/* Visits the table, then what each traverse hook reports, then the type's owner. */
void arc_visit_edges(const arc_header *object, arc_visitor *visitor);

#define ARC_OWNER_EDGE "(owner)"

#endif
