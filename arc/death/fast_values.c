/* Step 3 of the fast path for embedded values.
 *
 * Reading a layout afresh for each element would be several times slower than a loop written for
 * it. So a run of values is first turned into a *plan*: the list of an element's strong words, each
 * with the test that makes it strong. The common plans have loops of their own.
 *
 * Which of a hash table's slots are in use is random, and a branch on that is often mispredicted.
 * So the strong words of a few elements are *gathered* into a list with no branch, and released
 * from there. */
#include "arc/death/fast.h"

#include "arc/death/free_buffers.h"

#if !ARC_DEBUG && !ARC_COMPACT

enum {
    MOST_PROBES = sizeof(void *) == 8 ? 6 : 4, /* a probe's number fits below a word's address */
    LIST_ROOM = 64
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
    BY_TAG /* in another word, or in the same if that is boxed */
} test;

/* `base` is the offset of the field's holder in the element. */
ARC_INLINE probe probe_for(const arc_field *field, arc_holding holding, size_t base) {
    probe made = {base + field->offset, base + field->offset, {0, 0, 0}, UINTPTR_MAX};
    if (holding < ARC_HOLDS_TAGGED)
        return made;
    unsigned shift = field->length_size % 64;
    if (holding == ARC_HOLDS_BOXED) {
        made.bits = (uintptr_t)(((uint64_t)1 << shift) - 1);
        /* Where a word has 32 bits, the tag is in the second. */
        made.tag_offset += sizeof(uint64_t) - sizeof(void *);
        shift %= 8 * sizeof(void *);
    } else {
        made.tag_offset = base + arc_tag_offset(field) / sizeof(void *) * sizeof(void *);
        shift = arc_tag_offset(field) % sizeof(void *) * 8;
    }
    arc_tags tags = arc_tags_of(field);
    made.tags = (arc_tags){tags.first << shift, tags.more << shift, tags.mask << shift};
    return made;
}

ARC_INLINE bool has_wide_tag(const arc_field *field, arc_holding holding) {
    return sizeof(void *) < 8 && holding == ARC_HOLDS_TAGGED && arc_tag_size(field) == 8;
}

typedef bool adder(plan *self, const arc_type *layout, size_t base, size_t depth);

/* False if the layout has an array, a buffer, an arc_atomic, too many words, or a wider tag. */
ARC_INLINE bool add_fields(plan *self, const arc_type *layout, size_t base, size_t depth,
                           adder *add_inner) {
    for (const arc_field *field = layout->fields, *end = field + layout->field_count; field != end;
         field++) {
        arc_traits traits = arc_traits_of(field);
        if (traits.place != ARC_IN_MEMBER || traits.holding == ARC_HOLDS_ATOMIC)
            return false;
        if (traits.holding == ARC_HOLDS_VALUES) {
            if (!add_inner(self, arc_layout_of(field, depth), base + field->offset, depth + 1))
                return false;
        } else if (traits.holding != ARC_HOLDS_OBSERVER) {
            if (self->count == MOST_PROBES || has_wide_tag(field, traits.holding))
                return false;
            self->probes[self->count++] = probe_for(field, traits.holding, base);
        }
    }
    return true;
}

static ARC_COLD bool add_layout(plan *self, const arc_type *layout, size_t base, size_t depth) {
    return add_fields(self, layout, base, depth, add_layout);
}

ARC_INLINE bool add_layout_inlined(plan *self, const arc_type *layout, size_t base, size_t depth) {
    return add_fields(self, layout, base, depth, add_layout);
}

ARC_INLINE bool is_tagged(const plan *self, size_t number) {
    return self->probes[number].tags.mask != 0;
}

/* Adds the word to the list if it may hold an object, and returns the list's new end. An entry is
 * the word's address plus the number of its probe. */
ARC_INLINE char **gather(char **end, char *element, probe word, size_t number, test how) {
    if (how == NO_WORD)
        return end;
    *end = element + word.offset + number;
    if (how == ALWAYS)
        return end + (*(arc_impl_slot *)(element + word.offset) != NULL);
    /* Masked first: the rest of the word may be padding, which Valgrind knows to be unset. */
    uint64_t tag = (uintptr_t) * (arc_impl_slot *)(element + word.tag_offset) & word.tags.mask;
    return end + arc_tags_include(word.tags, tag);
}

/* Gathers from the elements up to `last`, and returns the list's end. */
typedef char **gatherer(const plan *self, char *element, const char *last, size_t stride,
                        char **end);

#define DEFINE_GATHERER(name, first_test, second_test)                                             \
    static char **name(const plan *self, char *element, const char *last, size_t stride,           \
                       char **end) {                                                               \
        probe first = self->probes[0];                                                             \
        probe second = self->probes[(second_test) != NO_WORD];                                     \
        for (; element != last; element += stride)                                                 \
            end = gather(gather(end, element, first, 0, first_test), element, second, 1,           \
                         second_test);                                                             \
        return end;                                                                                \
    }

