#include "weak/collector/children.h"

#include "arc/death/stack.h"
#include "arc/heap/buffer.h"
#include "arc/type/buffers.h"
#include "arc/type/cursor.h"

#include <arcrt/inline/cxx.h>
#include <malloc.h>

/* A hook that says more is mistaken, and must not make a sum wrap. */
#define MOST_EXTRA_BYTES ((size_t)1 << (sizeof(size_t) == 8 ? 36 : 28))

void arc_children_init(arc_children *self, void (*take)(arc_impl_lister *), bool shared_too) {
    self->lister = (arc_impl_lister){NULL, take, self->words, self->words + ARC_CHILDREN_ROOM};
    self->meet = NULL;
    arc_children_forget_type(self);
    self->shared_too = shared_too;
    self->has_owners = false;
    self->elements = self->outside = 0;
}

/* One field, which is one slot, of `count` holders that lie `stride` bytes apart. */
ARC_INLINE void list_slots(arc_children *self, const char *holder, size_t count, size_t stride,
                           const arc_field *field) {
    const arc_field copy = *field; /* so that the compiler can take its tests out of the loop */
    for (; count > 0; count--, holder += stride) {
        arc_slot slot = arc_slot_at(holder, &copy, arc_member(holder, copy.offset));
        if (slot.bits)
            arc_children_add(self, arc_slot_word(slot));
    }
}

static size_t bytes_outside_heap(const arc_header *object, void *buffer, size_t used) {
    if (arc_buffer_is_ours(buffer))
        return 0;
    return arc_buffer_freeing_level(object->type) ? used : malloc_usable_size(buffer);
}

/* Any field of one holder, which is inside `depth` layouts. */
static void list_field(arc_children *self, const arc_header *object, const void *holder,
                       const arc_field *field, size_t depth) {
    arc_span span = arc_span_of(holder, field);
    if (span.traits.place == ARC_IN_BUFFER && span.first)
        self->outside += bytes_outside_heap(object, span.first, span.count * arc_stride_of(field));
    self->elements += span.count;
    if (span.traits.holding != ARC_HOLDS_VALUES) {
        if (span.traits.place == ARC_IN_MEMBER)
            list_slots(self, holder, 1, 0, field);
        else if (span.first)
            for (size_t i = 0; i < span.count; i++)
                arc_children_add(self, span.first[i]);
        return;
    }
    const arc_type *layout = arc_layout_of(field, depth);
    for (size_t i = 0; span.count && i < layout->field_count; i++) {
        const arc_field *inner = &layout->fields[i];
        arc_traits traits = arc_traits_of(inner);
        if (traits.place == ARC_IN_MEMBER && traits.holding != ARC_HOLDS_VALUES)
            list_slots(self, (const char *)span.first, span.count, layout->size, inner);
        else
            for (size_t j = 0; j < span.count; j++)
                list_field(self, object, arc_member(span.first, j * layout->size), inner,
                           depth + 1);
    }
}

static ARC_NOINLINE void list_fields(arc_children *self, const arc_header *object,
                                     const arc_type *level) {
    for (size_t i = 0; i < level->field_count; i++) {
        arc_slot slot;
        if (arc_only_slot(object, &level->fields[i], &slot))
            arc_children_add(self, arc_slot_word(slot));
        else
            list_field(self, object, object, &level->fields[i], 0);
    }
}

ARC_INLINE arc_tagged_type tagged_type_of(const arc_type *type, size_t offset) {
    const arc_field *word = type->fields->target->fields;
    uint32_t first = (uint32_t)word->length_offset;
    return (arc_tagged_type){type,
                             offset + arc_tag_offset(word),
                             offset + word->offset,
                             first,
                             (uint32_t)(word->length_offset >> 32) - first,
                             arc_tag_size(word) == 8};
}

static ARC_NOINLINE void list_tagged_run(arc_children *self, const arc_header *object,
                                         const arc_type *level, char *value, size_t count) {
    const size_t stride = level->fields->target->size;
    if (arc_embeds_buffer(level->fields))
        self->outside += bytes_outside_heap(object, value, count * stride);
    self->elements += count;
    const arc_tagged_type tagged = tagged_type_of(level, 0);
    while (count > 0) {
        if (self->lister.next == self->lister.end)
            self->lister.take(&self->lister);
        const void **next = self->lister.next;
        size_t some = arc_min(count, (size_t)(self->lister.end - next));
        for (count -= some; some > 0; some--, value += stride)
            if (arc_is_strong_tag(&tagged, value))
                *next++ = *(arc_impl_slot *)arc_member(value, tagged.word);
        self->lister.next = next;
    }
}

