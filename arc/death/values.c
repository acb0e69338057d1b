/* Reading a layout afresh for each element would be several times slower than a loop written for
 * it. So a run of values is first turned into a *plan*: the list of an element's strong words, each
 * with the test that makes it strong. The common plans have loops of their own. */
#include "arc/death/values.h"

#include "arc/death/death.h"
#include "arc/heap/heap.h"
#include "arc/object/cursor.h"

enum {
    MOST_PROBES = 6
};

/* One word of an element. Its `bits` are strong if the word at `tag_offset` is among `tags`, which
 * are shifted to where the tag lies in that word. Zero `tags` include everything. */
typedef struct probe {
    size_t offset, tag_offset;
    arc_tags tags;
    uintptr_t bits;
} probe;

typedef struct plan {
    size_t count;
    probe probes[MOST_PROBES];
} plan;

typedef enum test {
    NO_WORD,
    ALWAYS,
    BY_TAG, /* in another word */
    BY_BOX,
    ANY_TEST
} test;

/* `base` is the offset of the field's holder in the element. */
ARC_INLINE probe probe_for(const arc_field *field, arc_holding holding, size_t base) {
    probe made = {base + field->offset, base + field->offset, {0, 0, 0}, UINTPTR_MAX};
    if (holding < ARC_HOLDS_TAGGED)
        return made;
    unsigned shift = field->length_size % 64;
    if (holding == ARC_HOLDS_BOXED) {
        made.bits = ((uintptr_t)1 << shift) - 1;
    } else {
        made.tag_offset = base + field->length_offset / 8 * 8;
        shift = field->length_offset % 8 * 8;
    }
    arc_tags tags = arc_tags_of(field);
    made.tags = (arc_tags){tags.first << shift, tags.more << shift, tags.mask << shift};
    return made;
}

/* False if the layout has an array, a buffer or too many words. */
static bool add_layout(plan *self, const arc_type *layout, size_t base, size_t depth) {
    for (const arc_field *field = layout->fields, *end = field + layout->field_count; field != end;
         field++) {
        arc_traits traits = arc_traits_of(field);
        if (traits.place != ARC_IN_MEMBER)
            return false;
        if (traits.holding == ARC_HOLDS_VALUES) {
            if (!add_layout(self, arc_layout_of(field, depth), base + field->offset, depth + 1))
                return false;
        } else if (traits.holding != ARC_HOLDS_OBSERVER) {
            if (self->count == MOST_PROBES)
                return false;
            self->probes[self->count++] = probe_for(field, traits.holding, base);
        }
    }
    return true;
}

ARC_INLINE test test_of(const probe *word) {
    return !word->tags.mask ? ALWAYS : word->bits == UINTPTR_MAX ? BY_TAG : BY_BOX;
}

ARC_INLINE void release(arc_header *child, unsigned room) {
    uint32_t count = arc_impl_count(child);
    if (arc_impl_in_range(count, 2))
        child->count = count - 1;
    else if (count == 1 && !(child->info & ~(ARC_IMPL_OBSERVES | ARC_IMPL_LONGER)))
        arc_block_give(child);
    else
        arc_release_child(child, room);
}

ARC_INLINE void release_word(char *element, probe word, test how, unsigned room) {
    if (how == NO_WORD)
        return;
    arc_impl_slot *slot = arc_member(element, word.offset);
    if (how != ALWAYS) {
        /* Masked first: the rest of the word may be padding, which Valgrind knows to be unset. */
        arc_impl_slot *tag = how == BY_BOX ? slot : arc_member(element, word.tag_offset);
        if (!arc_tags_include(word.tags, (uintptr_t)*tag & word.tags.mask))
            return;
    }
    uintptr_t bits = how >= BY_BOX ? word.bits : UINTPTR_MAX;
    arc_header *child = (arc_header *)((uintptr_t)*slot & bits);
    if (!arc_impl_is_object(child))
        return;
    *slot = (void *)((uintptr_t)*slot & ~bits);
    release(child, room);
}

