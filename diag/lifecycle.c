/* What Debug does as an object is born, counted, stored and destroyed. */
#include "arc/fault.h"
#include "arc/type.h"
#include "diag/exit.h"
#include "diag/history.h"
#include "diag/hook_check.h"
#include "diag/misuse.h"
#include "diag/state.h"
#include "diag/stats.h"
#include "diag/watch.h"

/* Under the mutex. The record has no serial yet. */
static diag_record *enrol(const arc_header *object, size_t size, diag_site *site) {
    uint32_t storage = arc_storage(object);
    bool in_table = storage != ARC_IMPL_LARGE && storage != ARC_IMPL_REGION;
    site->type = diag_type_of(object->type);
    uint32_t number = site->type ? diag_site_number(site) : 0;
    diag_record *record = number ? diag_live_add(object, in_table) : NULL;
    if (!record)
        return NULL;
    *record = (diag_record){.site = number, .thread = diag_my_number};
    record->flags = (in_table ? DIAG_IN_TABLE : 0) |
                    (site->type->has_history ? DIAG_HAS_HISTORY : 0) |
                    (site->type->has_targets ? DIAG_HAS_TARGETS : 0);
    diag_set_size(record, size);
    return record;
}

bool arc_debug_born(arc_header *object, size_t size, arc_tier tier) {
    if (!diag_thread())
        return false;
    diag_site site;
    diag_capture(&site, diag_settings.stack_depth);
    diag_lock();
    diag_record *record = enrol(object, size, &site);
    if (record && diag_settings.stats && !diag_stats_count_birth(tier, diag_entered.caller)) {
        diag_live_remove(object, record);
        record = NULL;
    }
    if (record) {
        record->serial = ++diag_last_serial;
        if (ARC_UNLIKELY(record->serial == diag_fork_serial + 1))
            diag_exit_announce();
    }
    bool watch = diag_settings.watch && diag_watch_is_due();
    diag_unlock();
    if (ARC_UNLIKELY(watch))
        diag_watch();
    return record != NULL;
}

/* Racing threads may lose a step, but each leaves it changed. */
ARC_INLINE void note_change(diag_record *record) {
    uint16_t version = __atomic_load_n(&record->version, __ATOMIC_RELAXED);
    __atomic_store_n(&record->version, (uint16_t)(version + 1), __ATOMIC_RELAXED);
}

void arc_debug_counting(arc_header *object, int change, arc_holder holder) {
    diag_record *record = diag_require_live(object, change > 0 ? "retain" : "release");
    if (!record)
        return;
    note_change(record);
    if (ARC_UNLIKELY(diag_settings.stats) && arc_number(object) < ARC_IMPL_BAND)
        arc_debug_count_event(arc_shared(object) ? ARC_EVENT_ATOMIC_COUNT
                                                 : ARC_EVENT_PRIVATE_COUNT);
    if (ARC_UNLIKELY(record->flags & DIAG_HAS_HISTORY) && !diag_entered.unrecorded)
        diag_history_note(record, change, holder);
    if (ARC_UNLIKELY(diag_hook.clearing))
        diag_hook_note_count(object, record, change, holder);
}

/* A static object is a root, and this is the first that Debug hears of it. */
static void enrol_static(const arc_header *object) {
    diag_site site = {0};
    diag_start();
    diag_lock();
    bool known = enrol(object, object->type->size, &site) != NULL;
    diag_unlock();
    if (!known)
        arc_raise(ARC_FAULT_OUT_OF_MEMORY, object->type,
                  "out of memory for a store into a static %s", arc_name_of(object));
}

void arc_debug_storing(const arc_header *owner, const void *slot, const void *value, bool moved) {
    bool is_static = owner && !diag_require_live(owner, "store into a field");
    diag_entered.stores = true;
    if (!arc_impl_is_object(value))
        return;
    diag_record *record = diag_require_live(value, "store");
    if (record)
        note_change(record);
    const arc_field *field = NULL;
    for (size_t index = 0; owner && (field = arc_field_at(owner->type, index)); index++)
        if (arc_member(owner, field->offset) == slot)
            diag_require_target(owner, field, value);
    if (is_static)
        enrol_static(owner);
    if (moved && record && record->flags & DIAG_HAS_HISTORY) {
        diag_history_note(record, -1, ARC_BY_CALLER);
        diag_history_note(record, +1, ARC_BY_SLOT);
    }
}

/* Plain assignment is not seen, so typed fields are checked again here. */
static void check_targets(const arc_header *object) {
    const arc_field *field = NULL;
    for (size_t index = 0; (field = arc_field_at(object->type, index)); index++) {
        if (!field->target || field->kind != ARC_FIELD_STRONG)
            continue;
        const void *value = *(arc_impl_slot *)arc_member(object, field->offset);
        if (arc_impl_is_object(value) && diag_find(value))
            diag_require_target(object, field, value);
    }
}

void arc_debug_dying(arc_header *object) {
    diag_record *record = diag_require_live(object, "release");
    if (!diag_entered.death_site)
        diag_entered.death_site = diag_current_site(diag_settings.stack_depth);
    __atomic_store_n(&record->death_site, diag_entered.death_site, __ATOMIC_RELAXED);
    if (record->flags & DIAG_HAS_TARGETS)
        check_targets(object);
    if (ARC_UNLIKELY(diag_hook.clearing))
        diag_hook_note_death(record);
    diag_hook_check_uncleared(object);
}

void arc_debug_gone(arc_header *object) {
    diag_lock();
    diag_record *record = diag_find(object);
    diag_bury(object, record);
    if (record->flags & DIAG_HAS_HISTORY)
        diag_history_forget(record);
    diag_live_remove(object, record);
    diag_unlock();
}
