/* What Debug does as an object is born, counted, stored and destroyed. */
#include "arc/base/assert.h"
#include "arc/base/fault.h"
#include "arc/object/edges.h"
#include "diag/checks/audit.h"
#include "diag/checks/hooks.h"
#include "diag/checks/misuse.h"
#include "diag/run/exit.h"
#include "diag/run/handover.h"
#include "diag/run/start.h"
#include "diag/run/watch.h"
#include "diag/track/history.h"
#include "diag/track/state.h"
#include "diag/track/stats.h"
#include "diag/track/threads.h"
#include "diag/track/unlisted.h"

/* Under the mutex. The record has no serial yet. */
static arc_dbg_record *enrol(const arc_header *object, size_t size, arc_dbg_site *site) {
    uint32_t storage = arc_storage(object);
    bool in_table = storage != ARC_IMPL_LARGE && storage != ARC_IMPL_REGION;
    site->type = arc_dbg_type_of(object->type);
    uint32_t number = site->type ? arc_dbg_site_number(site) : 0;
    arc_dbg_record *record = number ? arc_dbg_live_add(object, in_table) : NULL;
    if (!record)
        return NULL;
    *record = (arc_dbg_record){.site = number, .thread = arc_dbg_my_number};
    record->flags = (in_table ? ARC_DBG_IN_TABLE : 0) |
                    (site->type->has_history ? ARC_DBG_HAS_HISTORY : 0) |
                    (site->type->has_targets ? ARC_DBG_HAS_TARGETS : 0);
    arc_dbg_set_size(record, size);
    return record;
}

bool arc_debug_born(arc_header *object, size_t size, arc_tier tier) {
    arc_dbg_start_reporting();
    if (!arc_dbg_thread())
        return false;
    arc_dbg_site site;
    arc_dbg_lock();
    arc_dbg_capture(&site, arc_dbg_settings.stack_depth);
    arc_dbg_record *record = enrol(object, size, &site);
    if (record && arc_dbg_settings.stats &&
        !arc_dbg_stats_count_birth(tier, arc_dbg_entered.caller)) {
        arc_dbg_live_remove(object, record);
        record = NULL;
    }
    if (record) {
        record->serial = ++arc_dbg_last_serial;
        if (ARC_UNLIKELY(record->serial == arc_dbg_fork_serial + 1)) {
            arc_dbg_run_announce();
            arc_dbg_exit_prepare();
        }
    }
    bool watch = arc_dbg_settings.watch && arc_dbg_watch_is_due();
    arc_dbg_unlock();
    if (ARC_UNLIKELY(watch))
        arc_dbg_watch();
    return record != NULL;
}

/* Racing threads may lose an increment, but the version still changes, which is all that counts. */
ARC_INLINE void note_change(arc_dbg_record *record) {
    uint16_t version = __atomic_load_n(&record->version, __ATOMIC_RELAXED);
    __atomic_store_n(&record->version, (uint16_t)(version + 1), __ATOMIC_RELAXED);
}

void arc_debug_counting(arc_header *object, int change, arc_holder holder) {
    arc_dbg_record *record = arc_dbg_require_live(object, change > 0 ? "retain" : "release");
    if (!record)
        return;
    note_change(record);
    if (ARC_UNLIKELY(arc_dbg_settings.stats) && arc_number(object) < ARC_IMPL_BAND)
        arc_debug_count_event(arc_shared(object) ? ARC_EVENT_ATOMIC_COUNT
                                                 : ARC_EVENT_PRIVATE_COUNT);
    if (ARC_UNLIKELY(arc_dbg_has(record, ARC_DBG_HAS_HISTORY)) && !arc_dbg_entered.unrecorded)
        arc_dbg_history_note(record, change, holder);
    if (ARC_UNLIKELY(arc_dbg_hook.frame) && change < 0 && holder == ARC_BY_CALLER)
        arc_dbg_set_flag(record, ARC_DBG_RELEASED_BY_HOOK, true);
    if (ARC_UNLIKELY(arc_dbg_hook.audit))
        arc_dbg_audit_note_count(object, record, change, holder);
}

/* A static object is a root, and this is the first that Debug hears of it. */
static void enrol_static(const arc_header *object) {
    arc_dbg_site site = {0};
    arc_dbg_start();
    arc_dbg_lock();
    bool known = enrol(object, object->type->size, &site) != NULL;
    arc_dbg_unlock();
    if (!known)
        arc_raise(ARC_FAULT_OUT_OF_MEMORY, object->type,
                  "out of memory for a store into a static %s", arc_name_of(object));
}

void arc_debug_storing(const arc_header *owner, const void *slot, const void *value, bool moved) {
    arc_dbg_record *holder = owner ? arc_dbg_require_live(owner, "store into a field") : NULL;
    arc_dbg_entered.stores = true;
    arc_dbg_record *record =
        arc_impl_is_object(value) ? arc_dbg_require_live(value, "store") : NULL;
    if (holder)
        arc_dbg_unlisted_note_store(owner, holder, slot, record);
    if (!arc_impl_is_object(value))
        return;
    if (record)
        note_change(record);
    const arc_field *field = NULL;
    for (size_t index = 0; owner && (field = arc_field_at(owner->type, index)); index++)
        if (arc_member(owner, field->offset) == slot)
            arc_dbg_require_target(owner, field, value);
    /* An object that is being filled again is whole, and its hooks may be called. */
    if (holder && arc_dbg_hook.object != owner)
        arc_dbg_set_flag(holder, ARC_DBG_TORN_DOWN, false);
    if (owner && !holder)
        enrol_static(owner);
    if (moved && record && arc_dbg_has(record, ARC_DBG_HAS_HISTORY)) {
        arc_dbg_history_note(record, -1, ARC_BY_CALLER);
        arc_dbg_history_note(record, +1, ARC_BY_SLOT);
    }
}

/* Plain assignment is not seen, so typed fields are checked again here. */
static void check_targets(const arc_header *object) {
    ARC_EACH_SPAN (span, object, object->type) {
        if (!span.field->target || span.traits.holding != ARC_HOLDS_STRONG ||
            span.traits.place != ARC_IN_MEMBER)
            continue;
        const void *value = *span.first;
        if (arc_impl_is_object(value) && arc_dbg_find(value))
            arc_dbg_require_target(object, span.field, value);
    }
}

void arc_debug_dying(arc_header *object) {
    arc_dbg_record *record = arc_dbg_require_live(object, "release");
    if (!arc_dbg_entered.death_site)
        arc_dbg_entered.death_site = arc_dbg_current_site(arc_dbg_settings.stack_depth);
    __atomic_store_n(&record->death_site, arc_dbg_entered.death_site, __ATOMIC_RELAXED);
    if (arc_dbg_has(record, ARC_DBG_HAS_TARGETS))
        check_targets(object);
    if (arc_info(object) & ARC_IMPL_OBSERVED)
        arc_dbg_bury_observed(object, record);
    if (ARC_UNLIKELY(arc_dbg_hook.audit))
        arc_dbg_audit_note_death(record);
    arc_dbg_audit_dying(object, record);
}

void arc_debug_gone(arc_header *object) {
    arc_dbg_lock();
    arc_dbg_record *record = arc_dbg_find(object);
    ARC_ASSERT(record && record->serial);
    arc_dbg_unlisted_note_gone(object, record);
    arc_dbg_bury(object, record);
    if (arc_dbg_has(record, ARC_DBG_HAS_HISTORY))
        arc_dbg_history_forget(record);
    arc_dbg_live_remove(object, record);
    arc_dbg_unlock();
}
