#ifndef ARC_PUBLISH_H
#define ARC_PUBLISH_H

#include "arc/base/core.h"

/* Keeps the invariant for a new edge from `owner`, which may be NULL, to the object `value`. */
ARC_INLINE void arc_publish_into(const arc_header *owner, const void *value) {
    if ((!owner || arc_shared(owner)) && !arc_shared(value))
        arc_publish(value);
}

/* Publishes all that a value reaches, or for want of memory, none of it, and returns false. */
bool arc_try_publish_value(const arc_type *layout, const void *value);

/* The same for an object, NULL or an immediate. */
bool arc_try_publish(const void *object);

#endif