ARC_INLINE void list_table(arc_children *self, const arc_header *object, const arc_type *level,
                           bool remember) {
    arc_tagged_run run;
    if (level->field_count != 1 || !arc_tagged_run_of(object, level->fields, &run)) {
        list_fields(self, object, level);
    } else if (run.value) {
        if (remember && arc_embeds_one(level->fields))
            self->last = tagged_type_of(level, level->fields->offset);
        list_tagged_run(self, object, level, run.value, run.count);
    }
}

void arc_list_own_table(arc_children *self, const arc_header *object) {
    list_table(self, object, object->type, true);
}

/* The candidates may reach only one end of an ephemeron, so it is met from both. */
static void meet_ephemerons(arc_children *self, const arc_header *object) {
    for (const arc_pair *pair = arc_first_pair_of_key(arc_info(object)); pair;
         pair = arc_next_pair_of_key(pair), self->elements++)
        if (arc_impl_is_object(pair->value) && pair->map != pair->key)
            self->meet(self, pair, true);
    if (object->type != &arc_weak_map_type)
        return;
    arc_map_cursor at = {0};
    while (arc_map_advance((const arc_weak_map *)object, &at, false))
        if (at.value_is_object && (!at.shared || self->shared_too))
            self->meet(self, at.pair, false);
    self->elements += at.next;
}

/* The hooks of a C++ class read its containers. Those release their elements half way through a
 * change, so none can be trusted while a destructor is open. What they hold counts as held from
 * outside. */
static bool may_call_hooks_of(const arc_type *type) {
    return !(type->flags & ARC_IMPL_TYPE_CLASS) || !(type->traverse || type->extra_size) ||
           !arc_is_any_hook_open();
}

void arc_list_any(arc_children *self, const arc_header *object) {
    if (self->meet)
        meet_ephemerons(self, object);
    if (object->type == &arc_weak_map_type)
        return;
    const arc_header *owner = arc_type_owner(object->type);
    bool hooks = may_call_hooks_of(object->type);
    bool weighed = !hooks;
    for (const arc_type *level = object->type; level; level = level->base) {
        list_table(self, object, level, false);
        if (level->traverse && hooks)
            level->traverse(object, (arc_visitor *)(void *)&self->lister);
        if (level->extra_size && !weighed)
            self->outside += arc_min(level->extra_size(object), MOST_EXTRA_BYTES);
        weighed |= level->extra_size != NULL;
    }
    self->has_owners |= owner != NULL;
    arc_children_add(self, owner);
}

enum {
    MOST_WEIGHED = 8
};

typedef struct weighing {
    arc_children children;
    arc_header *objects[MOST_WEIGHED];
    size_t count, most;
} weighing;

static void take_owned_children(arc_impl_lister *lister) {
    weighing *self = (weighing *)lister;
    for (const void **word = self->children.words; word < lister->next; word++) {
        arc_header *child = arc_impl_header(*word);
        if (self->count < self->most && arc_impl_is_object(child) && arc_number(child) == 1 &&
            (self->children.shared_too || !arc_shared(child)) && child != self->objects[0] &&
            arc_info_shape(arc_info(child)) & ~ARC_IMPL_OBSERVES &&
            !arc_info_is_dying(arc_info(child)))
            self->objects[self->count++] = child;
    }
    lister->next = self->children.words;
}

size_t arc_weigh(arc_header *object, size_t most_objects) {
    weighing self;
    arc_children_init(&self.children, take_owned_children, arc_shared(object));
    self.objects[0] = object;
    self.count = 1;
    self.most = arc_min(most_objects, MOST_WEIGHED);
    for (size_t i = 0; i < self.count; i++) {
        arc_list_children(&self.children, self.objects[i],
                          arc_info_shape(arc_info(self.objects[i])));
        take_owned_children(&self.children.lister);
    }
    return self.children.outside;
}