DEFINE_GATHERER(gather_plain, ALWAYS, NO_WORD)
DEFINE_GATHERER(gather_tagged, BY_TAG, NO_WORD)
DEFINE_GATHERER(gather_plain_plain, ALWAYS, ALWAYS)
DEFINE_GATHERER(gather_plain_tagged, ALWAYS, BY_TAG)
DEFINE_GATHERER(gather_tagged_tagged, BY_TAG, BY_TAG)

static char **gather_any(const plan *self, char *element, const char *last, size_t stride,
                         char **end) {
    for (; element != last; element += stride)
        for (size_t i = 0; i < self->count; i++)
            end = gather(end, element, self->probes[i], i, BY_TAG);
    return end;
}

ARC_INLINE gatherer *gatherer_for(const plan *self) {
    if (self->count == 1)
        return is_tagged(self, 0) ? gather_tagged : gather_plain;
    if (self->count != 2)
        return gather_any;
    if (is_tagged(self, 0))
        return gather_tagged_tagged;
    return is_tagged(self, 1) ? gather_plain_tagged : gather_plain_plain;
}

ARC_INLINE void release_gathered(const plan *self, char **list, char **end, uintptr_t limit) {
    for (; list != end; list++) {
        /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): set up to `end` */
        size_t number = (uintptr_t)*list % sizeof(void *);
        arc_impl_slot *slot = (arc_impl_slot *)(*list - number);
        uintptr_t word = (uintptr_t)*slot;
        uintptr_t address = word & self->probes[number].bits;
        if (ARC_UNLIKELY(!address) || ARC_UNLIKELY(address % 8))
            continue;
        *slot = (void *)(word - address);
        arc_release_child((arc_header *)address, limit);
    }
}

/* False, having done nothing, if the layout has no plan. Not inlined, so that only the innermost
 * layout keeps a plan on the stack. */
static ARC_NOINLINE bool release_by_plan(char *element, size_t count, const arc_type *layout,
                                         size_t depth, uintptr_t limit) {
    plan made;
    made.count = 0;
    if (!add_fields(&made, layout, 0, depth, add_layout_inlined))
        return false;
    gatherer *gather_from = gatherer_for(&made);
    char *list[LIST_ROOM];
    size_t batch = made.count <= 2 ? LIST_ROOM / 2 : LIST_ROOM / MOST_PROBES;
    for (size_t left = made.count ? count : 0; left > 0; left -= batch) {
        batch = arc_min(batch, left);
        char *last = element + batch * layout->size;
        release_gathered(&made, list, gather_from(&made, element, last, layout->size, list), limit);
        element = last;
    }
    return true;
}

/* Returns whether it met a buffer inside a value. */
static bool release_field(void *holder, const arc_field *field, size_t depth, uintptr_t limit) {
    arc_span span = arc_span_of(holder, field);
    bool has_buffer = depth > 0 && span.traits.place == ARC_IN_BUFFER;
    if (span.traits.holding != ARC_HOLDS_VALUES) {
        for (size_t i = 0; i < span.count; i++) {
            arc_header *child = arc_take_child(arc_slot_at(holder, field, &span.first[i]));
            if (child)
                arc_release_child(child, limit);
        }
        return has_buffer;
    }
    const arc_type *layout = arc_layout_of(field, depth);
    if (depth > 0 && span.count > 1 &&
        release_by_plan((char *)span.first, span.count, layout, depth + 1, limit))
        return has_buffer;
    for (size_t i = 0; i < span.count; i++)
        for (size_t j = 0; j < layout->field_count; j++)
            has_buffer |= release_field(arc_member(span.first, i * layout->size),
                                        &layout->fields[j], depth + 1, limit);
    return has_buffer;
}

void arc_release_spans_from(arc_header *object, size_t index, uintptr_t limit) {
    bool has_inner_buffers = false;
    for (arc_span span; (span = arc_span_at(object, object->type, index)).field; index++) {
        if (span.traits.holding == ARC_HOLDS_VALUES && span.count > 1 &&
            release_by_plan((char *)span.first, span.count, arc_layout_of(span.field, 0), 1, limit))
            continue;
        has_inner_buffers |= release_field(object, span.field, 0, limit);
    }
    if (ARC_UNLIKELY(has_inner_buffers))
        arc_free_buffers(object);
    else
        arc_free_outer_buffers(object);
}

void arc_release_members_from(arc_header *object, size_t index, uintptr_t limit) {
    for (const arc_type *type = object->type; index < type->field_count; index++) {
        arc_slot slot;
        if (!arc_only_slot(object, &type->fields[index], &slot)) {
            arc_release_spans_from(object, index, limit);
            return;
        }
        arc_header *child = arc_take_child(slot);
        if (child)
            arc_release_child(child, limit);
    }
}

#endif
