#include "arc/type/flaws.h"

#include "arc/base/fault.h"

/* ---- Limits ---- */

/* Takes the fields of the embedded layout, and of those inside it, from `*room`. */
static ARC_COLD bool layout_fits(const arc_field *field, size_t depth, size_t *room) {
    if (depth == ARC_MAX_LAYOUT_DEPTH || !arc_has_layout(field))
        return false;
    const arc_type *layout = arc_layout_of(field, depth);
    if (!arc_table_fits(layout, *room))
        return false;
    *room -= layout->field_count;
    for (size_t i = 0; i < layout->field_count; i++)
        if (arc_embeds(&layout->fields[i]) && !layout_fits(&layout->fields[i], depth + 1, room))
            return false;
    return true;
}

static ARC_COLD const arc_field *first_misfit(const arc_type *level) {
    for (size_t i = 0; i < level->field_count; i++)
        if (arc_embeds(&level->fields[i]) &&
            !layout_fits(&level->fields[i], 0, &(size_t){ARC_MAX_FIELDS}))
            return &level->fields[i];
    return NULL;
}

bool arc_layouts_fit(const arc_type *level) {
    return !first_misfit(level);
}

void arc_refuse_layouts(const arc_type *level) {
    arc_raise(ARC_FAULT_BAD_TYPE, level,
              "field %s.%s lacks a layout or its table, or has more than %d fields, or layouts "
              "that nest more than %d deep",
              arc_type_name(level), arc_field_name(first_misfit(level)), ARC_MAX_FIELDS,
              ARC_MAX_LAYOUT_DEPTH);
}

/* ---- Entries. A flaw is the end of a sentence, or NULL. ---- */

/* The part of an object or a value that its table may describe. */
typedef struct body {
    size_t start, end;
    bool is_value;
} body;

static bool lies_in(body within, uint64_t offset, size_t size) {
    return offset >= within.start && offset <= within.end && size <= within.end - offset;
}

/* The bytes that are certainly the field's. An array may have no element. */
static size_t extent_of(const arc_field *field) {
    arc_place place = arc_traits_of(field).place;
    return place == ARC_IN_ARRAY    ? 0
           : place == ARC_IN_BUFFER ? sizeof(void *)
                                    : arc_stride_of(field);
}

static bool has_integer(body within, uint64_t offset, uint32_t size) {
    return __builtin_popcount(size) == 1 && size <= 8 && lies_in(within, offset, size);
}

static const char *tag_flaw(body within, const arc_field *field, arc_holding holding) {
    if (holding == ARC_HOLDS_BOXED && (field->length_size < 32 || field->length_size > 63))
        return "needs 32 to 63 address bits";
    if (holding == ARC_HOLDS_TAGGED &&
        (!has_integer(within, arc_tag_offset(field), arc_tag_size(field)) ||
         arc_tag_offset(field) % sizeof(void *) % arc_tag_size(field) ||
         field->offset - arc_tag_offset(field) < arc_tag_size(field) ||
         arc_tag_offset(field) - field->offset < sizeof(void *)))
        return "needs an aligned tag of 1, 2, 4 or 8 bytes in another member";
    arc_tags tags = arc_tags_of(field);
    /* A range that runs backwards wraps round, and so is longer than any true one. */
    bool fits = tags.more <= tags.mask && tags.more <= INT32_MAX;
    if (holding == ARC_HOLDS_BOXED) {
        uint64_t half = tags.mask / 2 + 1; /* adding it makes signed tags start from zero */
        fits = (uint32_t)tags.first + tags.more <= tags.mask ||
               ((int64_t)tags.first < 0 && tags.first + half < half &&
                tags.first + half + tags.more <= tags.mask);
    }
    return fits ? NULL : "has a range of tags that is backwards or too wide";
}

/* Whether two entries for one word test the same tag, and no value of it satisfies both. */
static bool are_exclusive(const arc_field *a, const arc_field *b) {
    if (a->kind != b->kind || !arc_is_compound(a) || arc_embeds(a) ||
        a->length_size != b->length_size)
        return false;
    return !arc_tags_include(arc_tags_of(a), arc_tags_of(b).first) &&
           !arc_tags_include(arc_tags_of(b), arc_tags_of(a).first);
}

static bool overlap(const arc_field *a, const arc_field *b) {
    if (a->offset == b->offset)
        return !are_exclusive(a, b);
    return a->offset - b->offset < extent_of(b) || b->offset - a->offset < extent_of(a);
}

static const char *field_flaw(const arc_type *type, body within, const arc_field *field) {
    if (!arc_kind_is_known(field))
        return "has an unknown kind";
    arc_traits traits = arc_traits_of(field);
    size_t alignment = traits.holding == ARC_HOLDS_OBSERVER ? _Alignof(arc_weak) : sizeof(void *);
    if (field->offset % alignment || !lies_in(within, field->offset, extent_of(field)))
        return within.is_value ? "is misaligned, or lies outside the value"
                               : "is misaligned, or lies outside the object's body";
    if (traits.place != ARC_IN_MEMBER &&
        !has_integer(within, field->length_offset, field->length_size))
        return within.is_value ? "needs a length of 1, 2, 4 or 8 bytes inside the value"
                               : "needs a length of 1, 2, 4 or 8 bytes inside the object's body";
    bool has_tag = traits.holding == ARC_HOLDS_TAGGED || traits.holding == ARC_HOLDS_BOXED;
    const char *flaw = has_tag ? tag_flaw(within, field, traits.holding) : NULL;
    for (size_t i = 0; !flaw && arc_field_at(type, i) != field; i++)
        if (overlap(arc_field_at(type, i), field))
            flaw = "is listed twice";
    return flaw;
}

static const char *layout_flaw(const arc_type *layout) {
    arc_type bare = {.name = layout->name,
                     .size = layout->size,
                     .fields = layout->fields,
                     .field_count = layout->field_count,
                     .arc_impl_home = layout->arc_impl_home,
                     .arc_impl_cell = layout->arc_impl_cell};
    if (memcmp(layout, &bare, sizeof bare) != 0)
        return "has more than a name, a size and a table";
    if (!arc_table_fits(layout, ARC_MAX_FIELDS))
        return "has a field count but no table, or too many fields";
    if (layout->size == 0 || (layout->field_count && layout->size % sizeof(void *)))
        return "has a size that is not a whole number of words";
    return NULL;
}

static void require_sound(const arc_type *type, bool is_value) {
    const char *flaw = is_value ? layout_flaw(type) : NULL;
    if (flaw)
        arc_raise(ARC_FAULT_BAD_TYPE, type, "layout %s %s", arc_type_name(type), flaw);
    if (!arc_layouts_fit(type))
        arc_refuse_layouts(type);
    body within = {is_value ? 0 : sizeof(arc_header), type->size, is_value};
    for (size_t i = 0; i < type->field_count; i++) {
        const arc_field *field = &type->fields[i];
        if (arc_embeds(field))
            require_sound(arc_layout_of(field, 0), true);
        if ((flaw = field_flaw(type, within, field)))
            arc_raise(ARC_FAULT_BAD_TYPE, type, "field %s.%s %s", arc_type_name(type),
                      arc_field_name(field), flaw);
    }
}

void arc_require_sound_table(const arc_type *level) {
    require_sound(level, false);
}

void arc_require_sound_layout(const arc_type *layout) {
    require_sound(layout, true);
}
