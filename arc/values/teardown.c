#include "arc/values/teardown.h"

#include "arc/death/free_buffers.h"
#include "arc/death/holders.h"
#include "arc/death/hooks.h"
#include "arc/death/release.h"
#include "arc/object/hazard_pointers.h"
#include "arc/object/slot_lock.h"
#include "arc/type/cursor.h"

static arc_header *take_atomic(arc_impl_slot *slot) {
    arc_spin *lock = arc_lock_slot(slot);
    arc_header *object =
        arc_impl_is_object(*slot) ? __atomic_exchange_n(slot, NULL, __ATOMIC_SEQ_CST) : NULL;
    arc_tools_release(slot);
    arc_spin_unlock(lock);
    if (object)
        arc_hazards_pay(object);
    return object;
}

void arc_release_fields(void *holder, const arc_field *fields, size_t count) {
    ARC_EACH_SLOT (cursor, holder, fields, count) {
        arc_slot slot = arc_cursor_slot(&cursor);
        arc_header *child =
            slot.holding == ARC_HOLDS_ATOMIC ? take_atomic(slot.word) : arc_slot_take(slot);
        if (child && arc_drop(child)) {
            arc_impl_destroy(child);
            arc_cursor_refresh(&cursor);
        }
    }
}

void arc_teardown(void *pointer) {
    ARC_ENTRY();
    arc_header *object = pointer;
    if (!object)
        return;
    arc_hold(object, ARC_BY_SLOT);
    arc_bystanders bystanders;
    arc_bystanders_take(&bystanders);
    const arc_field *field = NULL;
    for (size_t index = 0; (field = arc_field_at(object->type, index)); index++)
        arc_release_fields(object, field, 1);
    if (arc_info_is_dying(arc_info(object)))
        arc_free_buffers(object);
    arc_call_levels(ARC_HOOK_CLEAR, object);
    arc_bystanders_put_back(&bystanders);
    arc_release_held(object);
}
