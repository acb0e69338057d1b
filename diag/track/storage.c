/* The storage of heap and region objects in Debug: a record and the object, in one block. */
#include "arc/base/debug_seam.h"
#include "arc/base/fault.h"
#include "arc/heap/heap.h"
#include "arc/os/tools.h"
#include "diag/os/inspect.h"
#include "diag/os/valgrind.h"
#include "diag/support/map.h"
#include "diag/track/quarantine.h"
#include "diag/track/state.h"

/* A thread that Debug has no record of may be the first, which comes before the settings. */
ARC_INLINE bool is_under_valgrind(void) {
    return ARC_UNLIKELY(!arc_dbg_self || arc_dbg_is_watched) && arc_under_valgrind();
}

void *arc_debug_allocate(size_t size) {
    if (size > ARC_DBG_MAX_SIZE)
        return NULL;
    arc_dbg_record *record = arc_heap_allocate(sizeof *record + size);
    if (ARC_UNLIKELY(!record) &&
        (!arc_dbg_empty_quarantine() || !(record = arc_heap_allocate(sizeof *record + size))))
        return NULL;
    arc_dbg_set_size(record, size);
    record->thread = ARC_DBG_VACANT;
    if (is_under_valgrind())
        arc_valgrind_begin_block(record + 1, size);
    return record + 1;
}

size_t arc_debug_capacity(const arc_header *object) {
    return arc_dbg_size(arc_dbg_record_before(object));
}

arc_header *arc_debug_reallocate(arc_header *object, size_t size) {
    if (size > ARC_DBG_MAX_SIZE || !arc_dbg_reserve_leaf())
        return NULL;
    arc_dbg_record *record = arc_dbg_record_before(object);
    uint64_t old_address = arc_dbg_hide(record);
    size_t before = arc_dbg_size(record);
    arc_dbg_gate *gate = arc_dbg_enter_gate();
    __atomic_fetch_add(&arc_dbg_objects_moving, 1, __ATOMIC_ACQ_REL);
    arc_dbg_live_remove(gate, object, record);
    arc_dbg_wait_for_peeks();
    if (is_under_valgrind())
        arc_valgrind_end_block(object, before);
    arc_dbg_record *resized =
        arc_heap_reallocate(record, sizeof *record + before, sizeof *record + size);
    if (resized) {
        arc_dbg_set_size(resized, size);
        object = (arc_header *)(resized + 1);
    }
    if (is_under_valgrind())
        arc_valgrind_begin_block(object, resized ? size : before);
    arc_dbg_live_add(gate, object);
    __atomic_fetch_sub(&arc_dbg_objects_moving, 1, __ATOMIC_ACQ_REL);
    if (resized) {
        arc_dbg_note_move(arc_dbg_unhide(old_address), resized, ARC_DBG_HISTORY_NOTE);
        arc_dbg_note_move(arc_dbg_unhide(old_address), resized, ARC_DBG_MEMBER_NOTE);
    }
    arc_dbg_leave_gate(gate);
    return resized ? object : NULL;
}

/* Valgrind has a quarantine of its own, and sees uses of what is in it. */
static ARC_NOINLINE void deallocate_watched(arc_dbg_record *record) {
    if (arc_under_valgrind()) {
        arc_dbg_wait_for_peeks();
        arc_valgrind_end_block(record + 1, arc_dbg_size(record));
        arc_dbg_free_storage(record);
    } else {
        arc_os_poison((arc_header *)(record + 1) + 1, arc_dbg_size(record) - sizeof(arc_header));
        arc_dbg_quarantine(record);
    }
}

static ARC_NOINLINE _Noreturn void refuse_second_free(const arc_dbg_record *record) {
    arc_raise(ARC_FAULT_USE_AFTER_DEATH, NULL,
              "the storage of a %s was given back twice, by arc_free or through a reuse token",
              arc_dbg_record_type(record)->name);
}

void arc_debug_deallocate(void *storage) {
    arc_dbg_record *record = arc_dbg_record_before(storage);
    if (ARC_UNLIKELY(record->flags & ARC_DBG_FREED || record->thread != ARC_DBG_VACANT))
        refuse_second_free(record);
    __atomic_store_n(&record->flags, record->flags | ARC_DBG_FREED, __ATOMIC_RELAXED);
    if (ARC_UNLIKELY(arc_dbg_is_watched))
        deallocate_watched(record);
    else
        arc_dbg_quarantine(record);
}

void arc_debug_trim(void) {
    arc_dbg_empty_quarantine();
}
