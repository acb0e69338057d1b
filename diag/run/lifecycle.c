/* What Debug does as an object is born, counted, stored and destroyed. */
#include "arc/base/assert.h"
#include "arc/base/fault.h"
#include "arc/base/registry_seam.h"
#include "arc/object/edges.h"
#include "diag/checks/audit.h"
#include "diag/checks/hooks.h"
#include "diag/checks/misuse.h"
#include "diag/run/exit.h"
#include "diag/run/handover.h"
#include "diag/run/start.h"
#include "diag/run/watch.h"
#include "diag/track/history.h"
#include "diag/track/quarantine.h"
#include "diag/track/state.h"
#include "diag/track/stats.h"
#include "diag/track/threads.h"
#include "diag/track/unlisted.h"

/* Inside a gate. */
static ARC_NOINLINE bool enrol_in_table(arc_dbg_gate *gate, const arc_header *object,
                                        const arc_dbg_record *made) {
    /* There may be a record already, left by a longjmp or by storage that was dropped in use. */
    const arc_dbg_record *stale = arc_dbg_note_find(object, ARC_DBG_RECORD_NOTE);
    if (stale && !stale->serial && stale->site == made->site && !made->serial)
        return true;
    if (stale) {
        arc_dbg_history_forget(stale);
        arc_dbg_live_remove(gate, object, stale);
    }
    return arc_dbg_live_add_in_table(gate, object, made);
}

/* Inside a gate. For want of memory, the object leaves the live set again. */
static ARC_NOINLINE bool begin_extras(arc_dbg_gate *gate, const arc_header *object, arc_tier tier) {
    const arc_dbg_record *record = arc_dbg_find(object);
    if ((!arc_dbg_has(record, ARC_DBG_HAS_HISTORY) || arc_dbg_history_begin(record)) &&
        (!arc_dbg_settings.stats || arc_dbg_stats_count_birth(tier)))
        return true;
    arc_dbg_history_forget(record);
    arc_dbg_live_remove(gate, object, record);
    return false;
}

/* All but the serial number and the thread. The site is 0 for want of memory. */
ARC_INLINE arc_dbg_record record_for(const arc_header *object, size_t size, size_t depth) {
    const arc_dbg_type *type = arc_dbg_type_of(object->type);
    if (ARC_UNLIKELY(!type))
        return (arc_dbg_record){0};
    uint32_t storage = arc_storage(object);
    bool in_table = storage != ARC_IMPL_LARGE && storage != ARC_IMPL_REGION;
    arc_dbg_record made = {.site = arc_dbg_current_site(type, depth),
                           .flags = (in_table ? ARC_DBG_IN_TABLE : 0) |
                                    (type->has_history ? ARC_DBG_HAS_HISTORY : 0) |
                                    (type->has_targets ? ARC_DBG_HAS_TARGETS : 0)};
    /* Reused storage keeps the size that it was allocated with, and must be freed with. */
    arc_dbg_set_size(&made, in_table ? size : arc_dbg_size(arc_dbg_record_before(object)));
    return made;
}

static ARC_NOINLINE void note_first_birth(void) {
    int cancellation = arc_os_forbid_cancellation();
    arc_dbg_start_reporting();
    arc_dbg_lock();
    if (!__atomic_load_n(&arc_dbg_has_made_objects, __ATOMIC_RELAXED)) {
        arc_dbg_run_announce();
        arc_dbg_exit_prepare();
        __atomic_store_n(&arc_dbg_has_made_objects, true, __ATOMIC_RELEASE);
    }
    arc_dbg_unlock();
    arc_os_restore_cancellation(cancellation);
}

bool arc_debug_born(arc_header *object, size_t size, arc_tier tier) {
    if (ARC_UNLIKELY(!__atomic_load_n(&arc_dbg_has_made_objects, __ATOMIC_ACQUIRE)))
        note_first_birth();
    arc_dbg_thread *self = arc_dbg_thread_here();
    const arc_dbg_context *context = self ? arc_dbg_context_here() : NULL;
    if (ARC_UNLIKELY(!context))
        return false;
    arc_dbg_record made = record_for(object, size, arc_dbg_settings.stack_depth);
    if (ARC_UNLIKELY(!made.site))
        return false;
    made.serial = arc_dbg_next_serial(&self->serials);
    made.thread = context->number;

    arc_dbg_gate *gate = arc_dbg_enter_gate();
    bool known = false;
    if (ARC_LIKELY(!(made.flags & ARC_DBG_IN_TABLE))) {
        *arc_dbg_record_before(object) = made;
        known = arc_dbg_live_add(gate, object);
    } else {
        arc_dbg_record copy = made; /* so that `made` can stay in registers */
        known = enrol_in_table(gate, object, &copy);
    }
    if (ARC_UNLIKELY(arc_dbg_settings.stats || made.flags & ARC_DBG_HAS_HISTORY))
        known = known && begin_extras(gate, object, tier);
    arc_dbg_leave_gate(gate);
    if (ARC_UNLIKELY(arc_dbg_settings.watch) && arc_dbg_watch_is_due())
        arc_dbg_watch();
    return known;
}

