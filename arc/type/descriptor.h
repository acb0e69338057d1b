/* Reading descriptors. A *level* is a type or one of its bases. A *shape* is what an object's info
 * says of its type (see arcrt/inline/layout.h), so that most deaths need no descriptor. */
#ifndef ARC_TYPE_DESCRIPTOR_H
#define ARC_TYPE_DESCRIPTOR_H

#include "arc/base/core.h"

#include <stdlib.h>
#include <string.h>

/* What an allocation needs to know about a type and its bases together. */
typedef struct arc_summary {
    uint32_t shape;
    uint32_t shared; /* 0 or ARC_TYPE_SHARED */
    arc_header *owner;
} arc_summary;

ARC_INLINE bool arc_table_fits(const arc_type *level, size_t room) {
    return level->field_count <= room && (level->fields || !level->field_count);
}

ARC_INLINE arc_summary arc_add_level(arc_summary summary, const arc_type *level) {
    for (size_t i = 0; i < level->field_count; i++)
        summary.shape = arc_impl_add_field(summary.shape, &level->fields[i]);
    summary.shape |= arc_impl_has_hooks(level) ? ARC_IMPL_HOOKS : 0;
    summary.shared |= level->flags & ARC_TYPE_SHARED;
    summary.owner = level->owner ? level->owner : summary.owner;
    return summary;
}

arc_summary arc_summarize_any(const arc_type *type, size_t size);

/* Faults if the type is past a limit, or does not fit in `size` bytes. */
ARC_INLINE arc_summary arc_summarize(const arc_type *type, size_t size) {
    if (ARC_LIKELY(!type->base && type->size >= sizeof(arc_header) && size >= type->size &&
                   arc_table_fits(type, ARC_MAX_FIELDS)))
        return arc_add_level((arc_summary){0}, type);
    return arc_summarize_any(type, size);
}

ARC_INLINE arc_header *arc_type_owner(const arc_type *type) {
    while (!type->owner && type->base)
        type = type->base;
    return type->owner;
}

/* The most derived level that has a reclaim hook, or NULL. */
ARC_INLINE const arc_type *arc_reclaiming_level(const arc_type *type) {
    while (type && !type->reclaim)
        type = type->base;
    return type;
}

const arc_field *arc_inherited_field(const arc_type *type, size_t index);

ARC_INLINE bool arc_may_inherit_fields(const arc_type *type) {
    return type->base && (type->base->field_count || type->base->base);
}

/* Entry `index` of the whole table, bases first, or NULL past its end. */
ARC_INLINE const arc_field *arc_field_at(const arc_type *type, size_t index) {
    if (ARC_UNLIKELY(arc_may_inherit_fields(type)))
        return arc_inherited_field(type, index);
    return index < type->field_count ? &type->fields[index] : NULL;
}

ARC_INLINE const char *arc_field_name(const arc_field *field) {
    return field->name ? field->name : "(unnamed)";
}

ARC_INLINE void *arc_member(const void *object, size_t offset) {
    return (void *)((uintptr_t)object + offset);
}

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__ ||                                                   \
    (__SIZEOF_POINTER__ != 8 && __SIZEOF_POINTER__ != 4)
#error "arcrt needs a little-endian target with 32-bit or 64-bit pointers"
#endif

#endif
