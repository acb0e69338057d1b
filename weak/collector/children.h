/* Listing an object's children for the collector. It needs no names and no order, so the words are
 * put in an array, by arc_visit's inline code too, and then judged in one loop. */
#ifndef WEAK_COLLECTOR_CHILDREN_H
#define WEAK_COLLECTOR_CHILDREN_H

#include "arc/type/edges.h"
#include "weak/attached/map.h"

enum {
    ARC_CHILDREN_ROOM = 64
};

/* A type whose one field embeds a layout of one tagged word, with copies of what that is read by.
 */
typedef struct arc_tagged_type {
    const arc_type *type;
    size_t tag, word; /* their offsets in the object if it embeds one value, or else in a value */
    uint32_t first, more; /* the strong tags are `first`, and that many more */
    bool wide;            /* the tag has 8 bytes */
} arc_tagged_type;

typedef struct arc_children {
    arc_impl_lister lister;
    /* Called for each ephemeron, which is a weak map's pair, from its map and from its key. */
    void (*meet)(struct arc_children *self, const arc_pair *pair, bool from_key);
    arc_tagged_type last; /* that was met, and embeds one value */
    bool shared_too;      /* shared objects may be read */
    bool has_owners;      /* some object's type had one */
    size_t elements;      /* of arrays and buffers that were read */
    size_t outside;       /* the bytes that the objects own and the heap does not count */
    const void *words[ARC_CHILDREN_ROOM]; /* objects, NULL and immediates */
} arc_children;

/* `take` judges the words so far and empties the array. It is called when that is full. */
void arc_children_init(arc_children *self, void (*take)(arc_impl_lister *), bool shared_too);

/* Call this whenever the program has run, since a descriptor's address may have been used again. */
ARC_INLINE void arc_children_forget_type(arc_children *self) {
    self->last = (arc_tagged_type){.type = (const arc_type *)(void *)self}; /* no object's */
}

ARC_INLINE void arc_children_add(arc_children *self, const void *word) {
    if (ARC_UNLIKELY(self->lister.next == self->lister.end))
        self->lister.take(&self->lister);
    *self->lister.next++ = word;
}

ARC_INLINE bool arc_is_strong_tag(const arc_tagged_type *tagged, const char *holder) {
    const char *tag = holder + tagged->tag;
    uint32_t low = (uint32_t)arc_read_integer(tag, 4);
    return low - tagged->first <= tagged->more &&
           (!tagged->wide || arc_read_integer(tag, 8) == (uint64_t)(int32_t)low);
}

void arc_list_own_table(arc_children *self, const arc_header *object);
void arc_list_any(arc_children *self, const arc_header *object);

ARC_INLINE void arc_list_masked(arc_children *self, arc_header *object, uint32_t shape) {
    for (uint32_t mask = shape & ARC_IMPL_MASK; mask; mask &= mask - 1)
        *self->lister.next++ = *arc_impl_masked_slot(object, mask);
}

/* As below, for an object that has no attachments. A weak map is told by its extra_size. */
ARC_INLINE void arc_list_unattached(arc_children *self, arc_header *object, uint32_t shape) {
    if (shape < ARC_IMPL_TABLE) {
        arc_list_masked(self, object, shape);
        return;
    }
    const arc_type *type = object->type;
    if (type == self->last.type) {
        if (arc_is_strong_tag(&self->last, (const char *)object))
            *self->lister.next++ = *(arc_impl_slot *)arc_member(object, self->last.word);
    } else if (ARC_UNLIKELY((uintptr_t)type->base | (uintptr_t)type->owner |
                            (uintptr_t)type->extra_size)) {
        arc_list_any(self, object);
        return;
    } else if (ARC_UNLIKELY(shape != ARC_IMPL_HOOKS)) {
        if (shape & ARC_IMPL_TABLE)
            arc_list_own_table(self, object);
        else
            arc_list_masked(self, object, shape);
        type = object->type;
    }
    if (type->traverse)
        type->traverse(object, (arc_visitor *)(void *)&self->lister);
}

/* Lists a live object's children. The array starts empty, and the caller takes the last of them. */
ARC_INLINE void arc_list_children(arc_children *self, arc_header *object, uint32_t shape) {
    if (ARC_UNLIKELY(shape >= ARC_ATTACHED_SHAPE))
        arc_list_any(self, object);
    else
        arc_list_unattached(self, object, shape);
}

/* The bytes outside the heap that an object owns, itself or through a few of the objects to which
 * it has the only reference. */
size_t arc_weigh(arc_header *object, size_t most_objects);

#endif
