/* What Debug does as an object dies, and as a thread or a context ends. */
#include "arc/base/assert.h"
#include "arc/base/fault.h"
#include "arc/base/registry_seam.h"
#include "arc/type/cursor.h"
#include "diag/checks/audit.h"
#include "diag/checks/hooks.h"
#include "diag/checks/misuse.h"
#include "diag/track/history.h"
#include "diag/track/quarantine.h"
#include "diag/track/state.h"
#include "diag/track/unlisted.h"

static ARC_NOINLINE void check_targets_in_values(const arc_header *object, const arc_field *field) {
    arc_path path;
    ARC_EACH_SLOT (cursor, object, field, 1) {
        arc_field entry = *arc_cursor_field(&cursor);
        const arc_header *value = arc_slot_object(arc_cursor_slot(&cursor));
        if (value && arc_target_of(&entry) && arc_dbg_find(value)) {
            entry.name = arc_cursor_path(&cursor, &path);
            arc_dbg_require_target(object, &entry, value);
        }
    }
}

/* Plain assignment is not seen, so typed fields are checked again here. */
static ARC_NOINLINE void check_targets(const arc_header *object) {
    ARC_EACH_SPAN (span, object, object->type) {
        if (arc_embeds(span.field))
            check_targets_in_values(object, span.field);
        if (!span.field->target || span.traits.holding != ARC_HOLDS_STRONG ||
            span.traits.place != ARC_IN_MEMBER)
            continue;
        const void *value = *span.first;
        if (arc_impl_is_object(value) && arc_dbg_find(value))
            arc_dbg_require_target(object, span.field, value);
    }
}

/* Death is about to read as many elements as each array's length says. Storage of the program's own
 * may have more room than the record knows of. */
static ARC_NOINLINE void check_lengths(const arc_header *object, const arc_dbg_record *record) {
    if (arc_dbg_has(record, ARC_DBG_IN_TABLE))
        return;
    ARC_EACH_SPAN (span, object, object->type) {
        size_t stride = span.traits.place == ARC_IN_ARRAY ? arc_stride_of(span.field) : 0;
        size_t room = stride ? (arc_dbg_size(record) - span.field->offset) / stride : SIZE_MAX;
        if (span.count > room)
            arc_raise_about(ARC_FAULT_BAD_ARGUMENT, object,
                            "%s.%s has the length %zu, but the object has room for %zu",
                            arc_name_of(object), arc_field_name(span.field), span.count, room);
    }
}

ARC_INLINE void note_death_site(arc_dbg_record *record) {
    __atomic_store_n(&record->death_site, arc_dbg_entered.death_site, __ATOMIC_RELAXED);
}

static ARC_NOINLINE void die_slowly(arc_header *object) {
    arc_dbg_record *record = arc_dbg_record_of(object);
    ARC_ASSERT(record && record == arc_dbg_find(object));
    if (!arc_dbg_entered.death_site)
        arc_dbg_entered.death_site = arc_dbg_current_site(arc_dbg_settings.stack_depth);
    note_death_site(record);
    uint32_t info = arc_info(object);
    if (arc_info_shape(info) & ARC_IMPL_TABLE)
        check_lengths(object, record);
    if (ARC_UNLIKELY(arc_dbg_has(record, ARC_DBG_HAS_TARGETS)))
        check_targets(object);
    /* So that the fault of an unowned reference can name its target. */
    if (info & ARC_IMPL_OBSERVED)
        arc_dbg_bury((arc_weak_make)(object).bits, record);
    const arc_dbg_open_hook *hook = arc_dbg_entered.plain ? NULL : arc_dbg_hook_here();
    if (hook && hook->audit)
        arc_dbg_audit_note_death(hook, record);
    if (arc_info_shape(info) & ARC_IMPL_HOOKS)
        arc_dbg_audit_dying(object, record);
}

/* The release, or whatever else ends the object, has checked that it is live. */
void arc_debug_dying(arc_header *object) {
    uint32_t info =
        arc_info(object) & (ARC_IMPL_STORAGE | ARC_IMPL_OBSERVED | ARC_IMPL_HOOKS | ARC_IMPL_TABLE);
    if (info == ARC_IMPL_LARGE && arc_dbg_entered.plain && arc_dbg_entered.death_site &&
        !arc_dbg_has(arc_dbg_record_before(object), ARC_DBG_HAS_TARGETS))
        note_death_site(arc_dbg_record_before(object));
    else
        die_slowly(object);
}

void arc_debug_gone(arc_header *object) {
    arc_dbg_record *record = arc_dbg_record_of(object);
    ARC_ASSERT(record && record->serial && record == arc_dbg_find(object));
    arc_dbg_bury(arc_dbg_hide(object), record);
    arc_dbg_unlisted_note_gone(object, record);
    arc_dbg_gate *gate = arc_dbg_enter_gate();
    if (ARC_UNLIKELY(arc_dbg_has(record, ARC_DBG_HAS_HISTORY)))
        arc_dbg_history_bury(object, record);
    arc_dbg_live_remove(gate, object, record);
    if (ARC_LIKELY(record == arc_dbg_record_before(object)))
        __atomic_store_n(&record->thread, ARC_DBG_VACANT, __ATOMIC_RELAXED);
    arc_dbg_leave_gate(gate);
}

void arc_debug_thread_ends(void) {
    if (arc_dbg_self) {
        arc_dbg_hook_check_at_thread_end();
        arc_dbg_audits_discard(&arc_dbg_self->own.audits);
        arc_dbg_retire_thread();
    }
}

void arc_debug_context_ends(arc_context *context) {
    if (context->debug) {
        arc_dbg_audits_discard(&((arc_dbg_context *)context->debug)->audits);
        arc_dbg_retire_context(context);
    }
}
