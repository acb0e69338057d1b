#include "diag/track/unlisted.h"

#include "arc/os/tools.h"
#include "diag/support/map.h"
#include "diag/track/state.h"

static arc_dbg_map abandoned; /* a member, by the serial number of its target */

/* The table does not say how long an array is, and a slot past its length may keep a stale pointer.
 * So an array is taken to go on until the next member that the table mentions. */
bool arc_dbg_is_unlisted(const arc_type *type, size_t offset) {
    size_t nearest = 0; /* the last member that the table mentions, up to `offset` */
    bool in_array = false;
    const arc_field *field = NULL;
    for (size_t i = 0; (field = arc_field_at(type, i)); i++) {
        arc_place place = arc_traits_of(field).place;
        if (field->offset <= offset && field->offset > nearest) {
            nearest = field->offset;
            in_array = place == ARC_IN_ARRAY;
        }
        if (place != ARC_IN_MEMBER && field->length_offset <= offset &&
            field->length_offset > nearest) {
            nearest = field->length_offset;
            in_array = false;
        }
    }
    return offset >= sizeof(arc_header) && nearest != offset && !in_array;
}

void arc_dbg_each_unlisted(const arc_header *object, const arc_dbg_record *record,
                           void (*action)(const arc_dbg_record *, arc_dbg_member, void *),
                           void *context) {
    const arc_dbg_type *type = arc_dbg_record_type(record);
    bool stores = arc_dbg_has(record, ARC_DBG_STORES_UNLISTED);
    size_t end = stores ? arc_dbg_size(record) : type->flat.size;
    /* Valgrind would report a look at a member that was never set. */
    if (!stores && arc_under_valgrind())
        return;
    for (size_t offset = sizeof(arc_header); offset + sizeof(void *) <= end;
         offset += sizeof(void *)) {
        const arc_dbg_record *target =
            arc_dbg_find_in_heap(*(arc_impl_slot *)arc_member(object, offset));
        if (!target || !arc_dbg_is_unlisted(&type->flat, offset) ||
            arc_dbg_has(target, ARC_DBG_RELEASED_BY_HOOK))
            continue;
        bool stored = stores && arc_dbg_has(target, ARC_DBG_STORED_UNLISTED);
        if (stored || target->serial > record->serial)
            action(target, (arc_dbg_member){type, offset, stored}, context);
    }
}

/* With no memory, the leak is reported without its explanation. */
static void remember(const arc_dbg_record *target, arc_dbg_member member, void *unused) {
    (void)unused;
    arc_dbg_member *kept = arc_dbg_map_get(&abandoned, target->serial);
    if (!kept) {
        kept = arc_dbg_arena_new(&arc_dbg_lasting, 1, sizeof *kept);
        if (!kept || !arc_dbg_map_put(&arc_dbg_lasting, &abandoned, target->serial, kept)) {
            arc_dbg_arena_free(&arc_dbg_lasting, kept);
            return;
        }
    }
    if (!kept->stored)
        *kept = member;
}

void arc_dbg_unlisted_note_gone(const arc_header *object, const arc_dbg_record *record) {
    arc_tools_peek_begin();
    arc_dbg_each_unlisted(object, record, remember, NULL);
    arc_tools_peek_end();
    if (abandoned.count)
        arc_dbg_arena_free(&arc_dbg_lasting, arc_dbg_map_remove(&abandoned, record->serial));
}

const arc_dbg_member *arc_dbg_abandoned_in(const arc_dbg_record *record) {
    return arc_dbg_has(record, ARC_DBG_RELEASED_BY_HOOK)
               ? NULL
               : arc_dbg_map_get(&abandoned, record->serial);
}
