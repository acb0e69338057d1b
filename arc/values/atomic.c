/* arc_atomic: a strong slot under a lock (see arc/object/slot_lock.h).
 *
 * A writer and a borrower each store and then load what the other stored. Those stores are
 * exchanges, as they would be on x86 anyway: under qemu on x86, an aarch64 load can pass a store.
 */
#include "arc/death/release.h"
#include "arc/object/hazard_pointers.h"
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
        (void)__atomic_exchange_n(&slot->value, arc_impl_header(value), __ATOMIC_SEQ_CST);
    }
    arc_spin_unlock(lock);
    if (stores && arc_impl_is_object(*old))
        arc_hazards_pay(*old);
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

/* Returns whether a writer had paid it. */
static bool clear_hazard(arc_hazard *hazard) {
    return __atomic_exchange_n(hazard, 0, __ATOMIC_ACQ_REL) & ARC_HAZARD_PAID;
}

arc_borrow arc_atomic_borrow(const arc_atomic *slot) {
    ARC_ENTRY();
    arc_hazard *hazard = arc_hazard_find();
    void *value = hazard ? __atomic_load_n(&slot->value, __ATOMIC_ACQUIRE) : NULL;
    if (ARC_LIKELY(arc_impl_is_object(value))) {
        (void)__atomic_exchange_n(hazard, (arc_hazard)value, __ATOMIC_SEQ_CST);
        if (ARC_LIKELY(__atomic_load_n(&slot->value, __ATOMIC_SEQ_CST) == value))
            return (arc_borrow){value, hazard};
        /* What was paid for may be another object at that address, from another slot. */
        if (clear_hazard(hazard))
            arc_release_held(value);
    } else if (hazard) {
        return (arc_borrow){value, NULL};
    }
    return (arc_borrow){arc_atomic_load(slot), NULL};
}

void arc_borrow_end(arc_borrow *borrow) {
    ARC_ENTRY();
    void *value = arc_impl_take(&borrow->value);
    arc_hazard *hazard = arc_impl_take(&borrow->arc_impl_hazard);
    if (!hazard || ARC_UNLIKELY(clear_hazard(hazard)))
        arc_release_tagged(value);
}
