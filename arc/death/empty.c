#include "arc/death/empty.h"

#include "arc/death/death.h"
#include "arc/death/hooks.h"
#include "arc/object/hazard_pointers.h"
#include "arc/object/slot_lock.h"
#include "arc/type/buffers.h"
#include "arc/type/cursor.h"

/* Takes the object out of a slot, and returns it or NULL. Other threads may be using a live
 * object's arc_atomic. */
static void *take_object(arc_impl_slot *slot, arc_holding holding) {
    if (holding != ARC_HOLDS_ATOMIC)
        return arc_impl_is_object(*slot) ? arc_impl_take(slot) : NULL;
    arc_spin *lock = arc_lock_slot(slot);
    void *object =
        arc_impl_is_object(*slot) ? __atomic_exchange_n(slot, NULL, __ATOMIC_SEQ_CST) : NULL;
    arc_tools_release(slot);
    arc_spin_unlock(lock);
    if (object)
        arc_marks_pay(object);
    return object;
}

void arc_release_fields(void *holder, const arc_field *fields, size_t count) {
    ARC_EACH_SLOT (cursor, holder, fields, count) {
        arc_slot slot = arc_cursor_slot(&cursor);
        arc_header *child = slot.holding == ARC_HOLDS_ATOMIC ? take_object(slot.word, slot.holding)
                                                             : arc_slot_take(slot);
        if (child && arc_drop(child)) {
            arc_impl_destroy(child);
            arc_cursor_refresh(&cursor);
        }
    }
}

void arc_release_slots(arc_header *object) {
    ARC_EACH_SPAN (span, object, object->type) {
        if (ARC_UNLIKELY(arc_span_is_compound(span)))
            arc_release_fields(object, span.field, 1);
        for (size_t i = 0; i < arc_strong_count(span); i++) {
            arc_release_held(take_object(&span.first[i], span.traits.holding));
            /* The child's finalizer may have grown or shrunk a live object's array. */
            span = arc_span_at(object, object->type, span_index);
        }
    }
}

void arc_empty(arc_header *object) {
    arc_release_slots(object);
    if (arc_info_is_dying(arc_info(object)))
        arc_free_buffers(object);
    arc_call_hooks(ARC_HOOK_CLEAR, object);
}

void arc_dismantle(arc_header *object) {
    if (ARC_UNLIKELY(arc_death_begin(object) & ARC_TIES_DUE))
        arc_fire_due_ties();
    arc_call_hooks(ARC_HOOK_FINALIZE, object);
    arc_empty(object);
}

void arc_teardown(void *object) {
    ARC_ENTRY();
    if (!object)
        return;
    arc_hold(object, ARC_BY_SLOT);
    arc_empty(object);
    arc_release_held(object);
}