typedef void loop(const plan *self, char *element, const char *end, size_t stride, unsigned room);

#define DEFINE_LOOP(name, first_test, second_test)                                                 \
    static void name(const plan *self, char *element, const char *end, size_t stride,              \
                     unsigned room) {                                                              \
        probe first = self->probes[0];                                                             \
        probe second = self->probes[(second_test) != NO_WORD];                                     \
        for (; element != end; element += stride) {                                                \
            release_word(element, first, first_test, room);                                        \
            release_word(element, second, second_test, room);                                      \
        }                                                                                          \
    }

DEFINE_LOOP(release_strong, ALWAYS, NO_WORD)
DEFINE_LOOP(release_tagged, BY_TAG, NO_WORD)
DEFINE_LOOP(release_boxed, BY_BOX, NO_WORD)
DEFINE_LOOP(release_strong_strong, ALWAYS, ALWAYS)
DEFINE_LOOP(release_strong_tagged, ALWAYS, BY_TAG)
DEFINE_LOOP(release_strong_boxed, ALWAYS, BY_BOX)
DEFINE_LOOP(release_tagged_tagged, BY_TAG, BY_TAG)
DEFINE_LOOP(release_boxed_boxed, BY_BOX, BY_BOX)

static void release_any(const plan *self, char *element, const char *end, size_t stride,
                        unsigned room) {
    for (; element != end; element += stride)
        for (size_t i = 0; i < self->count; i++)
            release_word(element, self->probes[i], ANY_TEST, room);
}

ARC_INLINE loop *loop_for(const plan *self) {
    static loop *const loops[ANY_TEST][ANY_TEST] = {
        [ALWAYS] = {release_strong, release_strong_strong, release_strong_tagged,
                    release_strong_boxed},
        [BY_TAG] = {release_tagged, release_any, release_tagged_tagged, release_any},
        [BY_BOX] = {release_boxed, release_any, release_any, release_boxed_boxed}};
    if (self->count != 1 && self->count != 2)
        return release_any;
    return loops[test_of(&self->probes[0])][self->count == 2 ? test_of(&self->probes[1]) : NO_WORD];
}

/* False, having done nothing, if the layout has no plan. Not inlined, so that only the innermost
 * layout keeps a plan on the stack. */
static ARC_NOINLINE bool release_by_plan(arc_span span, const arc_type *layout, size_t depth,
                                         unsigned room) {
    plan made;
    made.count = 0;
    if (!add_layout(&made, layout, 0, depth))
        return false;
    char *first = (char *)span.first;
    loop_for (&made)(&made, first, first + span.count * layout->size, layout->size, room);
    return true;
}

/* Returns whether it met a buffer. Each layout uses up a level of `room`, which
 * bounds the stack that a death takes. */
static bool release_field(void *holder, const arc_field *field, size_t depth, unsigned room) {
    arc_span span = arc_span_of(holder, field);
    bool has_buffer = span.traits.place == ARC_IN_BUFFER;
    if (span.traits.holding != ARC_HOLDS_VALUES) {
        for (size_t i = 0; i < span.count; i++) {
            arc_header *child = arc_slot_take(arc_slot_at(holder, field, &span.first[i]));
            if (child)
                release(child, room);
        }
        return has_buffer;
    }
    const arc_type *layout = arc_layout_of(field, depth);
    if (span.count > 1 && release_by_plan(span, layout, depth + 1, room - (room > 0)))
        return has_buffer;
    for (size_t i = 0; i < span.count; i++)
        for (size_t j = 0; j < layout->field_count; j++)
            has_buffer |= release_field(arc_member(span.first, i * layout->size),
                                        &layout->fields[j], depth + 1, room - (room > 0));
    return has_buffer;
}

bool arc_release_values(arc_header *object, const arc_field *field, unsigned room) {
    return release_field(object, field, 0, room);
}
