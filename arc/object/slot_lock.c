#include "arc/object/slot_lock.h"

#include "arc/os/tools.h"

enum {
    STRIPE_BITS = 6
};

static struct { arc_spin lock __attribute__((aligned(64))); } stripes[1 << STRIPE_BITS];

/* One store completes any change to a slot, so a holder that vanished in a fork left it whole. */
arc_spin *arc_lock_slot(const void *slot) {
    uint64_t hash = (uintptr_t)slot * UINT64_C(0x9E3779B97F4A7C15);
    arc_spin *lock = &stripes[hash >> (64 - STRIPE_BITS)].lock;
    arc_spin_lock(lock);
    arc_tools_acquire(slot);
    return lock;
}
