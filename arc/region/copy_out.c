/* Copying a graph out of a region. An *original* is an object of the region that is to be copied.
 *
 * All that can fail comes first, and leaves the originals alone: finding them, and getting blank
 * copies, their buffers and their registry entries. Filling the copies in then cannot fail. */
#include "arc/base/fault.h"
#include "arc/base/registry_seam.h"
#include "arc/heap/buffer.h"
#include "arc/object/count.h"
#include "arc/object/region_marks.h"
#include "arc/region/address_map.h"
#include "arc/region/region.h"
#include "arc/type/buffers.h"
#include "arc/type/cursor.h"

#include <malloc.h>

typedef struct copier {
    arc_buffer_visitor visitor;
    arc_region *region;
    arc_address_map copies;  /* by their originals, in the order found */
    arc_address_map buffers; /* the blocks for the copies, by those of the originals */
    bool failed;             /* for want of memory */
    const arc_header *refused;
    const char *obstacle; /* what that original has */
} copier;

#define EACH_SLOT_OF(cursor, object)                                                               \
    ARC_EACH_SPAN (cursor##_span, object, (object)->type)                                          \
        ARC_EACH_SLOT (cursor, object, cursor##_span.field, 1)

/* Each part is indexed once, for all the copies that are made from its region. */
static bool index_unpaged(arc_region *region) {
    for (const arc_part *part = region->last_indexed ? region->last_indexed->next : region->first;
         part; region->last_indexed = part, part = part->next)
        if (!part->is_page && !arc_address_map_add(&region->unpaged, part->start))
            return false;
    return true;
}

static bool is_inside(copier *self, const arc_header *object) {
    if (arc_storage(object) != ARC_IMPL_REGION)
        return false;
    if (arc_region_uses_page(object->type->size))
        return ((const arc_part *)arc_page_of(object)->holder)->region == self->region;
    self->failed |= !index_unpaged(self->region);
    return arc_address_map_find(&self->region->unpaged, object) != NULL;
}

/* The copy of an original, or NULL for any other object. */
static arc_header *copy_of(const copier *self, const arc_header *object) {
    const arc_address_pair *pair = object ? arc_address_map_find(&self->copies, object) : NULL;
    return pair ? pair->value : NULL;
}

/* ---- What can fail ---- */

static void find_original(copier *self, const arc_header *object) {
    if (object)
        ARC_DEBUG_CALL(touch(object, "arc_region_copy_out"));
    if (object && is_inside(self, object) && !arc_address_map_find(&self->copies, object))
        self->failed |= !arc_address_map_add(&self->copies, object);
}

static void find_buffer(arc_buffer_visitor *visitor, arc_impl_slot *member, size_t used) {
    (void)used;
    copier *self = (copier *)visitor;
    self->failed |= !arc_address_map_add(&self->buffers, *member);
}

/* What keeps an original from being copied, or NULL. */
static const char *copy_obstacle(copier *self, const arc_type *type, bool has_buffer) {
    const arc_header *owner = arc_type_owner(type);
    for (const arc_type *level = type; level; level = level->base)
        if (level->traverse || level->clear)
            return "edges that only its traverse and clear hooks know";
    if (has_buffer && arc_buffer_freeing_level(type))
        return "a buffer that is not from malloc";
    return owner && is_inside(self, owner) ? "a type whose owner is in the region" : NULL;
}

static void find_originals(copier *self, const arc_header *root) {
    self->visitor.before = find_buffer;
    find_original(self, root);
    for (size_t i = 0; i < self->copies.count && !self->failed; i++) {
        const arc_header *original = self->copies.pairs[i].key;
        size_t buffers = self->buffers.count;
        arc_visit_buffers(original, original->type, &self->visitor);
        if ((self->obstacle = copy_obstacle(self, original->type, self->buffers.count > buffers))) {
            self->refused = original;
            self->failed = true;
            return;
        }
        EACH_SLOT_OF (cursor, original)
            find_original(self, arc_slot_object(arc_cursor_slot(&cursor)));
    }
}

/* A buffer keeps all of its room, since a member that the table does not list may count on it. */
static void allocate(copier *self) {
    for (size_t i = 0; i < self->copies.count && !self->failed; i++) {
        arc_address_pair *pair = &self->copies.pairs[i];
        const arc_type *type = arc_impl_header(pair->key)->type;
        self->failed = !(pair->value = arc_try_alloc(type, type->size));
    }
    for (size_t i = 0; i < self->buffers.count && !self->failed; i++) {
        arc_address_pair *pair = &self->buffers.pairs[i];
        bool ours = arc_buffer_is_ours(pair->key);
        size_t size =
            ours ? arc_buffer_size(pair->key) : malloc_usable_size(arc_member(pair->key, 0));
        self->failed = !(pair->value = ours ? arc_buffer_alloc(size) : malloc(arc_max(size, 1)));
        if (pair->value)
            memcpy(pair->value, pair->key, size);
    }
}

/* The copy of what a slot observes, if it is an observer of an original. */
static arc_header *copy_observed_by(const copier *self, arc_slot slot) {
    if (slot.holding != ARC_HOLDS_OBSERVER)
        return NULL;
    return copy_of(self, arc_impl_private_target((const uint64_t *)slot.word));
}

static void register_observed(copier *self) {
    for (size_t i = 0; i < self->copies.count && !self->failed; i++) {
        const arc_header *original = self->copies.pairs[i].key;
        EACH_SLOT_OF (cursor, original) {
            arc_header *target = copy_observed_by(self, arc_cursor_slot(&cursor));
            self->failed |= target && !arc_registry_try_observe(target);
        }
    }
}

/* ---- What cannot ---- */

static void swap_buffer(arc_buffer_visitor *visitor, arc_impl_slot *member, size_t used) {
    (void)used;
    *member = arc_address_map_find(&((copier *)visitor)->buffers, *member)->value;
}

static void redirect(const copier *self, arc_slot slot) {
    arc_header *observed = copy_observed_by(self, slot);
    if (observed)
        *(uint64_t *)slot.word = arc_registry_try_observe(observed);
    arc_header *child = arc_slot_object(slot);
    if (!child)
        return;
    arc_header *copy = copy_of(self, child);
    if (copy)
        arc_slot_set(slot, copy);
    arc_hold(copy ? copy : child, ARC_BY_SLOT);
}

static void fill(copier *self) {
    self->visitor.before = swap_buffer;
    for (size_t i = 0; i < self->copies.count; i++) {
        const arc_header *original = self->copies.pairs[i].key;
        arc_header *copy = self->copies.pairs[i].value;
        memcpy(copy + 1, original + 1, copy->type->size - sizeof *copy);
        if (self->buffers.count)
            arc_visit_buffers(copy, copy->type, &self->visitor);
        EACH_SLOT_OF (cursor, copy)
            redirect(self, arc_cursor_slot(&cursor));
    }
}

/* Gives up the references that allocation returned, all but the root's if the copy was made. */
static void finish_copying(copier *self) {
    for (size_t i = !self->failed; i < self->copies.count; i++)
        (arc_release)(self->copies.pairs[i].value);
    for (size_t i = 0; self->failed && i < self->buffers.count; i++)
        arc_free_field_block(self->buffers.pairs[i].value);
    arc_address_map_free(&self->copies);
    arc_address_map_free(&self->buffers);
}

void *(arc_region_copy_out)(arc_region *region, const void *object) {
    ARC_ENTRY();
    arc_region_require_open(region, "arc_region_copy_out");
    if (!arc_impl_is_object(object))
        return arc_impl_header(object);
    copier self = {.region = region};
    find_originals(&self, object);
    allocate(&self);
    register_observed(&self);
    if (!self.failed)
        fill(&self);
    arc_header *copy = copy_of(&self, object);
    finish_copying(&self);
    if (self.refused)
        arc_raise_about(ARC_FAULT_BAD_TYPE, self.refused,
                        "a %s has %s, so it cannot be copied out of a region",
                        arc_name_of(self.refused), self.obstacle);
    if (self.failed)
        arc_raise(ARC_FAULT_OUT_OF_MEMORY, arc_type_of(object),
                  "out of memory while copying a %s out of a region", arc_name_of(object));
    return copy ? copy : (arc_retain)(object);
}
