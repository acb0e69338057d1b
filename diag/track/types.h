/* Debug's copies of descriptors. A leaked object's own may be gone by the time of the report. */
#ifndef ARC_DBG_TYPES_H
#define ARC_DBG_TYPES_H

#include "arc/type/descriptor.h"

#include <arcrt/inline/cxx.h>

typedef struct arc_dbg_type {
    const arc_type *original;
    arc_type image; /* the original's bytes; the data that they point to may be gone */
    const struct arc_dbg_type *base;
    const char *name;
    const arc_field *own_images; /* the bytes of this level's table */
    arc_type
        flat; /* for edges.h: the size and whole table, bases first; names and layouts copied */
    const void *owner;
    void (*describe)(const void *self, char *buffer, size_t size);
    void (*class_name)(const void *self, char *buffer, size_t size);
    size_t (*extra_size)(const void *self);
    bool is_constant; /* the original and all that it names are among the program's constants */
    bool is_class;    /* of C++ */
    bool has_traverse;
    bool has_buffer;
    bool may_release; /* it has a hook that could release a member */
    bool has_targets; /* some field is an ARC_STRONG_OF */
    bool has_history; /* history= names it or a base */
} arc_dbg_type;

/* Fills a zeroed copy, but for its name, this level's own fields, and what follows from those.
 * `fields` has room for the whole table. */
static inline void arc_dbg_start_copy(arc_dbg_type *copy, const arc_type *type,
                                      const arc_dbg_type *base, arc_field *fields) {
    size_t inherited = base ? base->flat.field_count : 0;
    if (base) {
        *copy = *base;
        memcpy(fields, base->flat.fields, inherited * sizeof *fields);
    }
    copy->original = type;
    copy->is_class = type->flags & ARC_IMPL_TYPE_CLASS;
    copy->image = *type;
    copy->base = base;
    copy->flat = (arc_type){
        .size = type->size, .fields = fields, .field_count = inherited + type->field_count};
    copy->owner = arc_type_owner(type);
    copy->describe = type->describe ? type->describe : copy->describe;
    copy->class_name = type->class_name ? type->class_name : copy->class_name;
    copy->extra_size = type->extra_size ? type->extra_size : copy->extra_size;
    copy->has_traverse |= type->traverse != NULL;
    copy->may_release |= type->finalize || type->clear || type->reclaim;
}

/* Faults on a malformed descriptor; NULL for want of memory. The thread must have its state. The
 * result lasts until the thread's next call, and for as long as an object is of that type. */
const arc_dbg_type *arc_dbg_type_of(const arc_type *type);

#endif
