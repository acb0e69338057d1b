/* Listing an object's children for the collector. It needs no names and no order, so the words are
 * put in an array, by arc_visit's inline code too, and then judged in one loop. */
#ifndef WEAK_COLLECTOR_CHILDREN_H
#define WEAK_COLLECTOR_CHILDREN_H

#include "arc/type/edges.h"
#include "weak/attached/map.h"

enum {
    ARC_CHILDREN_ROOM = 64
};

typedef struct arc_children {
    arc_impl_lister lister;
    /* Called for each ephemeron, which is a weak map's pair, from its map and from its key. */
    void (*meet)(struct arc_children *self, const arc_pair *pair, bool from_key);
    bool shared_too; /* shared objects may be read */
    bool has_owners; /* some object's type had one */
    size_t elements; /* of arrays and buffers that were read */
    size_t outside;  /* the bytes that the objects own and the heap does not count */
    const void *words[ARC_CHILDREN_ROOM]; /* objects, NULL and immediates */
} arc_children;

/* `take` judges the words so far and empties the array. It is called when that is full. */
void arc_children_init(arc_children *self, void (*take)(arc_impl_lister *), bool shared_too);

ARC_INLINE void arc_children_add(arc_children *self, const void *word) {
    if (ARC_UNLIKELY(self->lister.next == self->lister.end))
        self->lister.take(&self->lister);
    *self->lister.next++ = word;
}

void arc_list_table(arc_children *self, const arc_header *object, const arc_type *level);
void arc_list_any(arc_children *self, const arc_header *object);

/* Lists a live object's children. The array starts empty, and the caller takes the last of them. */
ARC_INLINE void arc_list_children(arc_children *self, arc_header *object, uint32_t shape) {
    const arc_type *type = object->type;
    if (shape >= ARC_IMPL_TABLE &&
        ARC_UNLIKELY(shape >= ARC_ATTACHED_SHAPE || type == &arc_weak_map_type ||
                     (uintptr_t)type->base | (uintptr_t)type->owner |
                         (uintptr_t)type->extra_size)) {
        arc_list_any(self, object);
        return;
    }
    for (uint32_t mask = shape & ARC_IMPL_MASK; mask; mask &= mask - 1)
        *self->lister.next++ = *arc_impl_masked_slot(object, mask);
    if (shape & ARC_IMPL_TABLE)
        arc_list_table(self, object, type);
    if (shape & ARC_IMPL_HOOKS && type->traverse)
        type->traverse(object, (arc_visitor *)(void *)&self->lister);
}

/* The bytes outside the heap that an object owns, itself or through a few of the objects to which
 * it has the only reference. */
size_t arc_weigh(arc_header *object, size_t most_objects);

#endif
