/* What Debug does as an object is born. */
#include "diag/run/births.h"

#include "arc/base/fault.h"
#include "diag/run/exit.h"
#include "diag/run/handover.h"
#include "diag/run/start.h"
#include "diag/run/watch.h"
#include "diag/track/copies.h"
#include "diag/track/history.h"
#include "diag/track/state.h"
#include "diag/track/stats.h"
#include "diag/track/sweep.h"
#include "diag/track/threads.h"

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

/* An *origin* is the number of an object's site, with two of its record's flags above that. The
 * memo keeps it by the address of a constant descriptor, and by the copy of any other. */
enum {
    FLAGS_SHIFT = 28,
    TYPE_FLAGS = ARC_DBG_HAS_HISTORY | ARC_DBG_HAS_TARGETS
};

_Static_assert(ARC_DBG_SITE_MASK >> FLAGS_SHIFT == 0, "the parts of an origin do not overlap");

/* 0 for want of memory. The memo has nothing for a stack of no depth. */
static ARC_NOINLINE uint32_t find_origin(const arc_type *original, size_t depth) {
    arc_dbg_sweep_if_due();
    const arc_dbg_type *type = arc_dbg_type_of(original);
    if (!type)
        return 0;
    uint64_t key = type->is_constant ? (uintptr_t)original : arc_dbg_copy_of(type)->key;
    uint32_t recalled = depth && !type->is_constant ? arc_dbg_recall_site(key) : 0;
    if (recalled)
        return recalled;
    uint32_t flags = (type->has_history ? ARC_DBG_HAS_HISTORY : 0) |
                     (type->has_targets ? ARC_DBG_HAS_TARGETS : 0);
    uint32_t site = arc_dbg_find_site(type, depth, key, flags << FLAGS_SHIFT);
    return site ? site | flags << FLAGS_SHIFT : 0;
}

ARC_INLINE uint32_t origin_of(const arc_type *type) {
    uint32_t origin = arc_dbg_recall_site((uintptr_t)type);
    return ARC_LIKELY(origin) ? origin : find_origin(type, arc_dbg_settings.stack_depth);
}

/* All but the serial number, the thread and the size. */
ARC_INLINE arc_dbg_record record_of(uint32_t origin) {
    return (arc_dbg_record){.site = origin & ARC_DBG_SITE_MASK,
                            .flags = origin >> FLAGS_SHIFT & TYPE_FLAGS};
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

static bool enrol(arc_header *object, size_t size, arc_tier tier, uint32_t origin,
                  uint64_t serial) {
    uint32_t storage = arc_storage(object);
    arc_dbg_record made = record_of(origin);
    made.serial = serial;
    made.thread = arc_dbg_my_number();
    arc_dbg_gate *gate = arc_dbg_enter_gate();
    bool known = false;
    if (storage == ARC_IMPL_LARGE || storage == ARC_IMPL_REGION) {
        arc_dbg_set_size(&made, arc_dbg_size(arc_dbg_record_before(object)));
        *arc_dbg_record_before(object) = made;
        known = arc_dbg_live_add(gate, object);
    } else {
        arc_dbg_set_size(&made, size);
        made.flags |= ARC_DBG_IN_TABLE;
        known = enrol_in_table(gate, object, &made);
    }
    if (arc_dbg_settings.stats || made.flags & ARC_DBG_HAS_HISTORY)
        known = known && begin_extras(gate, object, tier);
    arc_dbg_leave_gate(gate);
    if (!known && !(made.flags & ARC_DBG_IN_TABLE))
        arc_dbg_record_before(object)->thread = ARC_DBG_VACANT;
    if (arc_dbg_settings.watch && arc_dbg_watch_is_due())
        arc_dbg_watch();
    return known;
}

static ARC_NOINLINE bool born_slowly(arc_header *object, size_t size, arc_tier tier) {
    if (!__atomic_load_n(&arc_dbg_has_made_objects, __ATOMIC_ACQUIRE))
        note_first_birth();
    arc_dbg_thread *self = arc_dbg_thread_here();
    if (!self || !arc_dbg_context_here())
        return false;
    uint32_t origin = origin_of(object->type);
    return origin && enrol(object, size, tier, origin, arc_dbg_next_serial(&self->serials));
}

/* The usual birth is that of a heap object, with no option at work. Its record keeps the size that
 * the storage was allocated with, and must be freed with. */
bool arc_debug_born(arc_header *object, size_t size, arc_tier tier) {
    arc_dbg_thread *self = arc_dbg_self;
    arc_dbg_leaf *leaf = arc_dbg_leaf_of(object);
    if (ARC_UNLIKELY(!self || !arc_dbg_entered.number || !leaf || arc_dbg_births_are_observed ||
                     arc_storage(object) != ARC_IMPL_LARGE ||
                     !__atomic_load_n(&arc_dbg_has_made_objects, __ATOMIC_ACQUIRE)))
        return born_slowly(object, size, tier);
    uint8_t *mark = arc_dbg_mark_in(leaf, object);
    uint32_t origin = origin_of(object->type);
    if (ARC_UNLIKELY(!origin))
        return false;
    arc_dbg_record *record = arc_dbg_record_before(object);
    record->flags = record_of(origin).flags;
    record->site = record_of(origin).site;
    record->thread = arc_dbg_entered.number;
    record->death_site = 0;
    record->serial = arc_dbg_next_serial(&self->serials);
    arc_dbg_gate *gate = arc_dbg_enter_gate();
    arc_dbg_count_live(gate, +1);
    __atomic_store_n(mark, arc_dbg_mark_for(object), __ATOMIC_RELEASE);
    arc_dbg_leave_gate(gate);
    return true;
}

void arc_dbg_enrol_static(const arc_header *object) {
    bool known = arc_dbg_thread_here() != NULL;
    arc_dbg_record made = record_of(known ? find_origin(object->type, 0) : 0);
    made.flags |= ARC_DBG_IN_TABLE;
    arc_dbg_set_size(&made, object->type->size);
    arc_dbg_gate *gate = arc_dbg_enter_gate();
    known = known && made.site && enrol_in_table(gate, object, &made);
    arc_dbg_leave_gate(gate);
    if (!known)
        arc_raise(ARC_FAULT_OUT_OF_MEMORY, object->type,
                  "out of memory for a store into a static %s", arc_name_of(object));
}
