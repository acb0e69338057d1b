/* Strong stores: plain slots, and arc_atomic. */
#include "arc/object/count.h"
#include "arc/object/publish.h"
#include "arc/os/process.h"

static void store(const arc_header *owner, void *slot, const void *value, bool moved) {
    ARC_DEBUG_CALL(storing(owner, slot, value, moved));
    if (arc_impl_is_object(value)) {
        /* First, since it is the one step that can fail. */
        arc_publish_into(owner, value);
        if (!moved)
            arc_hold(arc_impl_header(value), ARC_BY_SLOT);
    }
    void *old = *(arc_impl_slot *)slot;
    *(arc_impl_slot *)slot = arc_impl_header(value);
    arc_release_held(old);
}

void(arc_store_at)(const void *owner, void *slot, const void *value) {
    ARC_ENTRY();
    store(owner, slot, value, false);
}

void(arc_store_at_move)(const void *owner, void *slot, const void *value) {
    ARC_ENTRY();
    store(owner, slot, value, true);
}

/* An arc_atomic's value is read and retained, or replaced, under the lock that its address picks.
 * So a reader never retains a value that a writer has already released, and no release, and thus
 * no hook, runs under the lock. Model: sanitizer-ci/models/atomic_slot.pml. */
enum {
    STRIPE_BITS = 6
};

static struct { uint16_t lock __attribute__((aligned(64))); } stripes[1 << STRIPE_BITS];

static uint16_t *lock_slot(const arc_atomic *slot) {
    uint64_t hash = (uintptr_t)slot * UINT64_C(0x9E3779B97F4A7C15);
    uint16_t *lock = &stripes[hash >> (64 - STRIPE_BITS)].lock;
    arc_spin_lock(lock);
    arc_tools_acquire(slot);
    return lock;
}

void *arc_atomic_load(const arc_atomic *slot) {
    ARC_ENTRY();
    uint16_t *lock = lock_slot(slot);
    void *value = arc_impl_retain_tagged(slot->value);
    arc_spin_unlock(lock);
    return value;
}

/* Stores `value` if `expected` is NULL or points to what the slot holds. `*old` is then owned. */
static bool swap(arc_atomic *slot, const void *const *expected, const void *value, void **old) {
    arc_publish(value);
    uint16_t *lock = lock_slot(slot);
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