/* Release writes nothing near an immortal, whose page a forked child goes on sharing. */
ARC_INLINE arc_dbg_record *unless_immortal(const arc_header *object, arc_dbg_record *record) {
    return record && ARC_LIKELY(arc_number(object) < ARC_IMPL_BAND) ? record : NULL;
}

/* Racing threads may lose an increment, but the version still changes, which is all that counts. */
ARC_INLINE void note_change(arc_dbg_record *record) {
    uint16_t version = __atomic_load_n(&record->version, __ATOMIC_RELAXED);
    __atomic_store_n(&record->version, (uint16_t)(version + 1), __ATOMIC_RELAXED);
}

static ARC_NOINLINE void note_count_further(const arc_header *object, arc_dbg_record *record,
                                            int change, arc_holder holder) {
    const arc_dbg_open_hook *hook = arc_dbg_hook_here();
    if (unless_immortal(object, record)) {
        if (ARC_UNLIKELY(arc_dbg_settings.stats))
            arc_debug_count_event(arc_shared(object) ? ARC_EVENT_ATOMIC_COUNT
                                                     : ARC_EVENT_PRIVATE_COUNT);
        if (ARC_UNLIKELY(arc_dbg_has(record, ARC_DBG_HAS_HISTORY)) && !arc_dbg_entered.unrecorded)
            arc_dbg_history_note(record, change, holder);
        if (hook && change < 0 && holder == ARC_BY_CALLER)
            arc_dbg_set_flag(record, ARC_DBG_RELEASED_BY_HOOK, true);
    }
    if (hook && hook->audit)
        arc_dbg_audit_note_count(hook, object, record, change, holder);
}

void arc_debug_counting(arc_header *object, int change, arc_holder holder) {
    arc_dbg_record *record = arc_dbg_require_live(object, change > 0 ? "retain" : "release");
    if (ARC_UNLIKELY(!record))
        return;
    if (unless_immortal(object, record))
        note_change(record);
    if (arc_dbg_settings.stats || arc_dbg_has(record, ARC_DBG_HAS_HISTORY) || arc_dbg_hook_here())
        note_count_further(object, record, change, holder);
}

/* A static object is a root, and this may be the first that Debug hears of it. */
static ARC_NOINLINE void enrol_static(const arc_header *object) {
    bool known = arc_dbg_thread_here() != NULL;
    arc_dbg_record made = record_for(object, object->type->size, 0);
    arc_dbg_gate *gate = arc_dbg_enter_gate();
    known = known && made.site && enrol_in_table(gate, object, &made);
    arc_dbg_leave_gate(gate);
    if (!known)
        arc_raise(ARC_FAULT_OUT_OF_MEMORY, object->type,
                  "out of memory for a store into a static %s", arc_name_of(object));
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
    const arc_field *field = NULL;
    for (size_t index = 0; owner && (field = arc_field_at(owner->type, index)); index++)
        if (arc_member(owner, field->offset) == slot)
            arc_dbg_require_target(owner, field, value);
    /* An object that is being filled again is whole, and its hooks may be called. */
    const arc_dbg_open_hook *hook = arc_dbg_hook_here();
    if (holder && (!hook || hook->object != owner))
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
    if (!arc_dbg_entered.death_site && arc_dbg_thread_here())
        arc_dbg_entered.death_site = arc_dbg_current_site(NULL, arc_dbg_settings.stack_depth);
    __atomic_store_n(&record->death_site, arc_dbg_entered.death_site, __ATOMIC_RELAXED);
    if (ARC_UNLIKELY(arc_dbg_has(record, ARC_DBG_HAS_TARGETS)))
        check_targets(object);
    uint32_t info = arc_info(object);
    /* So that the fault of an unowned reference can name its target. */
    if (info & ARC_IMPL_OBSERVED)
        arc_dbg_bury((arc_weak_make)(object).bits, record);
    const arc_dbg_open_hook *hook = arc_dbg_hook_here();
    if (hook && hook->audit)
        arc_dbg_audit_note_death(hook, record);
    if (arc_info_shape(info) & ARC_IMPL_HOOKS)
        arc_dbg_audit_dying(object, record);
}

void arc_debug_gone(arc_header *object) {
    arc_dbg_record *record = arc_dbg_find(object);
    ARC_ASSERT(record && record->serial);
    arc_dbg_bury(arc_dbg_hide(object), record);
    arc_dbg_unlisted_note_gone(object, record);
    arc_dbg_gate *gate = arc_dbg_enter_gate();
    if (ARC_UNLIKELY(arc_dbg_has(record, ARC_DBG_HAS_HISTORY)))
        arc_dbg_history_forget(record);
    arc_dbg_live_remove(gate, object, record);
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
