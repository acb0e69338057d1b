#include "diag/track/unlisted.h"

#include "arc/os/tools.h"
#include "arc/type/buffers.h"
#include "diag/support/map.h"
#include "diag/track/state.h"

/* A slot further than this past a pointer is not taken to be in a buffer that starts there. */
#define LARGEST_BUFFER ((uintptr_t)1 << 26)

enum {
    SMALL_OBJECT = 48
};

/* On the record of the member's target. A note may outlast its target, if that died as the note was
 * being made. The serial numbers are cut to their low halves. */
typedef struct note {
    arc_dbg_member member;
    uint64_t hidden_holder; /* the member's object, if that was alive when the note was made */
    uint32_t holder_serial;
    uint32_t target_serial;
} note;

_Static_assert(sizeof(note) <= ARC_DBG_NOTE_SIZE, "it is kept as a note");

static bool any_notes; /* atomic */

/* Whether the word at this offset is a member of the struct that no field accounts for.
 *
 * The table does not say how long an array is, and a slot past its length may keep a stale pointer.
 * So an array is taken to go on until the next member that the table mentions. */
static bool table_lacks(const arc_type *type, size_t offset) {
    ptrdiff_t nearest = -1; /* the last member that the table mentions, up to `offset` */
    bool in_array = false;
    const arc_field *field = NULL;
    for (size_t i = 0; (field = arc_field_at(type, i)); i++) {
        arc_place place = arc_traits_of(field).place;
        if (place == ARC_IN_MEMBER && offset - field->offset < arc_stride_of(field))
            return arc_embeds(field) &&
                   table_lacks(arc_layout_of(field, 0), offset - field->offset);
        if (field->offset <= offset && (ptrdiff_t)field->offset > nearest) {
            nearest = (ptrdiff_t)field->offset;
            in_array = place == ARC_IN_ARRAY;
        }
        if (place != ARC_IN_MEMBER && field->length_offset <= offset &&
            (ptrdiff_t)field->length_offset > nearest) {
            nearest = (ptrdiff_t)field->length_offset;
            in_array = false;
        }
    }
    return nearest != (ptrdiff_t)offset && !in_array;
}

static bool is_unlisted(const arc_type *type, size_t offset) {
    return offset >= sizeof(arc_header) && offset <= UINT32_MAX && table_lacks(type, offset);
}

/* Where the search for an object's unlisted members ends. */
ARC_INLINE size_t search_end(const arc_dbg_record *record) {
    if (ARC_UNLIKELY(arc_dbg_has(record, ARC_DBG_STORES_UNLISTED)))
        return arc_dbg_size(record);
    /* Valgrind would report a look at a member that was never set. */
    return arc_under_valgrind() ? 0 : arc_dbg_record_type(record)->flat.size;
}

void arc_dbg_each_unlisted(const arc_header *object, const arc_dbg_record *record,
                           void (*action)(const arc_dbg_record *, arc_dbg_member, void *),
                           void *context) {
    const arc_dbg_type *type = arc_dbg_record_type(record);
    bool stores = arc_dbg_has(record, ARC_DBG_STORES_UNLISTED);
    for (size_t offset = sizeof(arc_header), end = search_end(record);
         offset + sizeof(void *) <= end; offset += sizeof(void *)) {
        const arc_dbg_record *target =
            arc_dbg_find_in_heap(*(arc_impl_slot *)arc_member(object, offset));
        if (!target || !is_unlisted(&type->flat, offset) ||
            arc_dbg_has(target, ARC_DBG_RELEASED_BY_HOOK))
            continue;
        bool stored = stores && arc_dbg_has(target, ARC_DBG_STORED_UNLISTED);
        if (stored || target->serial > record->serial)
            action(target, (arc_dbg_member){record->site, (uint32_t)offset, stored}, context);
    }
}

static const note *note_on(const arc_dbg_record *target) {
    const note *kept = arc_dbg_note_find(target, ARC_DBG_MEMBER_NOTE);
    return kept && kept->target_serial == (uint32_t)target->serial ? kept : NULL;
}

/* `target` is not followed. */
ARC_INLINE void drop_note(const arc_dbg_record *target) {
    if (target && ARC_UNLIKELY(__atomic_load_n(&any_notes, __ATOMIC_RELAXED)))
        arc_dbg_note_remove(target, ARC_DBG_MEMBER_NOTE);
}

/* With no memory, the leak is reported without its explanation. */
static void keep_note(const arc_dbg_record *target, note made) {
    const note *kept = note_on(target);
    if (kept && kept->member.stored)
        return;
    if (!__atomic_load_n(&any_notes, __ATOMIC_RELAXED))
        __atomic_store_n(&any_notes, true, __ATOMIC_RELAXED);
    drop_note(target);
    made.target_serial = (uint32_t)target->serial;
    arc_dbg_note_add(target, ARC_DBG_MEMBER_NOTE, &made, sizeof made);
}

/* The note has the object's serial number, and stays until the slot is given another. */
void arc_dbg_note_given_reference(const void *slot, const arc_dbg_record *value) {
    uint64_t serial = value->serial;
    arc_atomic_u64 *noted = arc_dbg_note_find(slot, ARC_DBG_GIVEN_NOTE);
    if (noted)
        __atomic_store_n(noted, serial, __ATOMIC_RELAXED);
    else
        arc_dbg_note_add(slot, ARC_DBG_GIVEN_NOTE, &serial, sizeof serial);
}

bool arc_dbg_was_given_reference(const void *slot, const arc_header *target) {
    const arc_atomic_u64 *noted = arc_dbg_note_find(slot, ARC_DBG_GIVEN_NOTE);
    return noted && *noted == arc_dbg_find(target)->serial;
}

