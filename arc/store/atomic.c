/* arc_atomic: a strong slot under a lock (see arc/object/slot_lock.h). */
#include "arc/death/empty.h"
#include "arc/object/slot_lock.h"

void *arc_atomic_load(const arc_atomic *slot) {
    ARC_ENTRY();
    arc_spin *lock = arc_lock_slot(slot);
    void *value = arc_impl_retain_tagged(slot->value);
    arc_spin_unlock(lock);
    return value;
}

/* Stores `value` if `expected` is NULL or points to what the slot holds. `*old` is then owned. */
static bool swap(arc_atomic *slot, const void *const *expected, const void *value, void **old) {
    arc_publish(value);
    arc_spin *lock = arc_lock_slot(slot);
    *old = slot->value;
    bool stores = !expected || *expected == *old;
    if (stores) {
        if (arc_impl_is_object(value))
            arc_hold(arc_impl_header(value), ARC_BY_SLOT);
        arc_tools_release(slot);
        slot->value = arc_impl_header(value);
    }
    arc_spin_unlock(lock);
    return stores;
}

void *arc_atomic_exchange(arc_atomic *slot, const void *value) {
    ARC_ENTRY();
    void *old = NULL;
    swap(slot, NULL, value, &old);
    return old;
}

void arc_atomic_store(arc_atomic *slot, const void *value) {
    ARC_ENTRY();
    arc_release_held(arc_atomic_exchange(slot, value));
}

bool arc_atomic_compare_exchange(arc_atomic *slot, const void *expected, const void *desired) {
    ARC_ENTRY();
    void *old = NULL;
    bool stored = swap(slot, &expected, desired, &old);
    if (stored)
        arc_release_held(old);
    return stored;
}
