/* What Debug does as an object is retained, released and stored. */
#include "diag/checks/audit.h"
#include "diag/checks/hooks.h"
#include "diag/checks/misuse.h"
#include "diag/run/births.h"
#include "diag/track/history.h"
#include "diag/track/state.h"
#include "diag/track/unlisted.h"

/* Release writes nothing near an immortal, whose page a forked child goes on sharing. */
ARC_INLINE arc_dbg_record *unless_immortal(const arc_header *object, arc_dbg_record *record) {
    return record && ARC_LIKELY(arc_number(object) < ARC_IMPL_BAND) ? record : NULL;
}

/* Racing threads may lose an increment, but the version still changes, which is all that counts. */
ARC_INLINE void note_change(arc_dbg_record *record) {
    uint16_t version = __atomic_load_n(&record->version, __ATOMIC_RELAXED);
    __atomic_store_n(&record->version, (uint16_t)(version + 1), __ATOMIC_RELAXED);
}

/* The flag matters only to an object that outlives the release, and setting it is an atomic step.
 */
ARC_INLINE void note_release_by_hook(const arc_header *object, arc_dbg_record *record) {
    if (arc_number(object) > 1)
        arc_dbg_set_flag(record, ARC_DBG_RELEASED_BY_HOOK, true);
}

static ARC_NOINLINE void count_slowly(const arc_header *object, int change, arc_holder holder) {
    arc_dbg_record *record = arc_dbg_require_live(object, change > 0 ? "retain" : "release");
    const arc_dbg_open_hook *hook = arc_dbg_hook_here();
    if (unless_immortal(object, record)) {
        note_change(record);
        if (ARC_UNLIKELY(arc_dbg_settings.stats))
            arc_debug_count_event(arc_shared(object) ? ARC_EVENT_ATOMIC_COUNT
                                                     : ARC_EVENT_PRIVATE_COUNT);
        if (ARC_UNLIKELY(arc_dbg_has(record, ARC_DBG_HAS_HISTORY)) && !arc_dbg_entered.unrecorded)
            arc_dbg_history_note(record, change, holder);
        if (hook && change < 0 && holder == ARC_BY_CALLER)
            note_release_by_hook(object, record);
    }
    if (record && hook && hook->audit)
        arc_dbg_audit_note_count(hook, object, record, change, holder);
}

void arc_debug_counting(arc_header *object, int change, arc_holder holder) {
    if (ARC_UNLIKELY(!arc_dbg_entered.plain || !arc_dbg_is_usable(object) ||
                     arc_dbg_has(arc_dbg_record_before(object), ARC_DBG_HAS_HISTORY)))
        count_slowly(object, change, holder);
    else if (ARC_LIKELY(arc_number(object) < ARC_IMPL_BAND))
        note_change(arc_dbg_record_before(object));
}

static ARC_NOINLINE void require_target(const arc_header *owner, const void *slot,
                                        const arc_header *value) {
    const arc_field *field = NULL;
    for (size_t index = 0; (field = arc_field_at(owner->type, index)); index++)
        if (arc_member(owner, field->offset) == slot)
            arc_dbg_require_target(owner, field, value);
}

/* An object that is being filled again is whole, and its hooks may be called. */
static ARC_NOINLINE void note_refilling(const arc_header *owner, arc_dbg_record *record) {
    const arc_dbg_open_hook *hook = arc_dbg_hook_here();
    if (!hook || hook->object != owner)
        arc_dbg_set_flag(record, ARC_DBG_TORN_DOWN, false);
}

void arc_debug_storing(const arc_header *owner, const void *slot, const void *value, bool moved) {
    arc_dbg_record *holder = owner ? arc_dbg_require_live(owner, "store into a field") : NULL;
    arc_dbg_entered.stores = true;
    arc_dbg_record *record = arc_impl_is_object(value)
                                 ? unless_immortal(value, arc_dbg_require_live(value, "store"))
                                 : NULL;
    if (holder && slot)
        arc_dbg_unlisted_note_store(owner, holder, slot, record);
    if (!arc_impl_is_object(value))
        return;
    if (record)
        note_change(record);
    if (owner && ARC_UNLIKELY(!holder || arc_dbg_has(holder, ARC_DBG_HAS_TARGETS)))
        require_target(owner, slot, value);
    if (holder && ARC_UNLIKELY(arc_dbg_has(holder, ARC_DBG_TORN_DOWN)))
        note_refilling(owner, holder);
    if (owner && ARC_UNLIKELY(!holder))
        arc_dbg_enrol_static(owner);
    if (moved && record && ARC_UNLIKELY(arc_dbg_has(record, ARC_DBG_HAS_HISTORY))) {
        arc_dbg_history_note(record, -1, ARC_BY_CALLER);
        arc_dbg_history_note(record, +1, ARC_BY_SLOT);
    }
}