/* A new slot lies just past its span. Any slot may be in the buffer of an embedded value. */
static bool is_in_a_span(const arc_header *holder, const arc_impl_slot *slot) {
    ARC_EACH_SPAN (span, holder, holder->type)
        if ((span.traits.place != ARC_IN_MEMBER &&
             ((uintptr_t)slot - (uintptr_t)span.first) / arc_stride_of(span.field) <= span.count) ||
            (arc_embeds(span.field) && arc_layout_has_buffer(arc_layout_of(span.field, 0))))
            return true;
    return false;
}

static bool has_traverse(const arc_type *type) {
    for (const arc_type *level = type; level; level = level->base)
        if (level->traverse)
            return true;
    return false;
}

/* The offset of the member that points closest below a slot outside the object, or 0. */
static size_t buffer_member(const arc_header *holder, const void *slot) {
    size_t found = 0;
    uintptr_t least = LARGEST_BUFFER;
    for (size_t at = sizeof(arc_header); at + sizeof(void *) <= holder->type->size;
         at += sizeof(void *)) {
        const void *start = *(arc_impl_slot *)arc_member(holder, at);
        uintptr_t distance = (uintptr_t)slot - (uintptr_t)start;
        if (distance < least && !arc_dbg_find_in_heap(start)) {
            least = distance;
            found = at;
        }
    }
    return found;
}

/* An unlisted buffer has no known length and cannot be searched later, so its stores are noted. */
static ARC_NOINLINE void note_store_in_buffer(const arc_header *holder,
                                              const arc_dbg_record *record,
                                              const arc_impl_slot *slot,
                                              const arc_dbg_record *value) {
    if (arc_under_valgrind())
        return;
    arc_tools_peek_begin();
    size_t offset = is_in_a_span(holder, slot) ? 0 : buffer_member(holder, slot);
    arc_tools_peek_end();
    if (!is_unlisted(holder->type, offset))
        return;
    if (value)
        arc_dbg_note_given_reference(slot, value);
    arc_tools_peek_begin();
    drop_note(arc_dbg_find_in_heap(*slot));
    if (value)
        keep_note(value, (note){.member = {record->site, (uint32_t)offset, true},
                                .hidden_holder = arc_dbg_hide(holder),
                                .holder_serial = (uint32_t)record->serial});
    arc_tools_peek_end();
}

void arc_dbg_unlisted_note_store(const arc_header *holder, arc_dbg_record *record, const void *slot,
                                 arc_dbg_record *value) {
    size_t offset = (uintptr_t)slot - (uintptr_t)holder;
    if (offset >= arc_dbg_size(record)) {
        if (!has_traverse(holder->type))
            note_store_in_buffer(holder, record, slot, value);
    } else if (value && is_unlisted(holder->type, offset)) {
        arc_dbg_set_flag(record, ARC_DBG_STORES_UNLISTED, true);
        arc_dbg_set_flag(value, ARC_DBG_STORED_UNLISTED, true);
        arc_dbg_note_given_reference(slot, value);
    }
}

static void remember(const arc_dbg_record *target, arc_dbg_member member, void *unused) {
    (void)unused;
    keep_note(target, (note){.member = member});
}

static ARC_NOINLINE void note_members(const arc_header *object, const arc_dbg_record *record) {
    arc_dbg_peek_begin();
    arc_dbg_each_unlisted(object, record, remember, NULL);
    arc_dbg_peek_end();
    drop_note(record);
}

/* Nearly every death ends with the quick test here. For a small object, it is quicker to read all
 * of the words than to look up how many belong to the struct. */
void arc_dbg_unlisted_note_gone(const arc_header *object, const arc_dbg_record *record) {
    bool suspect = arc_dbg_is_watched || arc_dbg_has(record, ARC_DBG_STORES_UNLISTED);
    size_t size = arc_dbg_size(record);
    size_t end = size <= SMALL_OBJECT ? size : arc_dbg_record_type(record)->flat.size;
    for (size_t i = sizeof(arc_header) / sizeof(void *); !suspect && i < end / sizeof(void *);
         i++) {
        const void *word = ((const arc_impl_slot *)object)[i];
        suspect = word && (uintptr_t)word % ARC_IMPL_GRAIN == 0 && arc_dbg_is_marked(word);
    }
    if (ARC_UNLIKELY(suspect))
        note_members(object, record);
    else
        drop_note(record);
}

const arc_dbg_member *arc_dbg_noted_member(const arc_dbg_record *target) {
    const note *kept = note_on(target);
    if (!kept || arc_dbg_has(target, ARC_DBG_RELEASED_BY_HOOK))
        return NULL;
    const arc_dbg_record *holder =
        kept->hidden_holder ? arc_dbg_find(arc_dbg_unhide(kept->hidden_holder)) : NULL;
    bool holder_lives = holder && (uint32_t)holder->serial == kept->holder_serial;
    return holder_lives && arc_dbg_record_type(holder)->may_release ? NULL : &kept->member;
}

/* Members' notes change during a pause too, so by now the data may be another note's. */
static void visit_note(void *target, void *data, void *action) {
    (void)target;
    uint32_t site = __atomic_load_n(&((const note *)data)->member.site, __ATOMIC_RELAXED);
    if (arc_dbg_is_site(site))
        (*(void (**)(uint32_t))action)(site);
}

void arc_dbg_each_noted_site(void (*action)(uint32_t)) {
    if (__atomic_load_n(&any_notes, __ATOMIC_RELAXED))
        arc_dbg_each_note(ARC_DBG_MEMBER_NOTE, visit_note, &action);
}
